"""Which system is expected to win each task, by validation alone."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, stdev

from scipy.special import stdtrit

from ror_assets.dataset.tasks import TASKS
from ror_assets.errors import RorError
from ror_assets.project.settings.answering import JudgeSettings
from ror_assets.reasoning.records import Route
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.significance import ENOUGH_VIDEOS

# One-sided. A task's level is the stricter, as ten tasks give luck ten chances.
_OVERALL_LEVEL, _TASK_LEVEL = 0.05, 0.025


def score_lookup(scores: Sequence[ItemScore], subset: str) -> dict[tuple[str, str], float]:
    """Scores by system and item id. An unreadable interval counts 0: leaving it out would reward writing none."""
    return {(score.system, score.item_id): score.score or 0.0 for score in scores if score.subset == subset}


def routing_table(
    scores: Sequence[ItemScore], specialists: Sequence[str], settings: JudgeSettings, tasks: Iterable[str] = TASKS
) -> list[Route]:
    """Rank the specialists and the outside submissions on each of `tasks`. Other systems in `scores` are ignored.

    Ties, and tasks with no validation items, go by the mean over all tasks and then by name.
    """
    if shared := sorted(set(specialists) & set(settings.outside)):
        raise RorError(f"judge.outside.{shared[0]} has the name of a specialist. Give the submission another name.")
    systems = sorted({*specialists, *settings.outside})
    means = _task_means(scores, systems)
    overall = _overall(means)
    routes = []
    for task in tasks:
        unvalidated = [system for system in systems if system in settings.outside and task not in means[system]]
        ranking = sorted(
            (system for system in systems if system not in unvalidated),
            key=lambda system: (-means[system].get(task, float("-inf")), -overall[system]),
        )
        if settings.routing == "cautious":
            standing = _standing(scores, {one: overall[one] for one in systems if one in ranking}, settings)
            ranking = _cautious(ranking, standing, [score for score in scores if score.task == task])
        first, second, last = (
            [system for system in unvalidated if settings.outside[system].unvalidated_rank == place]
            for place in ("first", "second", "last")
        )
        ranking = [*first, *ranking[:1], *second, *ranking[1:], *last]
        routes += [Route(task, rank, system, means[system].get(task)) for rank, system in enumerate(ranking, start=1)]
    return routes


def _overall(means: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """Each system's mean over all tasks.

    Tasks differ in how high their scores run. So one that answers only some is taken to lie as far from the best
    complete system on the others as it does on those.
    """
    best = max(means.values(), key=lambda own: (len(own), sum(own.values())), default={})

    def overall(own: Mapping[str, float]) -> float:
        shared = [task for task in own if task in best]
        if not shared:
            return 0.0
        return fmean(own[task] for task in shared) + (fmean(best.values()) - fmean(best[task] for task in shared))

    return {system: overall(own) for system, own in means.items()}


def _standing(scores: Sequence[ItemScore], overall: Mapping[str, float], settings: JudgeSettings) -> list[str]:
    """The systems from best to worst over all tasks, with the favourite first unless it is clearly beaten."""
    standing = sorted(overall, key=lambda system: -overall[system])
    if settings.favourite not in overall:
        return standing
    favourite = str(settings.favourite)
    if _beats(scores, standing[0], favourite, _OVERALL_LEVEL, least_videos=2):
        return standing
    return [favourite, *(system for system in standing if system != favourite)]


def _cautious(by_score: Sequence[str], standing: Sequence[str], scores: Sequence[ItemScore]) -> list[str]:
    if not _beats(scores, by_score[0], standing[0], _TASK_LEVEL, ENOUGH_VIDEOS):
        return list(standing)
    return [by_score[0], *(system for system in standing if system != by_score[0])]


def _beats(scores: Sequence[ItemScore], one: str, other: str, level: float, least_videos: int) -> bool:
    """By a paired t-test over the validation videos, with each group as one."""
    values = score_lookup(scores, "validation")
    gaps: dict[str, list[float]] = {}
    for score in scores:
        if score.subset == "validation" and score.system == one and (other, score.item_id) in values:
            gap = values[one, score.item_id] - values[other, score.item_id]
            gaps.setdefault(score.group or score.video_id, []).append(gap)
    means = [fmean(its) for its in gaps.values()]
    if len(means) < least_videos:
        return False
    return bool(fmean(means) > stdtrit(len(means) - 1, 1 - level) * stdev(means) / len(means) ** 0.5)


def _task_means(scores: Sequence[ItemScore], systems: Sequence[str]) -> Mapping[str, dict[str, float]]:
    """Only for tasks that a system answered in full, as means over different items do not compare."""
    values = score_lookup(scores, "validation")
    asked: dict[str, set[str]] = {}
    for score in scores:
        if score.subset == "validation" and score.system in systems:
            asked.setdefault(score.task, set()).add(score.item_id)
    return {
        system: {
            task: fmean(values[system, item_id] for item_id in item_ids)
            for task, item_ids in asked.items()
            if all((system, item_id) in values for item_id in item_ids)
        }
        for system in systems
    }
