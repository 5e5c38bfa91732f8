"""Each open question is asked again, with the system's other answers about the clip as facts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.items import Item, Subset
from ror_assets.dataset.tasks import task_of
from ror_assets.reasoning.fitness import FALLBACK, fitness
from ror_assets.reasoning.options import option_text
from ror_assets.reasoning.records import Candidate, Subsets, Verdict
from ror_assets.reasoning.story.settling import Answered
from ror_assets.templating import render
from ror_assets.vlm.interface import Finish

SECOND_PASS = "second_pass"
Writers = Mapping[str, Callable[[Subsets], Sequence[Candidate]]]
"""The systems that can be asked again, by name."""


def ask_again(clips: Iterable[Sequence[Answered]], writers: Writers) -> list[Verdict]:
    """The verdicts that change. Whoever gave an answer writes it again."""
    first: dict[tuple[Subset, str], Answered] = {}
    asked: dict[str, dict[Subset, list[Item]]] = {}
    for clip in clips:
        for one in clip:
            verdict = one.verdict
            if task_of(one.item).is_open and verdict.winner in writers and (known := _known(clip, one)):
                first[verdict.subset, verdict.item_id] = one
                asked.setdefault(verdict.winner, {}).setdefault(verdict.subset, []).append(_with(known, one.item))
    again = (candidate for system, subsets in asked.items() for candidate in writers[system](subsets))
    return [
        replace(one.verdict, answer=candidate.answer, edits=(*one.verdict.edits, SECOND_PASS))
        for candidate in again
        if _may_replace(one := first[candidate.subset, candidate.item_id], candidate)
    ]


def _known(clip: Sequence[Answered], asked: Answered) -> list[tuple[str, str]]:
    """The closed answers come first: they are the same for all of a clip's prompts, so a model reads them once."""
    others = [
        one
        for one in clip
        if one is not asked and one.verdict.winner != FALLBACK and one.verdict.saw_video and not task_of(one.item).twin
    ]
    others.sort(key=lambda one: (task_of(one.item).is_open, one.item.task, one.item.stem))
    return [(_one_line(one.item.stem), _one_line(_in_words(one))) for one in others]


def _in_words(one: Answered) -> str:
    letter = outcome(one.item, one.verdict.answer) if one.item.options else None
    return option_text(one.item, letter) if letter else one.verdict.answer


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _with(known: Sequence[tuple[str, str]], item: Item) -> Item:
    stem, canonical = (
        render("reasoning/story/prompts/second_pass.jinja", known=known, stem=its)
        for its in (item.stem, item.canonical_stem)
    )
    return replace(item, stem=stem, canonical_stem=canonical)


def _may_replace(first: Answered, again: Candidate) -> bool:
    """It must keep the Yes, No or letter that was settled, and be no less fit to submit."""
    item, answer = first.item, first.verdict.answer
    finish: Finish = next((rival.finish for rival in first.rivals if rival.answer == answer), "stop")
    is_fit = fitness(item, again.answer, again.finish) >= max(fitness(item, answer, finish), 1)
    return is_fit and again.answer != answer and outcome(item, again.answer) == outcome(item, answer)
