"""The rules that a rewritten trace must pass. A valid trace has the right form; it may still misread the video."""

import json
import re
from collections.abc import Iterator

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.intervals import intended_interval
from ror_assets.dataset.items import Item
from ror_assets.dataset.phrases import invisible_sources
from ror_assets.dataset.tasks import task_of
from ror_assets.dataset.timestamps import canonical_times, spell
from ror_assets.project.settings.traces import Floors
from ror_assets.reasoning.traces.form import SECTIONS, TAG, quotes, sections, words

# Times are written to a tenth of a second.
ROUNDING = 0.1001
# A shorter answer, such as "a red car", cannot be reasoned about without saying it.
_SHORTEST_QUOTABLE_ANSWER = 4

_VERDICT = re.compile(r"\b(?:answer|outcome|verdict|choice)\W{0,3}(?:is\b|:)\W{0,3}(?:option\s+)?", re.IGNORECASE)
_LEADING_OUTCOME = re.compile(r"^\W*(?:(?i:yes|no)[.,:;!]|[A-Z][.):])\s*")
_THINK_TAG = re.compile(r"</?(?:think|answer)>", re.IGNORECASE)


def faults(text: str, item: Item, duration: float, floors: Floors) -> list[str]:
    """Why the trace is rejected, each as `rule: detail`. Empty if it is accepted."""
    parts = sections(text)
    found = [*_form_faults(text, parts, floors), *_time_faults(text, parts, duration)]
    if quotes(text, free_text(item)):
        found.append("copied answer: the trace repeats the gold answer word for word")
    if "conclusion" in parts and not _keeps_outcome(parts["conclusion"], item):
        found.append(f'changed outcome: the conclusion must end with "{outcome_sentence(item)}"')
    found += [f'invisible source: the trace cites "{phrase}"' for phrase in invisible_sources(text, item.stem)]
    return found


def free_text(item: Item) -> str:
    """The part of the gold answer that a trace may not repeat: all of an open answer, or its explanation."""
    task = task_of(item)
    if not task.is_open:
        return ""
    text = _LEADING_OUTCOME.sub("", item.canonical_answer) if task.outcome else item.canonical_answer
    return text if len(words(text)) >= _SHORTEST_QUOTABLE_ANSWER else ""


def outcome_sentence(item: Item) -> str:
    """How a conclusion states the frozen outcome. Empty for a task that has none."""
    gold = outcome(item, item.training_answer)
    if gold is None:
        return ""
    if interval := _gold_interval(item):
        return f"The answer is from {spell(interval[0])} to {spell(interval[1])}."
    return f"The answer is {gold}."


def _gold_interval(item: Item) -> tuple[float, float] | None:
    return intended_interval(item.training_answer) if task_of(item).outcome == "interval" else None


def _form_faults(text: str, parts: dict[str, str], floors: Floors) -> Iterator[str]:
    missing = [name for name in SECTIONS if name not in parts]
    yield from (f"missing tag: <{name}> is not both opened and closed" for name in missing)
    tags = [tag[0].lower() for tag in TAG.finditer(text)]
    if not missing and tags != [tag for name in SECTIONS for tag in (f"<{name}>", f"</{name}>")]:
        yield f"misplaced tag: write {', '.join(SECTIONS)} once each, in this order"
    if stray := _THINK_TAG.search(text):
        yield f"misplaced tag: {json.dumps(stray[0])} does not belong in a trace"
    for name, floor in floors:
        if name in parts and (count := len(words(parts[name], times=False))) < floor:
            yield f"short section: <{name}> has {count} words and needs {floor}"


def _time_faults(text: str, parts: dict[str, str], duration: float) -> Iterator[str]:
    if "evidence" in parts and not canonical_times(parts["evidence"]):
        yield "no time: <evidence> ties no observation to a time"
    for time in sorted({time for time in canonical_times(text) if time > duration + ROUNDING}):
        yield f"time outside the clip: {spell(time)} is past the end, {spell(duration)}"


def _keeps_outcome(conclusion: str, item: Item) -> bool:
    gold = outcome(item, item.training_answer)
    if gold is None:
        return True
    *before, stated = _VERDICT.split(conclusion)
    if interval := _gold_interval(item):
        times = canonical_times(stated)[-2:]
        return len(times) == 2 and all(abs(time - end) < ROUNDING for time, end in zip(times, interval, strict=True))
    opening = _LEADING_OUTCOME.match(conclusion)
    claims = [*([stated] if before else []), *([opening[0]] if opening else [])]
    return bool(claims) and all(outcome(item, claim) == gold for claim in claims)
