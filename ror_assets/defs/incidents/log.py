"""The lasting log of incidents."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import Any

import dagster as dg

from ror_assets.defs.declaring import version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.resources import Tables
from ror_assets.incidents.events.records import Event
from ror_assets.incidents.log.backups import back_up
from ror_assets.incidents.log.findings import Findings
from ror_assets.incidents.log.footage import keep_evidence
from ror_assets.incidents.log.intake import take_in
from ror_assets.incidents.log.reporting import EventRow, event_row
from ror_assets.incidents.log.retention import Rules, prune
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.recordings.links import Link
from ror_assets.incidents.recordings.origins import Cameras
from ror_assets.incidents.recordings.times import time_on_screen
from ror_assets.incidents.records import CandidateReport, FrameCaption, IncidentReport, Onset
from ror_assets.perception.records import Condition, Moment
from ror_assets.project.layout import Project
from ror_assets.video.records import Unreadable, Video

_FOUND_BY = ["incident_events", "incident_reports"]


def log_state(project: Project) -> object:
    """For `skip_if_fresh`. People and `ror watch` change the log between runs, and runs write it too."""
    state = IncidentLog(project.root).state()
    # Evidence grows old while nothing else changes.
    return (*state, date.today().isoformat()) if Rules.of(project.recipe.incidents.log) else state


def definitions(project: Project) -> Iterator[object]:
    settings, second_look = project.recipe.incidents.log, project.recipe.incidents.reports.second_look
    cameras, retention = Cameras.of(project), Rules.of(settings)

    @dg.asset(
        deps=_FOUND_BY, kinds={"sqlite"}, code_version=version(project, cameras.naming, settings.read_clocks, retention)
    )
    @skip_if_fresh(state=log_state)
    def incident_log(tables: Tables) -> dg.MaterializeResult:
        """Every event with its id, camera, time, evidence and status. What people have entered is never changed."""
        upstream = {node.name for node in tables.graph.upstream(_FOUND_BY)}

        def workings(table: str, kind: type) -> list[Any]:
            """Each method of finding events has its own."""
            return tables.read(table, kind) if table in upstream else []

        findings = Findings(
            tables.read("incident_videos", Video),
            tables.read("incident_reports", IncidentReport),
            tables.read("incident_events", Event),
            workings("moments", Moment),
            workings("candidate_reports", CandidateReport),
            workings("incident_frames", Onset),
            workings("frame_captions", FrameCaption),
            tables.read("unreadable_incident_videos", Unreadable),
            second_look,
            tables.read("incident_links", Link),
            _conditions(tables) if "moments" in upstream else {},
        )
        log, read_clock = IncidentLog(project.root), time_on_screen if settings.read_clocks else None
        take_in(log, findings, cameras, read_clock)
        back_up(log)
        if retention:
            prune(log, retention)
        keep_evidence(log)
        with log.open() as transaction:
            entries = transaction.entries()
        tables.write(EventRow, map(event_row, entries))
        return dg.MaterializeResult(metadata=dict(Counter[str](entry.status for entry in entries)))

    yield incident_log


def _conditions(tables: Tables) -> dict[str, list[Condition]]:
    rows = tables.arrow("seen_clips").select(["video_id", "conditions"]).to_pylist()
    return {row["video_id"]: [Condition(**one) for one in row["conditions"]] for row in rows}
