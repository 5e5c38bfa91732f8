"""What one asset asks of one model, as recorded in a rehearsal."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ror_assets.project.settings.model import ModelSettings, NetworkSettings
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.training.lessons import Lesson
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Batch, Choice, Request

_BYTES_PER_TOKEN = 4
_CALLS_KEPT = 8


def text_tokens(text: str) -> int:
    return round(len(text.encode()) / _BYTES_PER_TOKEN)


@dataclass(frozen=True)
class Asked:
    batch: Batch[Request] | Batch[Choice]
    reply_tokens: tuple[int, ...]
    """One for each request."""


@dataclass
class Demand:
    """On a language model: requests, or training."""

    asset: str
    model: ModelSettings
    adapter: Path | None = None
    """The adapter that answers, or that is trained."""
    calls: list[list[Asked]] = field(default_factory=list)
    """The batches of each call of `generate` or `choose`, without the requests whose replies are stored."""
    stored: list[Batch[Request] | Batch[Choice]] = field(default_factory=list)
    training: TrainingSettings | None = None
    lessons: tuple[Lesson, ...] = ()
    validation: tuple[Lesson, ...] = ()

    @property
    def asked(self) -> list[Asked]:
        return [asked for call in self.calls for asked in call]

    @property
    def has_work(self) -> bool:
        return bool(self.asked or self.stored or self.lessons)


@dataclass
class EncoderDemand:
    """On a network that reads its input once and writes no text: a scorer, a detector, an entailment model."""

    asset: str
    model: NetworkSettings
    open: Callable[[Stores], Any]
    """Gives the real thing, on which the `first_calls` can be made."""
    pictures: bool = False
    tokens: int = 0
    """Of text, or patches of pictures."""
    first_calls: list[tuple[int, Callable[[Any], object]]] = field(default_factory=list)
    """Each with its tokens."""

    @property
    def has_work(self) -> bool:
        return self.tokens > 0

    def add(self, tokens: int, call: Callable[[Any], object]) -> None:
        self.tokens += tokens
        if tokens and len(self.first_calls) < _CALLS_KEPT:
            self.first_calls.append((tokens, call))


@dataclass(frozen=True)
class Scale:
    """How many times a rehearsal's work the whole run has."""

    by_asset: dict[str, float]
    by_video: dict[tuple[str, str], float]
    """By asset and a video's digest, where the splits that the asset works on differ in size."""

    def of(self, asset: str, clip: Clip | None = None) -> float:
        return self.by_video.get((asset, clip.video.digest if clip else ""), self.by_asset[asset])


@dataclass(frozen=True)
class Rehearsal:
    seconds: dict[str, float]
    """For each asset that a run would make, in order, the time that it spends outside models."""
    demands: list[Demand | EncoderDemand]
    """Those with any work in them."""
    scale: Scale
    fresh: list[str] = field(default_factory=list)
    """The assets that a run would skip."""
    notes: list[str] = field(default_factory=list)
