"""Takes a camera's frames in order, and gives its events as they settle, in bounded memory."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ror_assets.perception.account import is_accident
from ror_assets.perception.camera import CameraSetup
from ror_assets.perception.journal import Journal
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.part_watcher import PartWatcher
from ror_assets.perception.pictures import Image, cropped, resized
from ror_assets.perception.records import Box, Frame, Occurrence
from ror_assets.perception.scene.memory import Memory
from ror_assets.perception.scene.points import tick
from ror_assets.perception.sources.parts import find_parts, occurrence_within
from ror_assets.perception.thresholds import WATCHING

_LATEST = 32
_BINARY_STEPS = 2**24


@dataclass(frozen=True)
class Part:
    box: Box
    watcher: PartWatcher
    journal: Journal


class Watcher:
    """`memory` is what was learnt of the camera before, and goes on learning.

    Without `boxes`, the parts of the frame are found in its first seconds. With `keep`, each part's journal holds all
    else that is measured, and so grows.
    """

    def __init__(
        self,
        camera: CameraSetup,
        eyes: Eyes,
        memory: Memory | None = None,
        *,
        detect_every: float = 1.0,
        boxes: Sequence[Box] | None = None,
        keep: bool = False,
    ) -> None:
        self.camera, self.memory = camera, memory or Memory()
        self.parts: list[Part] = []
        self._eyes, self._detect_every, self._keep, self._boxes = eyes, detect_every, keep, boxes
        self._held: list[Frame] = []
        self._last: Frame | None = None
        self._latest: deque[tuple[Box, Occurrence]] = deque(maxlen=_LATEST)

    def wants(self, time: float) -> bool:
        """False for a frame that would be dropped, which then need not be converted."""
        time = _exact(time)
        if self._last is None:
            return True
        if not self.parts:
            return tick(time) > tick(self._last.time)
        return time > self._last.time and any(part.watcher.wants(time) for part in self.parts)

    def feed(self, frame: Frame) -> list[Occurrence]:
        if not self.wants(frame.time):
            return []
        frame = Frame(_exact(frame.time), frame.image)
        last, found = self._last or frame, []
        is_resized = frame.image.shape != last.image.shape
        if is_resized or frame.time - last.time > WATCHING.longest_gap:
            found += self.finish()
        if is_resized and self._boxes is None:
            self.parts = []
        self._last = frame
        self._held.append(frame)
        if self.parts or self._boxes or frame.time - self._held[0].time >= WATCHING.layout_seconds:
            found += self._release()
        return found

    def finish(self) -> list[Occurrence]:
        """What is left at the end of a source, or when its connection is lost. Feeding may go on afterwards."""
        found = self._release()
        return found + [one for part in self.parts for one in self._wanted(part.watcher.finish(), part.box)]

    def _release(self) -> list[Occurrence]:
        held, self._held = self._held, []
        if held and not self.parts:
            boxes = self._boxes or find_parts([held[row].image for row in (0, len(held) // 2, -1)])
            self.parts = list(map(self._part, boxes))
        return [
            one
            for frame in held
            for part in self.parts
            for one in self._wanted(part.watcher.feed(frame.time, _picture(frame.image, part.box)), part.box)
        ]

    def _part(self, box: Box) -> Part:
        journal = Journal(self._keep)
        return Part(box, PartWatcher(self.camera.kind, self._eyes, self.memory, journal, self._detect_every), journal)

    def _wanted(self, found: Iterable[Occurrence], box: Box) -> Iterable[Occurrence]:
        for one in (occurrence_within(one, box).shifted(0) for one in found):
            if one.confidence >= self.camera.threshold and self.camera.wants(one) and not self._repeats(one, box):
                self._latest.append((box, one))
                yield one

    def _repeats(self, one: Occurrence, box: Box) -> bool:
        """Whether a window that overlaps this one has told of it."""
        return any(
            other_box != box
            and other_box.shared_area(box) > 0
            and (other.situation == one.situation or (is_accident(other) and is_accident(one)))
            and other.confidence >= min(one.confidence, WATCHING.likely)
            and abs(other.at - one.at) <= WATCHING.same_seconds
            and math.dist((other.spot.x, other.spot.y), (one.spot.x, one.spot.y)) <= WATCHING.same_place
            for other_box, other in self._latest
        )


def _exact(time: float) -> float:
    """To a millisecond, as a number whose differences are exact.

    Which of two frames is nearer to a time must not hang on rounding, or a stream and its recording would disagree.
    """
    return round(round(time, 3) * _BINARY_STEPS) / _BINARY_STEPS


def _picture(image: Image, box: Box) -> Image:
    picture = cropped(image, box)
    scale = WATCHING.longest_side / max(picture.shape[:2])
    if scale < 1:
        return resized(picture, max(1, round(picture.shape[1] * scale)), max(1, round(picture.shape[0] * scale)))
    return np.ascontiguousarray(picture)
