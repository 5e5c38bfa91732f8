"""The bias report: what moves the judge besides the video, and how much of the oracle's lead it recovers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from ror_assets.dataset.tasks import TASKS, Task, tasks_of
from ror_assets.project.settings.answering import COMBINED, ONLY, ROUTING
from ror_assets.reasoning.judge.prefilter import CONTESTED
from ror_assets.reasoning.judge.routing import score_lookup
from ror_assets.reasoning.records import BiasFigure, Hearing, Verdict
from ror_assets.reasoning.specialists.blind import BLIND
from ror_assets.scoring.records import ItemScore

_Values = Mapping[tuple[str, str], float]
_Sample = tuple[str, str, Sequence[float]]
"""A measure, its subject, and the values that it is the mean of."""


def bias_report(
    hearings: Sequence[Hearing], verdicts: Sequence[Verdict], scores: Sequence[ItemScore]
) -> list[BiasFigure]:
    """Figures for all tasks together, and then for each.

    Those about position need no gold answer and use every subset. The others use the holdout, for which `scores`
    holds each specialist's and each policy's scores under its own name.
    """
    values = score_lookup(scores, "holdout")
    winners: dict[str, dict[str, str]] = {}
    for verdict in verdicts:
        if verdict.subset == "holdout" and verdict.policy != ROUTING and not verdict.policy.startswith(ONLY):
            winners.setdefault(verdict.policy, {})[verdict.item_id] = verdict.winner
    tasks = TASKS | tasks_of(scores)
    groups = {"all": hearings} | {task: [hearing for hearing in hearings if hearing.task == task] for task in tasks}
    figures = []
    for task, heard in groups.items():
        if not heard:
            continue
        holdout = [hearing for hearing in heard if hearing.subset == "holdout" and hearing.ranking]
        choices = [_with_blind(hearing, values) for hearing in holdout] if COMBINED in winners else holdout
        samples = (*_position(heard), *_shares(choices, winners, values), *_flips(holdout, values))
        figures += [
            BiasFigure(measure, task, subject, fmean(sample) if sample else None, len(sample))
            for measure, subject, sample in samples
        ]
        figures += [_gap_recovered(policy, task, choices, values, tasks) for policy in winners]
    return figures


def _with_blind(hearing: Hearing, values: _Values) -> Hearing:
    """`combined` may take the blind baseline's answer, so an oracle that could not would be no ceiling."""
    return replace(hearing, ranking=(*hearing.ranking, BLIND)) if (BLIND, hearing.item_id) in values else hearing


def _vote(probability: float) -> float:
    return 0.5 if probability == 0.5 else float(probability > 0.5)


def _position(hearings: Sequence[Hearing]) -> Iterator[_Sample]:
    opinions = [opinion for hearing in hearings for opinion in hearing.opinions]
    for_last = [
        1 - opinion.for_challenger if opinion.challenger_first else opinion.for_challenger
        for opinion in opinions
        if opinion.rubric == "neutral" and opinion.for_challenger is not None
    ]
    swaps = [
        (hearing.for_challenger("neutral", True), hearing.for_challenger("neutral", False)) for hearing in hearings
    ]
    yield "contested_rate", "", [hearing.ground == CONTESTED for hearing in hearings]
    yield "last_position_rate", "", [_vote(probability) for probability in for_last]
    yield "last_position_probability", "", for_last
    yield "swap_survival", "", [_vote(a) == _vote(b) for a, b in swaps if a is not None and b is not None]
    yield "unreadable_rate", "", [opinion.for_challenger is None for opinion in opinions]


def _oracle(hearing: Hearing, values: _Values) -> str:
    """The system with the best score on this item; of equals, the one ranked higher."""
    return max(hearing.ranking, key=lambda system: values[system, hearing.item_id])


def _shares(holdout: Sequence[Hearing], winners: Mapping[str, Mapping[str, str]], values: _Values) -> Iterator[_Sample]:
    contested = [hearing for hearing in holdout if hearing.ground == CONTESTED]
    picks = {"oracle": {hearing.item_id: _oracle(hearing, values) for hearing in contested}, **winners}
    for system in sorted({system for hearing in holdout for system in hearing.ranking}):
        for picker, picked in picks.items():
            yield f"{picker}_share", system, [picked[hearing.item_id] == system for hearing in contested]


def _flips(holdout: Sequence[Hearing], values: _Values) -> Iterator[_Sample]:
    gains = [
        values[_oracle(hearing, values), hearing.item_id] - values[hearing.ranking[0], hearing.item_id]
        for hearing in holdout
    ]
    yield "flip_rate", "", [gain > 0 for gain in gains]
    yield "gain_per_flip", "", [gain for gain in gains if gain > 0]


def _gap_recovered(
    policy: str, task: str, holdout: Sequence[Hearing], values: _Values, tasks: Mapping[str, Task]
) -> BiasFigure:
    """The policy's lead over routing as a share of the oracle's. Tasks weigh as on the leaderboard."""
    by_task: dict[str, list[tuple[float, float]]] = {}
    for hearing in holdout:
        if weight := (tasks[hearing.task].weight if task == "all" else 1):
            routed, judged, best = (
                values[name, hearing.item_id] for name in (ROUTING, policy, _oracle(hearing, values))
            )
            by_task.setdefault(hearing.task, []).append((weight * (judged - routed), weight * (best - routed)))
    recovered, gap = (sum(fmean(lead[side] for lead in leads) for leads in by_task.values()) for side in (0, 1))
    share = recovered / gap if gap > 0 else None
    return BiasFigure("oracle_gap_recovered", task, policy, share, sum(map(len, by_task.values())))
