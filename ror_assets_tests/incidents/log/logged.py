"""A project's log, filled from hand-made events."""

from dataclasses import replace

from ror_assets.incidents.events.records import Event
from ror_assets.incidents.log.findings import Findings
from ror_assets.incidents.log.footage import keep_evidence
from ror_assets.incidents.log.intake import take_in
from ror_assets.incidents.recordings.links import find_links
from ror_assets.incidents.recordings.origins import Cameras
from ror_assets.incidents.records import IncidentReport
from ror_assets.incidents.vocabulary import SEVERITIES
from ror_assets.perception.records import Party
from ror_assets.project.settings.incident_log import LogSettings
from ror_assets.project.settings.incidents import IncidentSettings
from ror_assets.video.probe import probe
from ror_assets_tests.incidents.made import CRASH, QUIET, like
from ror_assets_tests.video_files import write_video

TEXT = "A white car and a bus collide."


def clip(path, seed=0, seconds=4, video_id=None, **settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    return probe(write_video(path, frames=10 * seconds, seed=seed, **settings), video_id or path.stem)


def event(video, contact=2.0, confidence=0.9, **changes):
    label, parties = "vehicle drives into another vehicle", (Party("car", "white"), Party("bus"))
    times = (contact - 0.5, contact, contact + 1)
    found = ("accident", label, SEVERITIES[6], confidence, *times, 0.25, 0.75, "fixed", False, parties, TEXT)
    return replace(Event(video.video_id, video.digest, *found), **changes)


def hazard(video, contact=2.0, confidence=0.9):
    changes = {"label": "pedestrian on the road", "severity": SEVERITIES[0], "parties": (Party("pedestrian"),)}
    return event(video, contact, confidence, kind="hazard", text="Someone steps out.", **changes)


def run(log, videos, events, moments=(), evidence=True, read_clock=None, conditions=None, **settings):
    """What the asset does, with these settings of the log. Gives the entries, the most urgent first."""
    flagged = {one.video_id for one in events}
    results = [
        IncidentReport(name, like(CRASH if name in flagged else QUIET, video_id=name), 1, 1, 1.0)
        for name in (video.video_id for video in videos)
    ]
    cameras = Cameras(incidents=IncidentSettings(log=LogSettings(**settings)))
    links = find_links(videos, cameras)
    take_in(
        log, Findings(videos, results, events, moments, links=links, conditions=conditions or {}), cameras, read_clock
    )
    if evidence:
        keep_evidence(log)
    return entries(log)


def entries(log):
    with log.open() as transaction:
        return transaction.entries()


def history(log, entry):
    with log.open() as transaction:
        return transaction.history(entry.event_id)
