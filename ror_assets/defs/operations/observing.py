"""MLflow's registry is the truth, and people change it there. This keeps Dagster and `promotion.json` in step."""

from contextlib import suppress
from dataclasses import dataclass

import dagster as dg
from pydantic import TypeAdapter, ValidationError

from ror_assets.defs.resources import registry_state
from ror_assets.errors import RorError
from ror_assets.files import digest, write_json
from ror_assets.progress import notice
from ror_assets.project.layout import Project
from ror_assets.registry.champions import champion_version
from ror_assets.registry.promotion import Decision, latest_move, observe, read_decision
from ror_assets.registry.systems import Registered
from ror_assets.registry.tracking import Registry, is_on_a_server
from ror_assets.tables import read_records
from ror_assets.video.content import state_of

DECISION_FILE = "promotion.json"

_DATABASE_FILES = ("mlflow.db", "mlflow.db-wal")
_CHAMPION = dg.AssetKey("champion")


@dataclass(frozen=True)
class _Seen:
    champion: int | None = None
    whole: tuple[int, ...] = ()
    """The versions that still have their runs."""
    database: str = ""
    """A hash of the state that the project's own database was in."""


def _look(project: Project) -> _Seen:
    """Importing MLflow takes seconds, so the project's own database is read only when its files have changed."""
    name, kept = project.recipe.promotion.name, project.state / "registry.json"
    database = "" if is_on_a_server() else digest(name, [state_of(project.mlflow / one) for one in _DATABASE_FILES])
    if database and not (project.mlflow / _DATABASE_FILES[0]).exists():
        return _Seen()
    with suppress(FileNotFoundError, ValidationError):
        if database and (seen := TypeAdapter(_Seen).validate_json(kept.read_bytes())).database == database:
            return seen
    with Registry(project.mlflow) as registry:
        observe(registry, name)
        whole = tuple(int(one.version) for one in registry.versions(name) if registry.is_whole(one))
        seen = _Seen(champion_version(registry, name), whole, database)
    write_json(kept, seen)
    return seen


def registration_state(project: Project) -> object:
    """For `skip_if_fresh`: which registry is in use, and whether it has lost the version that was registered."""
    state, table = registry_state(project), project.table("registered_system")
    try:
        registered = read_records(table, Registered)
    except (FileNotFoundError, RorError):
        return state
    return state, all(one.version in _look(project).whole for one in registered)


def observe_champion(project: Project, instance: dg.DagsterInstance) -> Decision | None:
    """Publish the latest move, if the champion is not the one that the project shows."""
    shown = None
    with suppress(FileNotFoundError, ValidationError):
        shown = read_decision(project.out / DECISION_FILE).after
    if _look(project).champion == shown:
        return None
    with Registry(project.mlflow) as registry:
        move = latest_move(registry, project.recipe.promotion.name)
    notice(f"In MLflow, the champion is now {shown_of(move)['champion']}.")
    publish(project, instance, move)
    return move


def publish(project: Project, instance: dg.DagsterInstance, decision: Decision) -> None:
    """Show a decision that was made outside the asset `champion` where that asset shows its own."""
    last = instance.get_latest_materialization_event(_CHAMPION)
    # Its tags say what the asset was made from, and so whether it is in sync.
    tags = last.asset_materialization.tags if last and last.asset_materialization else None
    instance.report_runless_asset_event(dg.AssetMaterialization(_CHAMPION, metadata=shown_of(decision), tags=tags))
    write_json(project.out / DECISION_FILE, decision)


def shown_of(decision: Decision) -> dict[str, str | int]:
    return {
        "outcome": decision.outcome,
        "reason": decision.reason,
        "holdout uses": decision.holdout_uses,
        "champion": f"version {decision.after}" if decision.after else "none",
        "how sure": decision.sureness,
        **({"warnings": decision.warning} if decision.warning else {}),
    }
