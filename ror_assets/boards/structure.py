"""A board's structure: the closed answers that every clip has, such as TAR's one Yes and one No."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.items import Item, RawItem
from ror_assets.dataset.tasks import task_of

Structure = Mapping[str, tuple[str, ...]]
"""By task, the answers to one clip's questions, in any order."""

_LEAST_CLIPS, _LEAST_SHARE = 20, 0.95


@dataclass(frozen=True)
class Tally:
    each_clip: tuple[str, ...]
    clips: int
    """Those with as many questions as `each_clip` has answers."""
    breaks: int
    """Those of them with other answers."""

    def __str__(self) -> str:
        return " and ".join(f"{count} {answer}" for answer, count in Counter(self.each_clip).items())


def find_structure(items: Iterable[Item | RawItem]) -> dict[str, Tally]:
    """By task, the mix of gold answers that nearly every clip has."""
    found = {}
    for task, clips in _answers_by_clip((item, item.answer) for item in items).items():
        ((usual, count),) = Counter(clips).most_common(1)
        if len(set(usual)) > 1 and all(usual) and count >= max(_LEAST_CLIPS, _LEAST_SHARE * len(clips)):
            found[task] = _tally(usual, clips)
    return found


def count_breaks(structure: Structure, items: Iterable[Item | RawItem], answers: Mapping[str, str]) -> dict[str, Tally]:
    """`answers` is by item id."""
    given = _answers_by_clip((item, answers.get(item.item_id, "")) for item in items if item.task in structure)
    return {task: tally for task, clips in given.items() if (tally := _tally(structure[task], clips)).clips}


def _tally(each_clip: tuple[str, ...], clips: list[tuple[str, ...]]) -> Tally:
    fitting = [answers for answers in clips if len(answers) == len(each_clip)]
    return Tally(each_clip, len(fitting), sum(sorted(answers) != sorted(each_clip) for answers in fitting))


def _answers_by_clip(answered: Iterable[tuple[Item | RawItem, str]]) -> dict[str, list[tuple[str, ...]]]:
    tasks: dict[str, dict[str, list[str]]] = {}
    for item, answer in answered:
        if task_of(item).is_choice and task_of(item).outcome == "yes_no":
            tasks.setdefault(item.task, {}).setdefault(item.video_id, []).append(outcome(item, answer) or "")
    return {task: [tuple(sorted(its, reverse=True)) for its in clips.values()] for task, clips in tasks.items()}
