"""Facts for the questions, and moments for the incidents. Both read one store, so a video is measured once."""

from collections.abc import Iterator
from dataclasses import replace

import dagster as dg

from ror_assets.defs.data.catalogue import Catalogued
from ror_assets.defs.declaring import on_gpu, only_if, version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.resources import Models, Tables
from ror_assets.incidents.log.dismissals import Dismissed, by_camera
from ror_assets.incidents.recordings.links import Link
from ror_assets.incidents.recordings.origins import Cameras
from ror_assets.incidents.recordings.stretches import watch_recordings
from ror_assets.perception.facts import facts_of
from ror_assets.perception.records import CrashRisk, Fact, Moment, Seen
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.reasoning.specialists.roster import needs_facts
from ror_assets.video.records import Unreadable, Video


def definitions(project: Project) -> Iterator[object]:
    recipe, settings = project.recipe, project.recipe.perception
    perceives = recipe.incidents.method == "perception"
    cameras = Cameras.of(project)
    watching = {"code_version": version(project, settings, cameras.looking), **on_gpu(sharded=True)}
    remedy = f"No role sees facts. Set `observer: true` in {CONFIG_FILE}, or a role's `sees`."
    wanted = (recipe.uses_facts or needs_facts(project)) if project.inputs.annotations else perceives

    told = ["own_facts"] if recipe.facts.file and project.inputs.annotations else []
    clips = ["moments"] if perceives and project.inputs.incident_videos else []

    @dg.asset(deps=["catalogue", *told, *clips], metadata=only_if(wanted, remedy), **watching)
    @skip_if_fresh
    def video_facts(tables: Tables, models: Models) -> None:
        """What was measured in each video, as short timed statements with their confidence, and your own facts."""
        rows = tables.read_mine("catalogue", Catalogued)
        videos = {row.video_id: row.video for row in rows if row.job == "questions"}
        with models.watcher(settings) as watcher:
            results = list(watcher.watch_all(list(videos.values()), cameras.kinds))
        facts = [fact for seen in results if isinstance(seen, Seen) for fact in facts_of(seen)]
        if clips:
            # Where a clip has the id of a video that has questions, the id stands for that video.
            facts += [fact for fact in tables.read("clip_facts", Fact) if fact.video_id not in videos]
        tables.write(Fact, [*facts, *(fact for table in told for fact in tables.read(table, Fact))])
        _note_failures(tables, results)

    yield video_facts
    if not perceives:
        return

    @dg.asset(deps=["incident_videos", "dismissals"], **watching)
    @skip_if_fresh
    def moments(tables: Tables, models: Models) -> dg.MaterializeResult:
        """Each moment at which motion suggested a collision, with its risk; and each clip's scene and facts."""
        videos, links = tables.read("incident_videos", Video), tables.read("incident_links", Link)
        taught = replace(cameras, dismissed=by_camera(tables.read("dismissals", Dismissed)))
        with models.watcher(settings) as watcher:
            results = watch_recordings(watcher, videos, links, taught, tables.is_mine)
        seen = [one for one in results if isinstance(one, Seen)]
        tables.write(Moment, [moment for one in seen for moment in one.moments])
        tables.write(Fact, [fact for one in seen for fact in facts_of(one)], "clip_facts")
        # Only facts need the tracks, which would be most of what each later step reads.
        tables.write(Seen, [replace(one, tracks=(), moments=()) for one in seen], "seen_clips")
        tables.write(Unreadable, _note_failures(tables, results), "unseen_clips")
        return dg.MaterializeResult(metadata={"dashcams": sum(one.camera == "moving" for one in seen)})

    @dg.asset(deps=["moments"])
    @skip_if_fresh
    def crash_risk(tables: Tables) -> None:
        """Each clip's highest confidence of an accident, also where that is below the threshold."""
        risks = dict.fromkeys(tables.arrow("seen_clips")["video_id"].to_pylist(), 0.0)
        for moment in tables.arrow("moments").select(["video_id", "risk"]).to_pylist():
            risks[moment["video_id"]] = max(risks[moment["video_id"]], moment["risk"])
        tables.write(CrashRisk, [CrashRisk(*row) for row in risks.items()])

    yield from (moments, crash_risk)


def _note_failures(tables: Tables, results: list[Seen | Unreadable]) -> list[Unreadable]:
    failed = [one for one in results if isinstance(one, Unreadable)]
    if failed:
        tables.unfinished(f"{len(failed)} of the videos could not be watched to their end. {failed[0].problem}")
    return failed
