"""Closed answers that cannot all be right are settled by their probabilities."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ror_assets.boards.structure import Structure
from ror_assets.dataset.answers import outcome, plain_words
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.dataset.typography import plain_form
from ror_assets.reasoning.fitness import FALLBACK, fitness
from ror_assets.reasoning.judge.pooling import belief
from ror_assets.reasoning.options import is_relative, letter_and_text, outcomes
from ror_assets.reasoning.records import Candidate, Verdict

SETTLE, STRUCTURE = "settle", "structure"


@dataclass(frozen=True)
class Answered:
    item: Item
    verdict: Verdict
    rivals: Sequence[Candidate] = ()
    """The candidates that may explain another outcome."""

    @property
    def meanings(self) -> dict[str, str]:
        """What each of its outcomes says, in words that do not depend on the options' order."""
        names = outcomes(self.item)
        return dict(zip(names, map(plain_words, self.item.canonical_options or names), strict=True))

    @property
    def said(self) -> str | None:
        return self.meanings.get(outcome(self.item, self.verdict.answer) or "")


Question = Sequence[Answered]
"""The items that ask the same thing: plain and explained, or with the options in another order."""


def settle(clip: Sequence[Answered]) -> list[Verdict]:
    """The verdicts that change so that each question has one answer."""
    changed = []
    for question in _questions(clip):
        if len({one.said for one in question} - {None}) > 1:
            chances = _chances(question)
            changed += _following(question, max(chances, key=chances.__getitem__), SETTLE)
    return changed


def fit_structure(clip: Sequence[Answered], structure: Structure) -> list[Verdict]:
    """The verdicts that change so that the clip has the stated answers, in their likeliest arrangement."""
    changed, questions = [], _questions(clip)
    for task, stated in structure.items():
        asked = [(question, one) for question in questions for one in question if one.item.task == task]
        wanted = [*map(plain_words, stated)]
        is_whole = len({id(question) for question, _ in asked}) == len(asked) == len(wanted)
        if is_whole and sorted(one.said or "" for _, one in asked) != sorted(wanted):
            levels = np.log([[_chances(question)[meaning] for meaning in wanted] for question, _ in asked])
            for (question, _), place in zip(asked, linear_sum_assignment(levels, maximize=True)[1], strict=True):
                changed += _following(question, wanted[place], STRUCTURE)
    return changed


def _questions(clip: Sequence[Answered]) -> list[Question]:
    questions: dict[tuple[str, ...], list[Answered]] = {}
    # By their words, so that no tie is broken by the order of the file, which can give the answer away.
    for one in sorted(clip, key=lambda one: (one.item.canonical_stem, task_of(one.item).is_open, one.item.item_id)):
        meanings = [*one.meanings.values()] if outcomes(one.item) else []
        if meanings and len(set(meanings)) == len(meanings):
            order_matters = any(map(is_relative, one.item.options))
            key = (*_asked(one.item), *(meanings if order_matters else sorted(meanings)))
            questions.setdefault(key, []).append(one)
    return list(questions.values())


def _asked(item: Item) -> tuple[str, str]:
    """The question's words and symbols: "> 30 km/h" and "< 30 km/h" have the same words."""
    stem = plain_form(item.canonical_stem)
    return plain_words(stem), "".join(sign for sign in stem if unicodedata.category(sign) in ("Sm", "So"))


def _chances(question: Question) -> dict[str, float]:
    """Averaged over its forms. A tie goes to the plain form's answer."""
    chances = dict.fromkeys(filter(None, [question[0].said, *question[0].meanings.values()]), 0.0)
    for one in question:
        answer = "" if one.verdict.winner == FALLBACK else one.verdict.answer
        for meaning, chance in zip(
            one.meanings.values(), belief(one.item, answer, one.verdict.probabilities), strict=True
        ):
            chances[meaning] = chances.get(meaning, 0.0) + chance / len(question)
    return chances


def _following(question: Question, meaning: str, step: str) -> list[Verdict]:
    chances = _chances(question)
    return [_saying(one, meaning, chances, step) for one in question if one.said != meaning]


def _saying(one: Answered, meaning: str, chances: Mapping[str, float], step: str) -> Verdict:
    """An explanation of another outcome cannot be kept, so it is a rival's or none."""
    item, verdict = one.item, one.verdict
    name = next(name for name, its in one.meanings.items() if its == meaning)
    probabilities = tuple(float(chances[its]) for its in one.meanings.values())
    verdict = replace(verdict, answer=name, edits=(*verdict.edits, step), probabilities=probabilities)
    if not task_of(item).is_open:
        return verdict
    agreeing = [rival for rival in one.rivals if outcome(item, rival.answer) == name]
    best = max(agreeing, key=lambda rival: fitness(item, rival.answer, rival.finish), default=None)
    if best and fitness(item, best.answer, best.finish):
        return replace(verdict, answer=best.answer, winner=best.system, saw_video=best.saw_video)
    return replace(verdict, answer=letter_and_text(item, name) if item.options else f"{name}.")
