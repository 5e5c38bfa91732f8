"""Follows small textured points from frame to frame, in one pass and in constant memory.

Everything that perception knows about movement comes from these points: the camera's, and the road users'.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ror_assets.video.frames import stream_images
from ror_assets.video.records import Video
from ror_assets.video.timeline import timeline_of

Grey = NDArray[np.uint8]
Places = NDArray[np.float32]
"""Rows of x and y, in pixels of the scaled frame."""

SIDE = 277
"""Frames are scaled to the area of a square of this side, which is that of 320x240."""
_SHORTEST_STEP = 0.06
_LONGEST_STEP = 0.35
_CHANGED = 12
"""Grey levels by which a pixel must differ to count as changed. Compression noise stays below it."""
_FEWEST_CHANGED = 12
_SCENERY, _MOVERS = 120, 330
_RESTS_FOR = 2.5
_PATCH = np.mgrid[-3:4, -3:4].reshape(2, -1)
_FLOW = {"winSize": (9, 9), "maxLevel": 3, "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.03)}


@dataclass(frozen=True)
class Step:
    """The points of one frame."""

    time: float
    ids: NDArray[np.int64]
    """Rising. A point keeps its id for as long as it is followed."""
    places: Places
    scenery: NDArray[np.bool_]
    """Spread over the whole frame, to measure the camera by. The others began where something moved."""
    patches: Grey
    """The pixels around each point, which tell whether it is still on the same thing."""
    image: Grey
    cut: bool
    """Another shot starts here, so nothing was followed into this frame."""

    def shared(self, other: "Step") -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The rows, here and there, of the points that both have."""
        _, here, there = np.intersect1d(self.ids, other.ids, assume_unique=True, return_indices=True)
        return here, there


def scaled_size(video: Video) -> tuple[int, int]:
    scale = SIDE / (video.width * video.height) ** 0.5
    return max(16, round(video.width * scale / 4) * 4), max(16, round(video.height * scale / 4) * 4)


def grey_frames(video: Video, start: float = 0, end: float = np.inf) -> Iterator[tuple[float, Grey]]:
    """At most about 15 a second, whatever the video's rate."""
    times = timeline_of(video).times
    kept = [min(int(np.searchsorted(times, start)), len(times) - 1)]
    for index in range(kept[0], np.searchsorted(times, end, "right")):
        if times[index] - times[kept[-1]] >= _SHORTEST_STEP:
            kept.append(index)
    for index, image in zip(kept, stream_images(video, kept, *scaled_size(video)), strict=True):
        yield float(times[index]), np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def follow(frames: Iterable[tuple[float, Grey]]) -> Iterator[Step]:
    last: Step | None = None
    moved_at, speeds = np.empty(0), np.empty((0, 2), np.float32)
    next_id, seeded_at = 0, -np.inf
    for time, image in frames:
        changed = cv2.absdiff(image, image if last is None else last.image) > _CHANGED
        # Slow cameras are often saved at a higher rate. Their repeated frames would read as stops and starts.
        if last and time - last.time < _LONGEST_STEP and changed.sum() < _FEWEST_CHANGED:
            continue
        ids, places, scenery, cut = np.empty(0, np.int64), np.empty((0, 2), np.float32), np.empty(0, bool), False
        if last and len(last.ids):
            gap = time - last.time
            places, kept = _carried(last, image, speeds * gap)
            cut = bool(kept[last.scenery].sum() < 0.1 * last.scenery.sum()) and _unlike(last.image, image)
            speeds = (places - last.places) / gap
            moved_at = np.where(np.hypot(*speeds.T) > 3, time, moved_at)
            kept &= (last.scenery | (time - moved_at < _RESTS_FOR)) & (not cut)
            ids, places, scenery = last.ids[kept], places[kept], last.scenery[kept]
            moved_at, speeds = moved_at[kept], speeds[kept]
        if cut or time - seeded_at >= 2 * _SHORTEST_STEP:
            new, is_scenery = _seeds(image, changed & (not cut), places, scenery)
            ids = np.concatenate([ids, next_id + np.arange(len(new))])
            places, scenery = np.concatenate([places, new]), np.concatenate([scenery, is_scenery])
            # A new point that never moves was seeded on the road that a vehicle had just left.
            moved_at = np.concatenate([moved_at, np.full(len(new), time - _RESTS_FOR + 0.3)])
            speeds = np.concatenate([speeds, np.zeros_like(new)])
            next_id, seeded_at = next_id + len(new), time
        last = Step(time, ids, places, scenery, patches_at(image, places), image, cut)
        yield last


def patches_at(image: Grey, places: Places) -> Grey:
    x, y = places.round().astype(int).T[:, :, None]
    return image[(y + _PATCH[0]).clip(0, image.shape[0] - 1), (x + _PATCH[1]).clip(0, image.shape[1] - 1)]


def likeness(first: NDArray, second: NDArray) -> NDArray[np.float32]:
    """The correlation of each pair of rows, which a change of brightness leaves alone. Flat rows are like nothing."""
    a, b = (rows - rows.mean(-1, keepdims=True, dtype=np.float32) for rows in (first, second))
    return (a * b).mean(-1) / np.sqrt(((a * a).mean(-1) + 4) * ((b * b).mean(-1) + 4))


def _carried(last: Step, image: Grey, expected: Places) -> tuple[Places, NDArray[np.bool_]]:
    """Where each point went, and whether following it back led to where it came from."""

    def flow(source: Grey, target: Grey, places: Places, guess: Places) -> tuple[Places, NDArray[np.bool_]]:
        found, status, _ = cv2.calcOpticalFlowPyrLK(  # type: ignore[call-overload]
            source, target, places, guess.astype(np.float32), flags=cv2.OPTFLOW_USE_INITIAL_FLOW, **_FLOW
        )
        return found, status.ravel() > 0

    there, went = flow(last.image, image, last.places, last.places + expected)
    back, came = flow(image, last.image, there, there - expected)
    allowed = 0.7 + 0.1 * np.hypot(*(there - last.places).T)
    inside = ((there >= 1) & (there <= np.array(image.shape[::-1]) - 2)).all(1)
    same = likeness(last.patches, patches_at(image, there)) > 0.4
    return there, went & came & inside & same & (np.hypot(*(back - last.places).T) < allowed)


def _unlike(first: Grey, second: Grey) -> bool:
    """A jolt or a wiper loses the points too, but leaves the picture's coarse layout."""
    coarse = [cv2.resize(image, (16, 12), interpolation=cv2.INTER_AREA).ravel() for image in (first, second)]
    return bool(likeness(*coarse) < 0.7)


def _seeds(
    image: Grey, changed: NDArray[np.bool_], places: Places, scenery: NDArray[np.bool_]
) -> tuple[Places, NDArray[np.bool_]]:
    """The strongest corner of each free cell: small cells where something moves, and large ones for the scenery."""
    strength = cv2.cornerMinEigenVal(image, 3)
    movers = _best_of_free_cells(strength * changed, 5, places[~scenery], _MOVERS - int((~scenery).sum()))
    still = _best_of_free_cells(strength, 24, places[scenery], _SCENERY - int(scenery.sum()))
    return np.concatenate([movers, still]), np.arange(len(movers) + len(still)) >= len(movers)


def _best_of_free_cells(strength: NDArray, cell: int, taken: Places, most: int) -> Places:
    rows, columns = max(1, strength.shape[0] // cell), max(1, strength.shape[1] // cell)
    cell = min(cell, *strength.shape)
    blocks = strength[: rows * cell, : columns * cell].reshape(rows, cell, columns, cell).swapaxes(1, 2)
    cells = blocks.reshape(rows, columns, -1)
    best = cells.max(-1)
    x, y = (taken // cell).astype(int).T
    best[y.clip(0, rows - 1), x.clip(0, columns - 1)] = 0
    order = np.argsort(-best, axis=None)[: max(0, most)]
    row, column = np.unravel_index(order[best.ravel()[order] > 3e-4], best.shape)
    down, across = np.divmod(cells[row, column].argmax(-1), cell)
    return np.stack([column * cell + across, row * cell + down], 1).astype(np.float32)
