"""The model's part of judging: it hears each contested item, and each twin option that the text cannot match."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.items import Item, Subset, by_video
from ror_assets.dataset.tasks import task_of
from ror_assets.files import seed_for
from ror_assets.progress import track
from ror_assets.project.settings.answering import COMBINED, JudgeSettings
from ror_assets.reasoning.judge.prefilter import CONTESTED, prefilter
from ror_assets.reasoning.judge.twins import TwinQuestion, find_twin, match_by_text
from ror_assets.reasoning.options import letter_and_text, letters
from ror_assets.reasoning.records import Candidate, Hearing, Opinion, Route, Rubric, Subsets
from ror_assets.templating import render
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Batch, Choice, Model, Probabilities

Offers = Mapping[tuple[Subset, str], Mapping[str, Candidate]]


@dataclass(frozen=True)
class _Case:
    """One item's hearing before the model has spoken, and what the model is to be asked."""

    hearing: Hearing
    comparisons: Mapping[tuple[Rubric, bool], Choice]
    """By rubric, and by whether the challenger is shown first."""
    twin_questions: tuple[TwinQuestion, ...] = ()

    @property
    def choices(self) -> list[Choice]:
        return [*self.comparisons.values(), *(choice for asked in self.twin_questions for choice in asked.choices)]

    def heard(self, results: Iterator[Probabilities], settings: JudgeSettings) -> Hearing:
        opinions = tuple(
            Opinion(rubric, challenger_first, result[0 if challenger_first else 1] if result else None)
            for (rubric, challenger_first), result in zip(self.comparisons, results, strict=False)
        )
        found = [
            asked.match(list(islice(results, len(asked.choices))), settings.twin_confidence)
            for asked in self.twin_questions
        ]
        return replace(self.hearing, opinions=opinions, matches=(*self.hearing.matches, *filter(None, found)))


def offers_by_item(candidates: Sequence[Candidate]) -> Offers:
    """Candidates by subset and item id, and then by system."""
    offers: dict[tuple[Subset, str], dict[str, Candidate]] = {}
    for candidate in candidates:
        offers.setdefault((candidate.subset, candidate.item_id), {})[candidate.system] = candidate
    return offers


def neutral_order(item_id: str) -> bool:
    """Whether the neutral policy shows the challenger first: a coin toss, fixed by the item."""
    return seed_for("neutral", item_id) % 2 == 0


def hear(
    model: Model,
    subsets: Subsets,
    candidates: Sequence[Candidate],
    routes: Sequence[Route],
    clips: Mapping[str, Clip],
    settings: JudgeSettings,
) -> list[Hearing]:
    """A hearing for every item. Candidates of systems that have no route, such as the base, are passed over."""
    offers = offers_by_item(candidates)
    routes = sorted(routes, key=lambda route: route.rank)
    tasks = {item.task for items in subsets.values() for item in items}
    rankings = {task: [route.system for route in routes if route.task == task] for task in tasks}

    def ranked(subset: Subset, item: Item) -> list[Candidate]:
        offered = offers.get((subset, item.item_id), {})
        return [offered[system] for system in rankings[item.task] if system in offered]

    def case(subset: Subset, item: Item, siblings: Sequence[Item]) -> _Case:
        opened = _open_case(subset, item, ranked(subset, item), clips.get(item.video_id), settings)
        twin = find_twin(item, siblings) if settings.twins != "independent" else None
        if not twin:
            return opened
        # Pooled probabilities can favour an option that no specialist gave.
        given = {outcome(twin, candidate.answer) for candidate in ranked(subset, twin)}
        may_win = [letter for letter in letters(twin) if letter in given or settings.policy == COMBINED]
        return _with_twin(opened, item, twin, may_win)

    plan = [
        (clips.get(video_id), [case(subset, item, asked) for item in sorted(asked, key=lambda item: item.item_id)])
        for subset, items in subsets.items()
        for video_id, asked in by_video(items).items()
    ]
    batches = [Batch(clip, tuple(choice for case in cases for choice in case.choices)) for clip, cases in plan]
    stream = model.choose(batch for batch in batches if batch.requests)
    hearings = []
    for (_, cases), batch in track(zip(plan, batches, strict=True), "judging", len(plan)):
        results = iter(next(stream) if batch.requests else ())
        hearings += [case.heard(results, settings) for case in cases]
    return hearings


def _open_case(
    subset: Subset, item: Item, ranked: Sequence[Candidate], clip: Clip | None, settings: JudgeSettings
) -> _Case:
    kept, ground = prefilter(item, ranked, settings.near_equal)
    if ground == CONTESTED and clip is None:
        ground = "no_video"
    ranking = tuple(candidate.system for candidate in ranked)
    duration = clip.video.duration if clip else None
    hearing = Hearing(subset, item.item_id, item.video_id, item.task, ranking, kept, ground, duration=duration)
    if ground != CONTESTED:
        return _Case(hearing, {})
    expected, challenger = ranked[:2]
    return _Case(
        hearing,
        {
            (rubric, swap): _comparison(item, rubric, *((challenger, expected) if swap else (expected, challenger)))
            for rubric, swap in _comparisons_needed(hearing, settings)
        },
    )


def _comparisons_needed(hearing: Hearing, settings: JudgeSettings) -> list[tuple[Rubric, bool]]:
    needs: dict[str, list[tuple[Rubric, bool]]] = {
        "neutral": [("neutral", neutral_order(hearing.item_id))],
        "calibrated": [("neutral", True), ("neutral", False)],
        # The other order, on validation, measures how much of the guided judge's opinion is position.
        "winner_last": [("guided", True), ("guided", False)] if hearing.subset == "validation" else [("guided", True)],
    }
    return sorted({need for policy in settings.judging_policies for need in needs[policy]})


def _comparison(item: Item, rubric: Rubric, first: Candidate, last: Candidate) -> Choice:
    def quoted(candidate: Candidate) -> str:
        # A bare letter would make the judge look its option up, and quoting keeps an answer from posing as the prompt.
        is_bare = item.options and not task_of(item).is_open
        letter = outcome(item, candidate.answer) if is_bare else None
        return json.dumps(letter_and_text(item, letter) if letter else candidate.answer, ensure_ascii=False)

    prompt = render(
        "reasoning/judge/prompts/judge.jinja",
        question=item.stem,
        first=quoted(first),
        last=quoted(last),
        rule=task_of(item).judge_rule,
        rubric=rubric,
    )
    return Choice(prompt, ("1", "2"))


def _with_twin(case: _Case, item: Item, twin: Item, chosen: Sequence[str]) -> _Case:
    matches = {letter: match_by_text(twin, letter, item) for letter in chosen}
    return replace(
        case,
        hearing=replace(case.hearing, twin_id=twin.item_id, matches=tuple(filter(None, matches.values()))),
        twin_questions=tuple(TwinQuestion(twin, letter, item) for letter in chosen if not matches[letter]),
    )
