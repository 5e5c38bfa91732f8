"""The frames and clips that `index.html` shows. They lie in one folder, and are blurred unless the project says not."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image as Picture

from ror_assets.errors import RorError
from ror_assets.files import write_bytes
from ror_assets.incidents.log.footage import frame_number, frames_between, joined_frames, kept_times, measured, span_of
from ror_assets.incidents.log.records import Entry
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.pages.card import Card
from ror_assets.perception.pictures import Image, resized
from ror_assets.perception.records import Camera
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.video.clock import Seconds
from ror_assets.video.encode import jpeg, write_video
from ror_assets.video.frames import decode_clip
from ror_assets.video.geometry import fit
from ror_assets.video.ocr import lettering
from ror_assets.video.probe import probe_stream
from ror_assets.video.records import Clip

# Files beside the page, which a browser fetches as they scroll into view: inlined, 661 clips would weigh 100 MB.
EVIDENCE = "out/evidence"
CELLS: dict[Camera, int] = {"fixed": 128, "moving": 80}
"""How many cells of one colour remain along a picture's longer side. Things come closer to a dashcam.

All of the picture is blurred, so no road user has to be found, and none can be missed.
"""

_LETTERING_SIZE, _LARGE_LETTERING = 160, 0.08
_STILLS = 4
_STILL_SIZE = FrameSettings(size=480)
_LEAD_IN_SECONDS = 1.5
_AROUND_A_DOUBT = (-1.0, 0.0, 1.0, 2.0)
_BEFORE_A_DOUBT, _AFTER_A_DOUBT, _WITHOUT_A_MOMENT = 3.0, 5.0, 20.0
# The video's hash, two numbers, the stream and the cells: all that the page needs once the video has gone. A still's
# numbers are its frame and its time, and a clip's are its start and end, in milliseconds.
_NAME = re.compile(r"([0-9a-f]{20})(?:-(-?[0-9]+)-([0-9]+))?(?:-s[0-9]+)?(?:-b([0-9]+))?\.(jpg|mp4)")


@dataclass(frozen=True)
class Still:
    source: str
    frame: int
    time: float


@dataclass(frozen=True)
class Play:
    link: str
    time: float
    """In the recording, of which the linked file shows a part."""


def coarse(image: Image, camera: Camera) -> Image:
    """One pixel for each cell. Averaging throws the detail away, where a Gaussian blur could be partly undone."""
    width, height = (max(side - side % 2, 2) for side in fit(image.shape[1], image.shape[0], CELLS[camera]))
    cells = np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
    # The plate of a car just ahead of a dashcam is so large that its letters outlast the averaging.
    lines = (
        lettering(resized(image, *fit(image.shape[1], image.shape[0], _LETTERING_SIZE))) if camera == "moving" else []
    )
    for line in (line for line in lines if line.bottom - line.top >= _LARGE_LETTERING):
        margin = (line.bottom - line.top) * height / 2
        rows = slice(max(0, int(line.top * height - margin)), int(line.bottom * height + margin) + 1)
        columns = slice(max(0, int(line.left * width - 2 * margin)), int(line.right * width + 2 * margin) + 1)
        cells[rows, columns] = cells[rows, columns].mean(axis=(0, 1))
    return cells


class Pictures:
    """A file's name says all that it shows, so none is made twice."""

    def __init__(self, log: IncidentLog, blur: bool) -> None:
        self._log, self._blur, self._folder = log, blur, log.root / EVIDENCE
        self._unused = {path.name for path in self._folder.glob("*") if _NAME.fullmatch(path.name)}
        self._saved: dict[str, list[re.Match[str]]] = defaultdict(list)
        for parts in map(_NAME.fullmatch, sorted(self._unused)):
            if parts and parts[2] and parts[5] == "jpg":
                self._saved[parts[1]].append(parts)

    def stills(self, card: Card) -> list[Still]:
        """Of a video that cannot be read, those that were saved before."""
        if card.evidence_deleted:
            return []
        if not card.is_gone:
            try:
                return self._from_video(card)
            except RorError:
                if not self._saved[card.video.digest[:20]]:
                    raise
        return self._from_before(card)

    def of_event(self, card: Card, entry: Entry) -> Play | None:
        if entry.evidence_deleted or (entry.details.stream and entry.event_id not in card.excerpts):
            return None
        return self._clip(card, *span_of(entry.details), entry.details.start, entry.event_id)

    def of_doubt(self, card: Card) -> Play | None:
        if card.evidence_deleted:
            return None
        if (moment := card.doubted_time) is None:
            return self._clip(card, 0, _WITHOUT_A_MOMENT, 0)
        return self._clip(card, moment - _BEFORE_A_DOUBT, moment + _AFTER_A_DOUBT, moment)

    def drop_unused(self) -> None:
        for name in self._unused:
            (self._folder / name).unlink(missing_ok=True)

    def _use(self, card: Card, first: int, second: int, stream: int, suffix: str) -> str:
        look = f"-s{stream}" * bool(stream) + f"-b{CELLS[card.camera]}" * self._blur
        name = f"{card.video.digest[:20]}-{first}-{second}{look}.{suffix}"
        self._unused.discard(name)
        return f"{EVIDENCE}/{name}"

    def _still(self, card: Card, frame: int, time: float) -> Still:
        return Still(self._use(card, frame, round(time * 1000), card.stream, "jpg"), frame, time)

    def _save(self, card: Card, still: Still, image: Image) -> None:
        if self._blur:
            image = np.asarray(
                cv2.resize(coarse(image, card.camera), image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
            )
        write_bytes(self._log.root / still.source, jpeg(image))

    def _from_video(self, card: Card) -> list[Still]:
        times = kept_times(self._log, card.video)
        stills = [self._still(card, frame, float(times[frame - 1])) for frame in _frames(card, times)]
        if new := [still for still in stills if not (self._log.root / still.source).exists()]:
            video = probe_stream(card.video, card.stream)
            frames = tuple(
                frames_between(video, one.time, one.time).start if card.stream else one.frame - 1 for one in new
            )
            decoded = decode_clip(Clip(video, _STILL_SIZE, frames))
            for still, image in zip(new, decoded.images, strict=True):
                self._save(card, still, image)
        return stills

    def _from_before(self, card: Card) -> list[Still]:
        stills = {}
        for parts in self._saved[card.video.digest[:20]]:
            still = stills[int(parts[2])] = self._still(card, int(parts[2]), int(parts[3]) / 1000)
            if not (self._log.root / still.source).exists():
                with Picture.open(self._folder / parts[0]) as saved:
                    self._save(card, still, np.asarray(saved.convert("RGB")))
        return [stills[frame] for frame in sorted(stills)]

    def _clip(self, card: Card, start: float, end: float, moment: float, event_id: str = "") -> Play | None:
        """From the event's excerpt, which is short and may span files, or else from the video."""
        excerpt = card.excerpts.get(event_id)
        first, last = (excerpt.start, excerpt.end) if excerpt else (0, card.video.duration)
        start, end = max(start, first), min(end, last)
        source = self._use(card, round(start * 1000), round(end * 1000), excerpt.stream if excerpt else 0, "mp4")
        if not (path := self._log.root / source).exists() and (excerpt or not card.is_gone):
            with suppress(RorError):
                video = measured(self._log, excerpt.path, card.video.video_id) if excerpt else card.video
                images, edges = joined_frames([(video, first)], start, end)
                shown = (coarse(image, card.camera) if self._blur else image for image in images)
                write_video(path, shown, [max(edge - start, 0) for edge in edges])
        time = max(moment - _LEAD_IN_SECONDS, start)
        return Play(f"{source}#t={time - start:.2f}", time) if path.exists() else None


def _frames(card: Card, times: Seconds) -> list[int]:
    """The incident frame and others that the report was written from; the doubted moment; or else the whole clip."""
    start, video = card.start_frame, card.video
    if start is None or not 1 <= start <= video.frame_count:
        if card.doubted_time is None:
            return _spread(range(1, video.frame_count + 1), _STILLS)
        return sorted({frame_number(times, card.doubted_time + later) for later in _AROUND_A_DOUBT})
    seen = {frame for candidate in card.workings.candidates for frame in candidate.frames}
    if (entry := card.event) and (card.is_corrected or not seen):
        event = entry.details
        moments = (event.start - 1, event.start, event.contact, (event.contact + event.end) / 2, event.end)
        seen = {frame_number(times, moment) for moment in moments}
        contact = frame_number(times, event.contact)
        return sorted({start, contact, *_spread(sorted(seen - {start, contact}), _STILLS - len({start, contact}))})
    return sorted({start, *_spread(sorted(seen - {start}), _STILLS - 1)})


def _spread(frames: Sequence[int], count: int) -> list[int]:
    if len(frames) <= count:
        return list(frames)
    return [frames[round(place * (len(frames) - 1) / (count - 1))] for place in range(count)]
