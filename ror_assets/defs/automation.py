"""Jobs, the nightly schedule and the sensors. A job holds all that it needs; what is fresh is skipped."""

import json
import time
from collections.abc import Callable, Collection
from pathlib import Path

import dagster as dg

from ror_assets.defs.incidents.clips import only_with_footage
from ror_assets.defs.incidents.log import log_state
from ror_assets.defs.lineage.graph import Graph
from ror_assets.defs.lineage.sources import Listing, listing, statuses
from ror_assets.defs.lineage.stamps import read_stamp
from ror_assets.defs.operations.observing import observe_champion
from ror_assets.errors import RorError
from ror_assets.files import digest
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.project.config import load_project
from ror_assets.project.layout import CONFIG_FILE, Project

_ACTIVE = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
_FILES_TAG = "ror/files"
_MOST_STARTS = 3
_LOG_SECONDS = 300


def jobs_for(graph: Graph, off: Collection[str]) -> list:
    def members(*groups: str) -> list[str]:
        nodes = [node for node in graph.nodes.values() if node.group in groups and not node.on_request]
        return graph.defaults(*groups) or [node.name for node in nodes]

    def selection(wanted: list[str]) -> dg.AssetSelection:
        needed = graph.upstream(name for name in wanted if name in graph.nodes and name not in off)
        return dg.AssetSelection.assets(*(dg.AssetKey.from_user_string(node.name) for node in needed))

    evaluation = members("data", "training", "answering", "judging", "evaluation")
    plans = {
        "data_job": ("Read, audit and split the annotations.", ["audit_summary", "split_sizes"]),
        "training_job": ("Rewrite the traces and train the specialists.", members("training")),
        "evaluation_job": ("Answer, judge, score and report.", evaluation),
        "promotion_job": ("Retrain, evaluate, and promote only a real improvement.", [*evaluation, "champion"]),
        "rescoring_job": ("Score the champion and recent versions on the current annotations.", ["score_history"]),
        "incident_reports_job": ("Find the incidents in the clips, and report on them.", members("incidents")),
    }
    return [dg.define_asset_job(name, selection(wanted), description=text) for name, (text, wanted) in plans.items()]


def nightly_schedule(project: Project) -> dg.ScheduleDefinition:
    automation = project.recipe.automation
    running = automation.enabled and project.inputs.annotations is not None
    try:
        return dg.ScheduleDefinition(
            name="nightly_rescoring",
            job_name="rescoring_job",
            description="Scores the champion and recent versions on the annotations as they are, to show any drift.",
            cron_schedule=automation.schedule,
            execution_timezone="UTC",
            default_status=dg.DefaultScheduleStatus.RUNNING if running else dg.DefaultScheduleStatus.STOPPED,
        )
    except dg.DagsterInvalidDefinitionError:
        raise RorError(
            f"{project.root / CONFIG_FILE}: automation.schedule is {automation.schedule!r}, which is no cron line. "
            'Give the minute, hour, day, month and weekday, such as "0 2 * * *".'
        ) from None


def sensors_for(project: Project) -> list[dg.SensorDefinition]:
    return [
        _file_sensor(project, "new_annotations", "promotion_job", _annotation_paths),
        _file_sensor(project, "new_clips", "incident_reports_job", _clip_paths, one_by_one=True),
        _log_sensor(project),
        _champion_sensor(project),
    ]


def _log_sensor(project: Project) -> dg.SensorDefinition:
    job, running = "incident_reports_job", project.recipe.automation.enabled and not only_with_footage(project)

    @dg.sensor(
        name="log_changed",
        job_name=job,
        description=f"Starts {job} once people or `ror watch` have changed the incident log.",
        minimum_interval_seconds=_LOG_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING if running else dg.DefaultSensorStatus.STOPPED,
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if context.instance.get_runs(dg.RunsFilter(job_name=job, statuses=_ACTIVE), limit=1):
            return dg.SkipReason(f"{job} is still running.")
        current = load_project(project.root)
        state, made = digest(log_state(current)), read_stamp(current, "incident_log")
        if not IncidentLog(current.root).exists() or (made and made.state == state):
            return dg.SkipReason("The graph shows the log as it is.")
        return dg.RunRequest(run_key=state)

    return sensor


def _champion_sensor(project: Project) -> dg.SensorDefinition:
    running = project.inputs.annotations is not None

    @dg.sensor(
        name="champion_moved",
        description="Shows on the asset `champion` a move that was made in MLflow. It starts nothing.",
        default_status=dg.DefaultSensorStatus.RUNNING if running else dg.DefaultSensorStatus.STOPPED,
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        move = observe_champion(load_project(project.root), context.instance)
        return dg.SkipReason(move.reason if move else "The champion is the one that is shown.")

    return sensor


def _annotation_paths(project: Project) -> list[Path | None]:
    inputs = project.inputs
    return [inputs.annotations, inputs.videos, inputs.test, project.facts_file] if inputs.annotations else []


def _clip_paths(project: Project) -> list[Path | None]:
    inputs = project.inputs
    return [*inputs.incident_videos, inputs.heatmaps] if inputs.incident_videos else []


def settled(files: Listing, cursor: str | None, now: float, wait: float) -> tuple[bool, str]:
    """Whether the files are new and have stopped changing, and the cursor for the next look.

    The wait runs from when the sensor first saw this state: a copy can carry an old modification time.
    """
    state = digest(files)
    seen = json.loads(cursor or "{}")
    if seen.get("state") != state:
        seen |= {"state": state, "since": now}
    ready = bool(files) and seen.get("handled") != state and now - seen["since"] >= wait
    return ready, json.dumps(seen | ({"handled": state} if ready else {}))


def finished(project: Project, paths: list[Path | None], now: float, wait: float) -> Listing:
    """The files that nothing has touched for so long. No copy can carry a file's change time over."""
    found = statuses(project, paths)
    return {str(file): (its.st_size, its.st_mtime_ns) for _, file, its in found if not 0 <= now - its.st_ctime < wait}


def _was_cut_short(instance: dg.DagsterInstance, these: dg.RunsFilter) -> bool:
    """Whether the last of these runs failed though no step did, as when it started too slowly or was killed."""
    runs = instance.get_runs(these, limit=_MOST_STARTS)
    return (
        0 < len(runs) < _MOST_STARTS and runs[0].is_failure and not instance.get_run_stats(runs[0].run_id).steps_failed
    )


def _file_sensor(
    project: Project, name: str, job: str, watched: Callable[[Project], list[Path | None]], one_by_one: bool = False
) -> dg.SensorDefinition:
    """With `one_by_one`, a file that is still being written holds no other up."""
    automation = project.recipe.automation
    running = automation.enabled and bool(watched(project))

    @dg.sensor(
        name=name,
        job_name=job,
        description=f"Starts {job} once new or changed files are completely written.",
        minimum_interval_seconds=min(30, automation.settle_seconds),
        default_status=dg.DefaultSensorStatus.RUNNING if running else dg.DefaultSensorStatus.STOPPED,
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        if context.instance.get_runs(dg.RunsFilter(job_name=job, statuses=_ACTIVE), limit=1):
            return dg.SensorResult(skip_reason=f"{job} is still running.")
        current = load_project(project.root)
        wait, now = current.recipe.automation.settle_seconds, time.time()
        files = finished(current, watched(current), now, wait) if one_by_one else listing(current, *watched(current))
        ready, cursor = settled(files, context.cursor, now, 0 if one_by_one else wait)
        tags = {_FILES_TAG: digest(files)[:16]}
        if ready or _was_cut_short(context.instance, dg.RunsFilter(job_name=job, tags=tags)):
            return dg.SensorResult([dg.RunRequest(tags=tags)], cursor=cursor)
        return dg.SensorResult(skip_reason="Nothing is new, or a file is still being written.", cursor=cursor)

    return sensor
