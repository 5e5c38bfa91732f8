"""Scores the champion and recent versions again, on the annotations as they are today."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime

from ror_assets.progress import notice
from ror_assets.registry.champions import champion_version
from ror_assets.registry.contest import Bench
from ror_assets.registry.systems import Registered, fetch_system
from ror_assets.registry.tracking import Registry
from ror_assets.scoring.tar import summarise


@dataclass(frozen=True)
class Metric:
    name: str
    value: float


@dataclass(frozen=True)
class DatedScore:
    date: str
    model: str
    version: int
    recipe: str
    is_champion: bool
    videos: int
    """Holdout videos that none of the day's versions has seen. All are scored on these, so the rows compare."""
    leaderboard_mean: float | None
    mean: float | None
    metrics: tuple[Metric, ...]


def rescore(registry: Registry, bench: Bench, earlier: Sequence[DatedScore], today: date) -> list[DatedScore]:
    """The history with today's rows, which replace any from earlier today. The trend is logged with each version."""
    recipe = bench.project.recipe
    name = recipe.promotion.name
    champion = champion_version(registry, name)
    versions = []
    for age, one in enumerate(reversed(registry.versions(name))):
        if age >= recipe.automation.recent_versions and int(one.version) != champion:
            continue
        # The champion answers for as long as its files are there, so it is scored for as long.
        if registry.run_of(one) if int(one.version) == champion else registry.is_whole(one):
            versions.append(one)
        else:
            notice(f"Version {one.version} of `{name}` is not scored, as its run was deleted in MLflow.")
    bundles = [fetch_system(registry, Registered(name, int(one.version)), bench.project) for one in versions]
    items = bench.unseen_by(*bundles)
    rows = [row for row in earlier if (row.date, row.model) != (today.isoformat(), name)]
    for version, scores in zip(versions, bench.score(bundles, items), strict=True):
        metrics = summarise(scores)
        if registry.is_whole(version):
            _log_trend(registry, version.run_id, metrics, today)
        row = DatedScore(
            date=today.isoformat(),
            model=name,
            version=int(version.version),
            recipe=version.tags.get("recipe", ""),
            is_champion=int(version.version) == champion,
            videos=len({item.video_id for item in items}),
            leaderboard_mean=metrics.pop("leaderboard_mean", None),
            mean=metrics.pop("mean", None),
            metrics=tuple(Metric(key, value) for key, value in metrics.items()),
        )
        rows.append(row)
    return sorted(rows, key=lambda row: (row.date, row.model, row.version))


def _log_trend(registry: Registry, run_id: str, metrics: Mapping[str, float], today: date) -> None:
    """MLflow's step counts days, and goes on from the trend's last point."""
    trend = registry.client.get_metric_history(run_id, "rescored/mean")
    step, now = 0, datetime.combine(today, datetime.now(UTC).timetz())
    if last := max(trend, key=lambda point: point.step, default=None):
        step = last.step + (today - datetime.fromtimestamp(last.timestamp / 1000, UTC).date()).days
    for key, value in metrics.items():
        registry.client.log_metric(run_id, f"rescored/{key}", value, round(now.timestamp() * 1000), step)


def latest_scores(history: Sequence[DatedScore]) -> dict[str, float]:
    """The leaderboard mean, on the latest date, of the champion and of the newest version."""
    last = [row for row in history if row.date == history[-1].date]
    rows = {"champion's score": [row for row in last if row.is_champion], "newest version's score": last[-1:]}
    scores = {
        name: row.mean if row.leaderboard_mean is None else row.leaderboard_mean
        for name, found in rows.items()
        for row in found
    }
    return {name: score for name, score in scores.items() if score is not None}
