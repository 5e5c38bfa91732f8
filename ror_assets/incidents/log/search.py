"""Finds footage by description, with the vectors of perception's image-text model."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ror_assets.errors import RorError
from ror_assets.files import atomic_file
from ror_assets.incidents.log.findings import grouped
from ror_assets.incidents.log.footage import excerpt_of, frames_between, measured, source_of
from ror_assets.incidents.log.placing import time_of
from ror_assets.incidents.log.records import Entry, Recording
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.log.words import recordings_with
from ror_assets.project.layout import Project
from ror_assets.video.frames import stream_images
from ror_assets.video.geometry import fit
from ror_assets.video.records import Video

if TYPE_CHECKING:
    from ror_assets.perception.networks.eyes import Eyes

Rows = NDArray[np.float32]
"""Each is a time, and then that frame's unit vector."""

VECTORS = "footage_vectors"
_EVERY_SECONDS = 10.0
_AFTER_CONTACT = (0.0, 1.0, 2.0)
"""An event is also looked at then, as what it leaves behind may slide out of the picture."""
_SIZE, _DECODED_SIDE = 224, 640
_ONE_HIT_SECONDS = 30.0
_LONGEST_TEXT = 200


@dataclass(frozen=True)
class Hit:
    digest: str
    video_id: str
    camera_id: str
    seconds: float
    score: float
    """The cosine of the frame and the text. It ranks the hits, and does not say that any of them fits."""
    occurred_at: datetime | None


class FootageSearch:
    """Each frame is embedded once. A recording is searched while its file lasts, and its evidence after that."""

    def __init__(self, project: Project, eyes: "Eyes | None" = None) -> None:
        from ror_assets.perception.networks.eyes import Eyes

        settings = project.recipe.perception
        self._log, self._stores = IncidentLog(project.root), project.stores
        self._eyes = eyes or Eyes(settings.matcher, settings.detector, project.stores)

    def index(self, on_progress: Callable[[int, int], object] = lambda done, total: None, among: str = "") -> None:
        """Embed the frames that are new. `on_progress` is given how many are done, and how many there are.

        `among` keeps to the recordings with these words in their name, camera or time.
        """
        work = []
        for recording, shown in self._searchable(among):
            known = set(np.round(self._rows(recording)[:, 0].astype(float), 1))
            work += [(recording, *one[:2], new) for one in shown if (new := sorted(one[2] - known))]
        done, total = 0, sum(len(times) for *_, times in work)
        for recording, video, offset, times in work:
            on_progress(done, total)
            # The run that read the file has said what is wrong with it.
            with suppress(RorError), atomic_file(self._path(recording)) as draft:
                rows = [*self._rows(recording), *self._embed(video, offset, times)]
                np.save(draft, np.array(rows, np.float32))
            done += len(times)
        on_progress(done, total)

    def find(self, text: str, limit: int = 20, among: str = "") -> list[Hit]:
        """The best first, and at most one in any half minute of a recording."""
        if not 0 < len(text := " ".join(text.split())) <= _LONGEST_TEXT:
            raise RorError(f"Describe what to look for in at most {_LONGEST_TEXT} characters, such as: overturned bus.")
        (vector,) = self._eyes.sentences((f"a photo of {text.lower()}.",))
        hits = []
        for recording, shown in self._searchable(among):
            rows, allowed = self._rows(recording), [time for *_, times in shown for time in times]
            rows = rows[np.isin(np.round(rows[:, 0].astype(float), 1), allowed)]
            scores = rows[:, 1:] @ vector if len(rows) else np.empty(0, np.float32)
            hits += _best(recording, rows[:, 0], scores, limit)
        return sorted(hits, key=lambda hit: -hit.score)[:limit]

    def _searchable(self, among: str) -> Iterator[tuple[Recording, list[tuple[Video, float, set[float]]]]]:
        """With each, the files that show it: their start, and the times to look at."""
        with self._log.open() as transaction:
            chosen = recordings_with(among, [one for one in transaction.recordings() if one.listed])
            entries = grouped((one for one in transaction.entries() if not one.evidence_deleted), "video_digest")
        for digest, recording in {one.video.digest: one for one in reversed(chosen)}.items():
            if source := source_of(self._log, recording):
                even = np.arange(min(_EVERY_SECONDS, source.duration) / 2, source.duration, _EVERY_SECONDS)
                after = (time for one in entries[digest] for time in _times_of(one, source.duration))
                times = {*np.round(even, 1), *after}
                yield recording, [(source, 0.0, {time for time in times if 0 <= time < source.duration})]
                continue
            kept = ((one, excerpt_of(self._log, recording.video, one.details)) for one in entries[digest])
            yield (
                recording,
                [
                    (measured(self._log, its.path, ""), its.start, set(_times_of(one, its.end)))
                    for one, its in kept
                    if its
                ],
            )

    def _embed(self, video: Video, offset: float, times: list[float]) -> Iterator[Rows]:
        frames = [frames_between(video, time - offset, time - offset).start for time in times]
        rising = sorted(set(frames))
        images = stream_images(video, rising, *fit(video.width, video.height, _DECODED_SIDE))
        vectors = {frame: self._eyes.embed_in(image, _SIZE) for frame, image in zip(rising, images, strict=True)}
        return (np.append(np.float32(time), vectors[frame]) for time, frame in zip(times, frames, strict=True))

    def _path(self, recording: Recording) -> Path:
        return self._stores.root / VECTORS / f"{recording.video.digest}-{self._eyes.identity('matcher')}.npy"

    def _rows(self, recording: Recording) -> Rows:
        with suppress(FileNotFoundError, EOFError, ValueError):
            return np.load(self._path(recording))
        return np.empty((0, 1), np.float32)


def _times_of(entry: Entry, end: float) -> list[float]:
    """Where the video ends too soon after the contact, its last moment stands in."""
    return [round(min(entry.details.contact + after, end - 0.1), 1) for after in _AFTER_CONTACT]


def _best(recording: Recording, times: Rows, scores: Rows, limit: int) -> list[Hit]:
    hits: list[Hit] = []
    for place in np.argsort(-scores):
        time, video = round(float(times[place]), 1), recording.video
        if all(abs(time - hit.seconds) > _ONE_HIT_SECONDS for hit in hits):
            score = round(float(scores[place]), 4)
            hits.append(Hit(video.digest, video.video_id, recording.camera_id, time, score, time_of(recording, time)))
        if len(hits) == limit:
            break
    return hits
