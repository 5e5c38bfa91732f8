"""Makes wrong-way and stopped vehicles, by pasting a calm clip's own vehicles back into it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.networks.protocols import LIKELY
from ror_assets.perception.pictures import Image, cropped
from ror_assets.perception.records import Box, Frame
from ror_assets.perception.scene.followed import Followed, overlap
from ror_assets.perception.scene.points import Points, grey_of
from ror_assets.perception.scene.tracker import Tracker
from ror_assets.perception.scene.tracks import VEHICLES, road_users

_SHORTEST, _LEAST_TRAVEL, _SMALLEST, _LARGEST = 2.0, 0.2, 0.035, 0.3
"""Seconds, and shares of the frame."""
_DIFFERENT, _MARGIN = 18, 0.1
_BRAKES_FOR, _STANDS_FOR = 2.0, 11.0


@dataclass(frozen=True)
class Pasted:
    frames: list[Frame]
    onset: float
    """When the vehicle appears, or comes to rest."""
    boxes: list[Box]
    """Where it is from then on."""


class Clip:
    def __init__(self, frames: Sequence[Frame]) -> None:
        self.frames, self._times = frames, np.array([frame.time for frame in frames])
        self._road = np.median([frame.image for frame in frames[:: max(1, len(frames) // 15)]], 0).astype(np.uint8)

    def vehicles(self, eyes: Eyes, most: int) -> list[Followed]:
        """Those that travel furthest, of the tracks that the detector sees as one whole vehicle, alone, halfway."""
        points, tracker, tracks = Points(), Tracker(), dict[int, Followed]()
        for frame in self.frames:
            if points.wants(frame.time) and (step := points.update(frame.time, grey_of(frame.image))):
                tracker.update(step)
                tracks |= {one.id: one for one in tracker.live}
        chosen = []
        for track in sorted(filter(_is_plain, tracks.values()), key=_travel, reverse=True)[: 3 * most]:
            middle = _middle(track)
            box = track.at(middle).box
            found = road_users(eyes.detect_in(self._image(middle), 320, _grown(box, 2.5)))
            inside = [one for one in found if one.box.shared_area(box) > min(one.box.area, box.area) / 3]
            if [one.kind in VEHICLES and one.score >= LIKELY and overlap(one.box, box) > 0.4 for one in inside] == [
                True
            ]:
                chosen.append(track)
            if len(chosen) == most:
                break
        return chosen

    def wrong_way(self, track: Followed) -> Pasted:
        """It drives its own way backwards, in the clip's last seconds, from where it is large enough to see."""
        path = [one for one in track.path if _size(one.box) >= _SMALLEST]
        first, last = path[0].time, path[-1].time
        onset = max(0.0, self._times[-1] - (last - first))
        frames = [
            self._with(frame, track, last - (frame.time - onset)) if frame.time >= onset else frame
            for frame in self.frames
        ]
        return Pasted(frames, onset, [one.box for one in path])

    def stopped(self, track: Followed) -> Pasted:
        """It brakes, and stands halfway along. The clip is played again as often as that takes."""
        first, rest = track.path[0].time, _middle(track)
        braking = min(_BRAKES_FOR, 2 * (rest - first))
        # It sets out half a clip away from its real self.
        start = 0.5 if first > self._times[-1] / 4 else self._times[-1] / 2
        onset = start + rest - first + braking / 2

        def source(time: float) -> float:
            left = max(0.0, onset - time)
            return rest - (left - braking / 2 if left > braking else left**2 / (2 * braking))

        frames = [
            self._with(frame, track, source(frame.time)) if frame.time >= start else frame
            for frame in self._looped(onset + _STANDS_FOR)
        ]
        return Pasted(frames, onset, [track.at(rest).box])

    def _looped(self, seconds: float) -> Iterator[Frame]:
        gap = float(np.median(np.diff(self._times)))
        for number in range(round(seconds / gap)):
            yield Frame(round(number * gap, 3), self.frames[number % len(self.frames)].image)

    def _row(self, time: float) -> int:
        return int(np.abs(self._times - time).argmin())

    def _image(self, time: float) -> Image:
        return self.frames[self._row(time)].image

    def _with(self, frame: Frame, track: Followed, time: float) -> Frame:
        time, times = self._times[self._row(time)], [one.time for one in track.path]
        edges = np.array([(one.box.left, one.box.top, one.box.right, one.box.bottom) for one in track.path])
        box = _grown(Box(*(float(np.interp(time, times, edge)) for edge in edges.T)), _MARGIN)
        vehicle, image = cropped(self._image(time), box), frame.image.copy()
        cover, place = _outline(vehicle, cropped(self._road, box))[..., None], cropped(image, box)
        place[:] = cover * vehicle + (1 - cover) * place
        return Frame(frame.time, image)


def _outline(vehicle: Image, road: Image) -> NDArray:
    different = cv2.medianBlur((cv2.absdiff(vehicle, road).max(-1) > _DIFFERENT).astype(np.uint8), 3)
    shapes, _ = cv2.findContours(different, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cover = np.zeros(different.shape, np.float32)
    if shapes:
        cv2.fillConvexPoly(cover, cv2.convexHull(max(shapes, key=cv2.contourArea)), (1,))
    return cv2.blur(cover, (3, 3))


def _is_plain(track: Followed) -> bool:
    seconds = track.path[-1].time - track.path[0].time
    size = _size(track.at(_middle(track)).box)
    return seconds >= _SHORTEST and _travel(track) >= _LEAST_TRAVEL and _SMALLEST <= size <= _LARGEST


def _middle(track: Followed) -> float:
    """When it is halfway between its ends in the picture."""
    first, last = track.path[0].box, track.path[-1].box
    x, y = (first.x + last.x) / 2, (first.y + last.y) / 2
    return min(track.path[1:], key=lambda one: np.hypot(one.box.x - x, one.box.y - y), default=track.path[0]).time


def _travel(track: Followed) -> float:
    return float(np.hypot(track.box.x - track.path[0].box.x, track.box.y - track.path[0].box.y))


def _size(box: Box) -> float:
    return float(box.area**0.5)


def _grown(box: Box, share: float) -> Box:
    across, down = share * box.width, share * box.height
    return Box(max(0, box.left - across), max(0, box.top - down), min(1, box.right + across), min(1, box.bottom + down))
