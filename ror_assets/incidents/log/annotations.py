"""Signed-off incidents as annotated videos, for `ror init`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ror_assets.dataset.intervals import write_interval
from ror_assets.dataset.sheets import write_export
from ror_assets.dataset.timestamps import canonical_text, clock
from ror_assets.errors import RorError
from ror_assets.incidents.log.footage import Cutting, cutting_of
from ror_assets.incidents.log.records import Details, Entry
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.progress import notice, track
from ror_assets.video.encode import write_excerpt

ANNOTATIONS, VIDEOS = "annotations.csv", "videos"

_COLUMNS = ("video_id", "task_type", "question", "answer", "group")
_SIZE = 1280
_ROUNDING_SECONDS, _FARTHEST_SECONDS = 1.0, 600
_TIME = re.compile(r"<([0-9.]+) seconds>")


def export_annotations(log: IncidentLog, entries: Sequence[Entry], folder: Path) -> dict[str, int]:
    """A clip and its questions for each signed-off entry. The camera is the group, so none is in two splits."""
    signed = [entry for entry in entries if entry.status == "signed off"]
    if not signed:
        raise RorError("None of these events is signed off, and only those are exported. Use `ror desk`.")
    if (folder / ANNOTATIONS).exists():
        raise RorError(f"{folder / ANNOTATIONS} exists, and an export overwrites nothing. Give another folder.")
    rows = []
    for entry in track(signed, "Cutting clips", len(signed)):
        try:
            cutting = cutting_of(log, entry)
        except RorError as error:
            notice(f"{entry.event_id} is left out. {error}")
            continue
        others = _also_shown(log, entry, *cutting.span)
        name = f"{entry.event_id}.mp4"
        write_excerpt(cutting.video, cutting.frames, folder / VIDEOS / name, _SIZE)
        rows += [(name, *question, entry.details.camera_id) for question in _questions(entry.details, others, cutting)]
    if not rows:
        raise RorError("None of these events could be exported: each lacks its video, or anything to ask about.")
    write_export(folder / ANNOTATIONS, _COLUMNS, rows)
    return {"videos": len({row[0] for row in rows}), "questions": len(rows)}


def _also_shown(log: IncidentLog, entry: Entry, start: float, end: float) -> list[Details]:
    """The other events in a clip. One may lie under the camera's next file, and each live event has its own."""
    event, shown = entry.details, []
    near = (
        "listed AND status != 'dismissed' AND event_id != ? AND (digest = ? OR camera_id = ? AND abs(moment - ?) < ?)"
    )
    found_at = (entry.said or event).occurred_at
    values = [entry.event_id, entry.video_digest, event.camera_id, found_at and found_at.timestamp(), _FARTHEST_SECONDS]
    with log.open() as transaction:
        others = transaction.entries(near, values)
    for other in others:
        details, shift, slack = other.details, 0.0, 0.0
        if other.video_digest != entry.video_digest:
            if not (event.occurred_at and details.occurred_at):
                continue
            later = details.occurred_at.timestamp() - event.occurred_at.timestamp()
            shift, slack = event.contact + later - details.contact, _ROUNDING_SECONDS
        if details.start + shift < end + slack and details.end + shift > start - slack:
            shown.append(details)
    return shown


def _questions(event: Details, others: Sequence[Details], cutting: Cutting) -> Iterator[tuple[str, str, str]]:
    """Only those that another event in the same clip cannot make wrong. Times count from the clip's start."""
    offset, last = cutting.span
    is_accident = event.kind == "accident"
    noun = "collision" if is_accident else "hazard"
    told = canonical_text(event.text)
    text = _TIME.sub(lambda time: clock(float(time[1]) - offset), told)
    start, end = max(event.start - offset, 0), min(event.end, last) - offset
    if is_accident or all(other.kind != "accident" for other in others):
        yield "bcq", "Does a collision happen in the video?", "Yes" if is_accident else "No"
    # A time outside the clip, such as the time of day, has no place on its clock.
    if text and all(offset <= float(time) <= last for time in _TIME.findall(told)):
        yield "temporal_description", f"What happens between {clock(start)} and {clock(end)}?", text
    if any(other.kind == event.kind for other in others):
        return
    yield "temporal_localization", f"When does the {noun} happen?", write_interval(start, end)
    if event.parties:
        parties = (" ".join(filter(None, (party.colour, party.kind))) for party in event.parties)
        yield "open_qa", f"Which road users take part in the {noun}?", f"{', '.join(parties).capitalize()}."
