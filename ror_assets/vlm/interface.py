"""One model interface with two verbs. Every stage that needs a model uses this and nothing else."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Literal, Protocol, TypeVar

from ror_assets.video.records import Clip

Finish = Literal["stop", "length", "refused", "error"]

THINK, END_THINK = "<think>", "</think>"


@dataclass(frozen=True)
class Request:
    """A prompt to answer in free text."""

    prompt: str
    max_tokens: int = 128
    """The most new tokens, thinking included."""
    temperature: float = 0.0
    """0 is greedy."""
    top_p: float = 1.0
    seed: int = 0
    thinking: bool = False
    """Open a think block first: the model's own where it has one, else a literal `<think>` that an adapter learnt."""
    start: str = ""
    """The reply's first words, to be continued. With `thinking` they lie inside the block, and may close it."""
    stop: tuple[str, ...] = ()
    """The reply ends before the first of these."""
    schema: str | None = None
    """A JSON schema, as JSON text, that the reply must fit."""
    no_copy: str = ""
    """A text that the reply should not quote at length. A hint: a back end may ignore it."""
    top_k: int = 0
    """Sample among this many of the likeliest tokens; 0 is all of them."""
    presence_penalty: float = 0.0
    """Taken off the logit of every token that the reply already holds."""
    stop_loops: bool = False
    """A loop (see `loops.py`) ends the thinking, or else the reply, which then finishes as `length`."""
    thinking_budget: int | None = None
    """After this many tokens of thinking, the model is made to answer with the rest of `max_tokens`."""


@dataclass(frozen=True)
class Choice:
    """A prompt whose reply is one of a few options."""

    prompt: str
    options: tuple[str, ...]
    """The possible replies. Keep them short and distinct from their first token on: servers show only that token."""
    start: str = ""
    """The reply's words before the option."""


@dataclass(frozen=True)
class TextChoice(Choice):
    """Its options are whole sentences. Only for a model with `Abilities.scores_text`."""

    per_token: bool = True
    """An option counts by the mean log-probability of its tokens, as the sum would favour the shortest."""


@dataclass(frozen=True)
class Reply:
    text: str
    """The new text outside the think block, without `start`. After a `start`, its leading space is kept."""
    thinking: str = ""
    """The new text inside the think block, also when the block never closed."""
    finish: Finish = "stop"
    prompt_tokens: int = 0
    reply_tokens: int = 0


Probabilities = tuple[float, ...] | None
"""One for each option, summing to 1; None when the model's reply could not be read as any option."""

Prompt = TypeVar("Prompt", Request, Choice)


@dataclass(frozen=True)
class Batch(Generic[Prompt]):
    """One clip and all its prompts. Text-only steps have no clip."""

    clip: Clip | None
    requests: tuple[Prompt, ...]


@dataclass
class ChoiceCounts:
    """What a back end's choices have cost so far, which their probabilities cannot say."""

    prompt_tokens: int = 0
    reply_tokens: int = 0
    failed: int = 0
    """Choices that are unreadable because the server had broken down."""


@dataclass(frozen=True)
class Sampling:
    temperature: float = 0.6
    top_p: float = 0.95
    top_k: int = 0
    presence_penalty: float = 0.0


@dataclass(frozen=True)
class Abilities:
    thinking: bool = False
    """The model has a thinking mode of its own."""
    start: bool = True
    """It can continue a `start`."""
    schema: bool = False
    """It can be held to a JSON schema."""
    clips_at_once: int = 1
    """How many clips it should be given in one call, by a stage that asks each clip several rounds."""
    sampling: Sampling = Sampling()
    """What its makers advise for thinking."""
    scores_text: bool = False
    """It can weigh a `TextChoice`. Servers show too few probabilities for that."""


class Model(Protocol):
    """Both verbs yield one list per batch, in order, with one result per request.

    A back end loads nothing until its first batch arrives. It may read a few batches ahead, and it keeps the last
    clip's prefix, so that several rounds on one clip cost one prefill.
    """

    @property
    def identity(self) -> str:
        """A hash of what can change a reply on this side: back end, weights, precision, adapter, template."""

    @property
    def abilities(self) -> Abilities: ...

    def generate(self, batches: Iterable[Batch[Request]]) -> Iterator[list[Reply]]: ...

    def choose(self, batches: Iterable[Batch[Choice]]) -> Iterator[list[Probabilities]]: ...

    def close(self) -> None:
        """Free the weights or the connection."""
