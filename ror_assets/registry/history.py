"""Scores the champion and recent versions again, on the annotations as they are today."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from ror_assets.registry.contest import Bench
from ror_assets.registry.promotion import champion_version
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
    newest_first = enumerate(reversed(registry.versions(name)))
    versions = [
        one for age, one in newest_first if age < recipe.automation.recent_versions or int(one.version) == champion
    ]
    bundles = [fetch_system(registry, Registered(name, int(one.version)), bench.project) for one in versions]
    items = bench.unseen_by(*bundles)
    rows = list(earlier)
    for version, scores in zip(versions, bench.score(bundles, items), strict=True):
        metrics = summarise(scores)
        for key, value in metrics.items():
            registry.client.log_metric(version.run_id, f"rescored/{key}", value, step=today.toordinal())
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
    latest = {(row.date, row.model, row.version): row for row in rows}
    return [latest[key] for key in sorted(latest)]
