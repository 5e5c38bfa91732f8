"""The clips to report on."""

from collections.abc import Iterator

import dagster as dg

from ror_assets.defs.checking import lists_problems
from ror_assets.defs.declaring import only_with, version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.lineage.sources import Source
from ror_assets.defs.resources import Tables
from ror_assets.errors import RorError, some
from ror_assets.incidents.footage import catalogue_clips, find_heatmaps, still_written
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.recordings.links import Link, find_links
from ror_assets.incidents.recordings.origins import Cameras
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.tables import read_records, write_records
from ror_assets.video.catalogue import Named, anchored, portable
from ror_assets.video.records import Unreadable, Video

_SENSOR_TAG = "dagster/sensor_name"


def only_with_footage(project: Project) -> dict[str, str]:
    """A project that only `ror watch` fills has no clips, and its files are still made from its log."""
    is_live = IncidentLog(project.root).folder.is_dir() and not project.inputs.annotations
    return {} if is_live else only_with(project, "incident_videos")


def definitions(project: Project) -> Iterator[object]:
    inputs, cache = project.inputs, project.stores.probes
    cameras = Cameras.of(project)
    about = "Your clips and their gaze heatmaps: `incident_videos` and `heatmaps` in ror.yaml."
    yield Source("clip_files", about, [inputs.heatmaps, *inputs.incident_videos], large=True)

    @dg.asset(
        deps=["clip_files"],
        code_version=version(project, inputs.incident_videos, inputs.heatmaps, inputs.folder_fps, cameras.naming),
        metadata=only_with_footage(project),
    )
    @skip_if_fresh
    def incident_videos(context: dg.AssetExecutionContext, tables: Tables) -> dg.MaterializeResult:
        """The clips, which of them are one recording, and their gaze heatmaps. An unreadable one stops nothing."""
        if only_with_footage(project):
            raise RorError(f"{project.root / CONFIG_FILE} names no `incident_videos`. Add a folder of clips.")
        leave_out = [*project.own_paths, inputs.heatmaps]
        videos, unreadable, ledger = catalogue_clips(
            inputs.incident_videos, cache, leave_out, _earlier_ids(project), inputs.folder_fps
        )
        is_unattended = _SENSOR_TAG in context.run.tags
        if growing := still_written(videos, project.recipe.automation.settle_seconds if is_unattended else None):
            tables.unfinished(f"{some([video.video_id for video in growing])} is still being written")
            videos = [video for video in videos if video not in growing]
            later = "is still being written. A run takes it in once it is finished, and `ror watch` follows it now."
            unreadable += [Unreadable(video.video_id, f"{video.path} {later}") for video in growing]
        heatmaps, broken = (
            find_heatmaps(inputs.heatmaps, videos, cache, inputs.folder_fps) if inputs.heatmaps else ([], [])
        )
        write_records(tables.output(project.clip_ledger), Named, [portable(one, project.root) for one in ledger])
        tables.write(Video, videos)
        tables.write(Link, find_links(videos, cameras, project.stores.root / "seams"), "incident_links")
        tables.write(Video, heatmaps, "incident_heatmaps")
        tables.write(Unreadable, unreadable, "unreadable_incident_videos")
        tables.write(Unreadable, broken, "unreadable_incident_heatmaps")
        return dg.MaterializeResult(metadata={"heatmaps": len(heatmaps)})

    yield incident_videos


def _earlier_ids(project: Project) -> list[Named]:
    """Before there was a ledger, the ids were in the table alone."""
    for path in (project.clip_ledger, project.table("incident_videos")):
        if path.exists():
            remedy = "Restore it, or delete it: clips of the same name may then get other ids."
            return [anchored(one, project.root) for one in read_records(path, Named, remedy)]
    return []


@dg.asset_check(asset="incident_videos")
@lists_problems
def all_are_readable(tables: Tables) -> Iterator[str]:
    """Every clip and heatmap can be read."""
    for table in ("unreadable_incident_videos", "unreadable_incident_heatmaps"):
        yield from (video.problem for video in tables.read(table, Unreadable))
