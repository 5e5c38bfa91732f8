"""What the `combined` policy measures of each open question's candidates, and its fit on validation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from ror_assets.boards.board import Board
from ror_assets.boards.metrics import Answered
from ror_assets.dataset.items import by_video
from ror_assets.dataset.tasks import task_of
from ror_assets.perception.records import Fact
from ror_assets.progress import track
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.outcomes import answer_support
from ror_assets.reasoning.judge.hearing import offers_by_item
from ror_assets.reasoning.judge.pooling import Case, Weights, fit_pool, pooled, voices
from ror_assets.reasoning.judge.ranking import fit_ranking
from ror_assets.reasoning.judge.routing import score_lookup
from ror_assets.reasoning.records import Candidate, Hearing, Subsets, Weighing, Weight
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.significance import ENOUGH_VIDEOS
from ror_assets.scoring.similarity import Similarity

# Of two candidates, neither is the more central.
_LEAST_FOR_AGREEMENT = 3


def weigh(
    hearings: Sequence[Hearing],
    subsets: Subsets,
    candidates: Sequence[Candidate],
    facts: Iterable[Fact],
    checker: Checker,
    board: Board,
    similarity: Similarity,
) -> list[Hearing]:
    """The hearings with their `weighings`."""
    measured = by_video(facts)

    def weighed(case: Case) -> Hearing:
        item, its = case.item, measured.get(case.item.video_id)
        if task_of(item).is_choice or len({one.answer for one in case.heard}) < 2:
            return case.hearing
        # What the facts say of a Yes, No or letter is in the observer's probabilities already.
        supports = [
            answer_support(checker, item, one.answer, its).probability if its and not task_of(item).outcome else 0.5
            for one in case.heard
        ]
        rows = zip(case.heard, _likeness(case, board, similarity), supports, strict=True)
        weighings = (Weighing(one.system, likeness, support) for one, likeness, support in rows)
        return replace(case.hearing, weighings=tuple(weighings))

    return [weighed(case) for case in track(_cases(hearings, subsets, candidates), "weighing", len(hearings))]


def fit_weights(
    hearings: Sequence[Hearing], subsets: Subsets, candidates: Sequence[Candidate], scores: Sequence[ItemScore]
) -> tuple[Weight, ...]:
    """On validation alone."""
    validation = [hearing for hearing in hearings if hearing.subset == "validation"]
    cases = sorted(_cases(validation, subsets, candidates), key=lambda case: case.item.item_id)
    closed: dict[str, list[Case]] = {}
    for case in cases:
        if task_of(case.item).is_choice:
            closed.setdefault(case.item.task, []).append(case)
    pools = [weight for task, its in sorted(closed.items()) for weight in fit_pool(task, its)]
    # An open question gives one noisy score for each of many weights, so a few videos do more harm than good.
    if len({case.item.video_id for case in cases}) < ENOUGH_VIDEOS:
        return tuple(pools)
    weights = Weights(pools)
    others = [(case, pooled(case.item, case.heard, weights)) for case in cases if case.item.task not in closed]
    return (*pools, *fit_ranking(others, score_lookup(scores, "validation")))


def _cases(hearings: Sequence[Hearing], subsets: Subsets, candidates: Sequence[Candidate]) -> Iterator[Case]:
    offers = offers_by_item(candidates)
    items = {(subset, item.item_id): item for subset, asked in subsets.items() for item in asked}
    for hearing in hearings:
        item = items[key := (hearing.subset, hearing.item_id)]
        yield Case(hearing, item, voices(hearing, item, offers.get(key, {})))


def _likeness(case: Case, board: Board, similarity: Similarity) -> list[tuple[float, ...]]:
    """Each candidate's score against each other as the gold. Empty rows where that says nothing."""
    item, texts = case.item, [one.answer for one in case.heard]
    # A registered system does not carry its board, and so has only the built-in metrics.
    if len(texts) < _LEAST_FOR_AGREEMENT or task_of(item).metric not in board.metrics:
        return [()] * len(texts)
    pairs = list(permutations(dict.fromkeys(texts), 2))
    scores = board.score_as(task_of(item), [Answered(item, *pair) for pair in pairs], similarity.f1)
    found = {pair: score or 0.0 for pair, score in zip(pairs, scores, strict=True)}
    return [tuple(found.get((text, gold), 1.0) for gold in texts) for text in texts]
