"""Language models that record what they are asked and reply with filler. Nothing that they say outlives a rehearsal."""

import json
import random
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ror_assets.files import digest
from ror_assets.preflight.planning.demand import Asked, Demand, text_tokens
from ror_assets.reasoning.training.adapters import CONFIG, WEIGHTS, Adapter, Loss, write_record
from ror_assets.reasoning.training.lessons import Lesson
from ror_assets.vlm.interface import END_THINK, Abilities, Batch, Choice, Probabilities, Prompt, Reply, Request
from ror_assets.vlm.reply_store import StoredModel

REPLY_SHARE = 0.5
"""A reply is taken to use this much of its token limit."""

_WORDS = "van bus car road lane turn slow stop near left red dark wet sign curb past"
_OPTION = re.compile(r"^\(?([A-Z])[.)] ", re.MULTILINE)
_TAG = re.compile(r"<([a-z]+)>")


class StandIn:
    def __init__(self, demand: Demand, abilities: Abilities, store: StoredModel | None) -> None:
        """Where `store` has the real model's reply, that is given."""
        self.identity = digest("stand-in", demand.model, demand.adapter)
        self.abilities = abilities
        self._demand, self._store = demand, store

    def generate(self, batches: Iterable[Batch[Request]]) -> Iterator[list[Reply]]:
        return self._answer(batches, _reply)

    def choose(self, batches: Iterable[Batch[Choice]]) -> Iterator[list[Probabilities]]:
        return self._answer(batches, _probabilities)

    def close(self) -> None:
        pass

    def _answer(
        self, batches: Iterable[Batch[Prompt]], make_up: Callable[[Prompt, random.Random], Any]
    ) -> Iterator[list[Any]]:
        call: list[Asked] = []
        self._demand.calls.append(call)
        for batch in batches:
            stored = self._store.stored(batch) if self._store else {}
            speaker = self._demand.asset, batch.clip and batch.clip.key
            made = {
                request: make_up(request, random.Random(digest(speaker, request)))
                for request in batch.requests
                if request not in stored
            }
            if stored:
                self._demand.stored.append(Batch(batch.clip, tuple(stored)))
            if made:
                call.append(Asked(Batch(batch.clip, tuple(made)), tuple(map(self._tokens, made, made.values()))))
            results = stored | made
            yield [results[request] for request in batch.requests]

    def _tokens(self, request: Request | Choice, result: Reply | Probabilities) -> int:
        server = self._demand.model.server
        thinks_unasked = server and server.thinking == "always" and not getattr(request, "thinking", False)
        thought = round(server.thinking_tokens * REPLY_SHARE) if server and thinks_unasked else 0
        return thought + (result.reply_tokens if isinstance(result, Reply) else 1)


def stand_in_adapter(folder: Path, lessons: Sequence[Lesson]) -> Adapter:
    """It has a record, and no weights."""
    targets = sum(len(lesson.targets) for lesson in lessons)
    adapter = Adapter(folder / "stand-in", "", {}, "", "", len(lessons), targets, (Loss(1, 1.0),), (), 1.0, True)
    write_record(adapter, adapter.path)
    for name in (CONFIG, WEIGHTS):
        (adapter.path / name).touch()
    return adapter


def _probabilities(choice: Choice, chance: random.Random) -> Probabilities:
    weights = [chance.random() for _ in choice.options]
    return tuple(weight / sum(weights) for weight in weights)


def _reply(request: Request, chance: random.Random) -> Reply:
    """In the form that was asked for, so that no request follows which a well-behaved model would not cause."""
    tokens = max(1, round(request.max_tokens * REPLY_SHARE))
    thought = tokens * 3 // 4 if request.thinking and END_THINK not in request.start else 0
    if request.schema:
        schema = json.loads(request.schema)
        text = json.dumps(_fitting(schema, schema.get("$defs", {}), chance))
    elif tags := list(dict.fromkeys(_TAG.findall(request.prompt))):
        text = "".join(f"<{tag}>{_filler((tokens - thought) // len(tags), chance)}</{tag}>" for tag in tags)
    else:
        options = _OPTION.findall(request.prompt) or ["Yes", "No"] * ("Yes or No" in request.prompt)
        begins_answer = not request.start or request.start.endswith(END_THINK)
        opening = f"{chance.choice(options)}. " if options and begins_answer else ""
        text = " " * bool(request.start) + opening + _filler(tokens - thought, chance)
    thinking = _filler(thought, chance) if thought else ""
    return Reply(text, thinking, "stop", reply_tokens=text_tokens(thinking + text))


def _filler(tokens: int, chance: random.Random) -> str:
    return " ".join(chance.choices(_WORDS.split(), k=max(1, tokens))) + "."


def _fitting(schema: dict[str, Any], named: dict[str, Any], chance: random.Random) -> Any:
    """A value that fits. It takes the last option, as the first is often that nothing happened."""
    if "$ref" in schema:
        return _fitting(named[schema["$ref"].rpartition("/")[2]], named, chance)
    if "anyOf" in schema:
        return _fitting(schema["anyOf"][0], named, chance)
    if "enum" in schema:
        return schema["enum"][-1]
    if "properties" in schema:
        return {name: _fitting(entry, named, chance) for name, entry in schema["properties"].items()}
    number = max(1, schema.get("minimum", 1))
    plain: dict[str, object] = {"integer": number, "number": number, "boolean": True, "array": []}
    return plain[schema["type"]] if schema.get("type") in plain else _filler(20, chance)
