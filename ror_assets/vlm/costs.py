"""What a system's replies cost in tokens and time, also when they now come from the store."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ror_assets.files import digest, write_bytes
from ror_assets.vlm.interface import Abilities, Batch, Choice, Probabilities, Prompt, Reply, Request
from ror_assets.vlm.reply_store import StoredModel


@dataclass(frozen=True)
class Cost:
    prompt_tokens: float = 0
    reply_tokens: float = 0
    seconds: float = 0
    untimed: int = 0
    """Requests whose replies were stored with no record of their time."""

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))


_COSTS = TypeAdapter(dict[str, Cost])


class Meter:
    """A model that notes in `folder` what each new reply cost, and in `costs` that of each reply that it gives."""

    def __init__(self, model: StoredModel, folder: Path, costs: dict[str, Cost]) -> None:
        self._model, self._folder, self._costs = model, folder, costs

    @property
    def identity(self) -> str:
        return self._model.identity

    @property
    def abilities(self) -> Abilities:
        return self._model.abilities

    def generate(self, batches: Iterable[Batch[Request]]) -> Iterator[list[Reply]]:
        return self._metered(batches, self._model.generate)

    def choose(self, batches: Iterable[Batch[Choice]]) -> Iterator[list[Probabilities]]:
        return self._metered(batches, self._model.choose)

    def close(self) -> None:
        self._model.close()

    def _metered(
        self, batches: Iterable[Batch[Prompt]], ask: Callable[[Iterable[Batch[Prompt]]], Iterator[list[Any]]]
    ) -> Iterator[list[Any]]:
        model = self._model
        waiting: deque[tuple[Batch[Prompt], list[Path], set[str]]] = deque()

        def noted() -> Iterator[Batch[Prompt]]:
            for batch in batches:
                paths = [model.path(batch.clip, request) for request in batch.requests]
                waiting.append((batch, paths, {path.stem for path in paths if not path.exists()}))
                yield batch

        def reading() -> tuple[float, float, float]:
            return model.prompt_tokens, model.reply_tokens, time.perf_counter()

        # A back end works ahead, so what was spent goes to the next batch that has a new reply.
        before: tuple[float, float, float] = reading()
        for results in ask(noted()):
            batch, paths, new = waiting.popleft()
            file = self._folder / f"{digest(model.identity, batch.clip and batch.clip.key)[:32]}.json"
            known = _read(file)
            if new:
                each = Cost(*((now - then) / len(new) for now, then in zip(reading(), before, strict=True)))  # type: ignore[arg-type]
                write_bytes(file, _COSTS.dump_json(known := known | dict.fromkeys(new, each)))
            for path, result in zip(paths, results, strict=True):
                tokens = (result.prompt_tokens, result.reply_tokens) if isinstance(result, Reply) else (0, 0)
                self._costs[path.stem] = known.get(path.stem) or Cost(*tokens, untimed=1)
            paused = time.perf_counter()
            before = reading() if new else before
            yield results
            before = (before[0], before[1], before[2] + time.perf_counter() - paused)


def _read(file: Path) -> dict[str, Cost]:
    try:
        return _COSTS.validate_json(file.read_bytes())
    except (FileNotFoundError, ValidationError):
        return {}
