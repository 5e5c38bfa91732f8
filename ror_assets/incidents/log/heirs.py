"""Knows a file again after it has grown, or was finished or encoded again, and so has another hash."""

from collections.abc import Sequence
from contextlib import suppress

from ror_assets.errors import RorError
from ror_assets.incidents.log.footage import evidence_folder, excerpts, frames_between, measured
from ror_assets.incidents.log.records import Recording
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.recordings.pictures import is_same, pictures
from ror_assets.video.probe import probe_stream
from ror_assets.video.records import Video

# Of the way through an excerpt. The last frames of a file that was being written may be damaged.
_COMPARED = (0.1, 0.45, 0.8)


def find_heirs(log: IncidentLog, departed: Sequence[Recording], arrived: Sequence[Recording]) -> dict[str, str]:
    """For each departed file that lives on in one that has just arrived, its hash and that file's."""
    by_path = {one.relative_path: one for one in arrived}
    by_start = {(one.camera_id, one.stated_at): one for one in arrived if one.time_source == "file name"}
    heirs = {}
    for old in departed:
        new = by_path.get(old.relative_path) or by_start.get((old.camera_id, old.stated_at))
        if new and _shows_the_same(log, old, new):
            heirs[old.video.digest] = new.video.digest
    return heirs


def _shows_the_same(log: IncidentLog, old: Recording, new: Recording) -> bool:
    """By the evidence that was kept of it. Without any, by the time in its name."""
    kept = excerpts(log, old.video.digest)
    if not kept:
        return new.time_source == "file name" and (old.relative_path, old.stated_at) == (
            new.relative_path,
            new.stated_at,
        )
    with suppress(RorError, OSError):
        for excerpt in kept:
            start, end = max(excerpt.start, 0), min(excerpt.end, old.video.duration)
            copy, times = measured(log, excerpt.path, ""), [start + share * (end - start) for share in _COMPARED]
            video = probe_stream(new.video, excerpt.stream)
            if not all(_agree(copy, time - excerpt.start, video, time) for time in times):
                return False
        return True
    return False


def _agree(copy: Video, time_in_copy: float, video: Video, time: float) -> bool:
    """The frame on either side is tried too, as another container rounds times differently."""
    (shown,) = pictures(copy, frames_between(copy, time_in_copy, time_in_copy))
    frame = frames_between(video, time, time).start
    near = pictures(video, range(max(frame - 1, 0), min(frame + 2, video.frame_count)))
    return time < video.duration and any(is_same(shown, one) for one in near)


def pass_on_evidence(log: IncidentLog, heirs: dict[str, str]) -> None:
    for old, new in heirs.items():
        for excerpt in excerpts(log, old):
            evidence_folder(log, new).mkdir(exist_ok=True)
            excerpt.path.replace(evidence_folder(log, new) / excerpt.path.name)
        with suppress(OSError):
            evidence_folder(log, old).rmdir()
