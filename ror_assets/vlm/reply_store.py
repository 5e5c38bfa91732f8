"""A model that keeps each reply on disk as it arrives, and is never asked the same thing twice."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from pydantic import TypeAdapter, ValidationError

from ror_assets.files import digest, write_bytes
from ror_assets.project.keys import AddedLater, for_key
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import (
    Abilities,
    Batch,
    Choice,
    ChoiceCounts,
    Model,
    Probabilities,
    Prompt,
    Reply,
    Request,
)
from ror_assets.vlm.texts import is_blank, is_garbled, unboxed

_REPLY: TypeAdapter[Reply] = TypeAdapter(Reply)
_PROBABILITIES: TypeAdapter[Probabilities] = TypeAdapter(Probabilities)
_ADDED_LATER: AddedLater = {
    "top_k": 0,
    "presence_penalty": 0.0,
    "stop_loops": False,
    "thinking_budget": None,
    "reading": 1,
}
# A working server's unreadable choice. A stored null may come from one that had broken down.
_UNREADABLE = ()


@runtime_checkable
class Served(Protocol):
    """A back end that can break down and recover. Weights in this process would give the same reply again."""

    def reading(self, request: Request | Choice, clip: Clip | None) -> int:
        """The version of the code that sends such a request and reads the response. It is part of the key."""


@dataclass
class _Lookup:
    """One batch: its requests, the results at hand, and the file of each request that the model has yet to answer."""

    requests: tuple[Any, ...]
    results: dict[Any, Any]
    missing: dict[Any, Path]

    def in_order(self) -> list[Any]:
        return [self.results[request] for request in self.requests]


class StoredModel:
    def __init__(self, model: Model, folder: Path) -> None:
        self.model = model
        self.folder = folder
        self.asked = 0
        """Requests that reached the model."""
        self.reused = 0
        """Requests answered from the store."""
        self._served = model if isinstance(model, Served) else None
        self._errors = self._prompt_tokens = self._reply_tokens = 0

    @property
    def failed(self) -> int:
        """Requests that ended in an error, or in no words. They are not stored, so the next run asks again."""
        return self._errors + self._choices.failed

    @property
    def prompt_tokens(self) -> int:
        """Of the requests that reached the model. A clip's frames count for each of its prompts, as APIs bill them."""
        return self._prompt_tokens + self._choices.prompt_tokens

    @property
    def reply_tokens(self) -> int:
        return self._reply_tokens + self._choices.reply_tokens

    @property
    def identity(self) -> str:
        return self.model.identity

    @property
    def abilities(self) -> Abilities:
        return self.model.abilities

    def generate(self, batches: Iterable[Batch[Request]]) -> Iterator[list[Reply]]:
        return self._answer(batches, self.model.generate)

    def choose(self, batches: Iterable[Batch[Choice]]) -> Iterator[list[Probabilities]]:
        return self._answer(batches, self.model.choose)

    def close(self) -> None:
        self.model.close()

    def stored(self, batch: Batch[Prompt]) -> dict[Prompt, Any]:
        """The results at hand for a batch's requests."""
        results: dict[Any, Any] = {}
        for request in batch.requests:
            # A damaged file, such as one that was copied in part, is asked again.
            with suppress(FileNotFoundError, ValidationError):
                content = self.path(batch.clip, request).read_bytes()
                if isinstance(request, Choice):
                    probabilities = _PROBABILITIES.validate_json(content)
                    if probabilities is not None or not self._served:
                        results[request] = probabilities or None
                elif self._is_sound(reply := _REPLY.validate_json(content), request):
                    results[request] = replace(reply, text=unboxed(reply.text))
        return results

    @property
    def _choices(self) -> ChoiceCounts:
        return getattr(self.model, "choice_counts", ChoiceCounts())

    def _answer(
        self, batches: Iterable[Batch[Prompt]], ask: Callable[[Iterable[Batch[Prompt]]], Iterator[list[Any]]]
    ) -> Iterator[list[Any]]:
        waiting: deque[_Lookup] = deque()

        def unanswered() -> Iterator[Batch[Prompt]]:
            for batch in batches:
                results = self.stored(batch)
                missing = {
                    request: self.path(batch.clip, request) for request in batch.requests if request not in results
                }
                self.reused += len(results)
                waiting.append(_Lookup(batch.requests, results, missing))
                if missing:
                    yield Batch(batch.clip, tuple(missing))

        for fresh in ask(unanswered()):
            while not waiting[0].missing:
                yield waiting.popleft().in_order()
            lookup = waiting.popleft()
            for (request, path), result in zip(lookup.missing.items(), fresh, strict=True):
                self.asked += 1
                keep = self._keep_choice if isinstance(request, Choice) else self._keep_reply
                lookup.results[request] = keep(path, request, result)
            yield lookup.in_order()
        yield from (lookup.in_order() for lookup in waiting)

    def _keep_reply(self, path: Path, request: Request, reply: Reply) -> Reply:
        self._prompt_tokens += reply.prompt_tokens
        self._reply_tokens += reply.reply_tokens
        if self._is_sound(reply, request):
            write_bytes(path, _REPLY.dump_json(reply))
        elif reply.finish == "error" or is_garbled(reply, request):
            self._errors += 1
            return Reply("", finish="error")
        return replace(reply, text=unboxed(reply.text))

    def _keep_choice(self, path: Path, choice: Choice, probabilities: Probabilities) -> Probabilities:
        if probabilities or not self._served:
            write_bytes(path, _PROBABILITIES.dump_json(probabilities))
        elif not self._choices.failed:
            write_bytes(path, _PROBABILITIES.dump_json(_UNREADABLE))
        return probabilities

    def _is_sound(self, reply: Reply, request: Request) -> bool:
        return reply.finish != "error" and not (self._served and (is_blank(reply) or is_garbled(reply, request)))

    def path(self, clip: Clip | None, request: Request | Choice) -> Path:
        reading = self._served.reading(request, clip) if self._served else 1
        fields = for_key(asdict(request) | {"reading": reading}, _ADDED_LATER)
        key = digest(digest(self.identity, clip and clip.key), fields)
        return self.folder / key[:2] / f"{key[2:]}.json"
