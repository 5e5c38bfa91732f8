"""What is normal before a fixed camera. It is kept for each view, as a camera may be turned, or share its folder."""

import base64
import json
import math
import zlib
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ror_assets.files import digest
from ror_assets.perception.records import Box
from ror_assets.perception.scene.points import Grey
from ror_assets.perception.scene.views import SAME_VIEW, SHAPE, Fingerprint, fingerprint, sameness

ROWS, COLUMNS, HEADINGS = 30, 40, 12
_MOST_VIEWS, _MOST_FINGERPRINTS = 32, 6
_WELL_KNOWN = 0.55
"""A frame that is less like its view is kept as another look of it, as at dusk."""
_MOST_PASSES = 200
"""Then a cell's passes are halved, so that a new layout of the road is soon learnt."""
_HALF_LIFE = 24 * 3600
"""Seconds watched, after which notes and stops count half."""
_NOTE_REACH = 0.05

Cells = tuple[slice, slice]


def cells_of(box: Box) -> Cells:
    """Those that it touches, and at least one."""
    top, left = min(max(int(box.top * ROWS), 0), ROWS - 1), min(max(int(box.left * COLUMNS), 0), COLUMNS - 1)
    return slice(top, max(top, int(box.bottom * ROWS)) + 1), slice(left, max(left, int(box.right * COLUMNS)) + 1)


def heading_of(velocity: tuple[float, float]) -> int:
    return round(math.atan2(velocity[1], velocity[0]) / math.tau * HEADINGS) % HEADINGS


def _grid(*depth: int) -> NDArray[np.float32]:
    return np.zeros((ROWS, COLUMNS, *depth), np.float32)


@dataclass(eq=False)
class ViewMemory:
    fingerprints: list[Fingerprint]
    seconds: float = 0
    """For which it has been watched."""
    passes: NDArray[np.float32] = field(default_factory=lambda: _grid(HEADINGS))
    """How many road users have passed each cell, at about each heading."""
    notes: dict[str, NDArray[np.float32]] = field(default_factory=dict)
    """By name, the count and the sum of the values noted in each cell."""

    @property
    def name(self) -> str:
        """It stays the same while the view is learnt."""
        return digest(_packed(self.fingerprints[0]))[:12]

    def flow(self, box: Box, velocity: tuple[float, float]) -> tuple[float, float, float]:
        """The most that have passed a cell of the box: this way, the opposite way, and across."""
        most, heading = self.passes[cells_of(box)].max((0, 1)).tolist(), heading_of(velocity)
        along, right, against, left = (most[(heading + turn * HEADINGS // 4) % HEADINGS] for turn in range(4))
        return along, against, max(left, right)

    def traffic(self, box: Box) -> float:
        """The most that have passed a cell of the box in any one direction."""
        return float(self.passes[cells_of(box)].max())

    def heading(self, box: Box) -> tuple[float, float]:
        """The way in which most have passed the box."""
        passes = self.passes[cells_of(box)].sum((0, 1))
        # Each pass counts for its neighbouring headings too.
        angle = math.tau * int((passes + np.roll(passes, 1) + np.roll(passes, -1)).argmax()) / HEADINGS
        return math.cos(angle), math.sin(angle)

    def note(self, name: str, x: float, y: float, value: float = 1, reach: float = _NOTE_REACH) -> None:
        """Something was seen around a place, such as a bend in a trail or a look of a wreck."""
        cells = cells_of(Box(x - reach, y - reach, x + reach, y + reach))
        self.notes.setdefault(name, _grid(2))[cells] += np.array((1, value), np.float32)

    def usual(self, name: str, x: float, y: float) -> tuple[float, float]:
        """How often this was noted at a place, and its mean value."""
        if name not in self.notes:
            return 0, 0
        count, total = self.notes[name][cells_of(Box(x, y, x, y))].ravel().tolist()
        return count, count and total / count

    def mean(self, name: str, box: Box) -> float:
        """Of the values that were noted in a box, or 0."""
        count, total = self.notes[name][cells_of(box)].sum((0, 1)).tolist() if name in self.notes else (0, 0)
        return count and total / count

    def age(self, seconds: float) -> None:
        if (self.seconds + seconds) // _HALF_LIFE > self.seconds // _HALF_LIFE:
            self.notes = {name: grid * np.float32(0.5) for name, grid in self.notes.items()}
        self.seconds = round(self.seconds + seconds, 3)
        full = self.passes.max(-1) > _MOST_PASSES
        self.passes[full] //= 2

    def sameness(self, frame: Fingerprint) -> float:
        return max(sameness(frame, known) for known in self.fingerprints)

    def looks_like(self, frame: Fingerprint) -> None:
        """It is known to be of this view."""
        if self.sameness(frame) < _WELL_KNOWN:
            self.fingerprints = [*self.fingerprints, frame]
            del self.fingerprints[1:-_MOST_FINGERPRINTS]

    def dumps(self) -> str:
        notes = {name: _packed(grid) for name, grid in sorted(self.notes.items())}
        return json.dumps([list(map(_packed, self.fingerprints)), self.seconds, _packed(self.passes), notes])

    @classmethod
    def loads(cls, text: str) -> "ViewMemory":
        fingerprints, seconds, passes, notes = json.loads(text)
        return cls(
            [_unpacked(one, np.zeros(SHAPE, np.uint8)) for one in fingerprints],
            seconds,
            _unpacked(passes, _grid(HEADINGS)),
            {name: _unpacked(grid, _grid(2)) for name, grid in notes.items()},
        )

    def digest(self) -> str:
        return digest(self.dumps())


@dataclass(eq=False)
class Memory:
    """Of one camera. An empty one serves a first clip."""

    views: list[ViewMemory] = field(default_factory=list)

    def find(self, image: Grey) -> ViewMemory | None:
        frame = fingerprint(image)
        best = max(self.views, key=lambda view: view.sameness(frame), default=None)
        return best if best and best.sameness(frame) >= SAME_VIEW else None

    def view(self, image: Grey) -> ViewMemory:
        """That of the frame, or a new one."""
        if found := self.find(image):
            return found
        self.put(new := ViewMemory([fingerprint(image)]))
        return new

    def put(self, view: ViewMemory) -> None:
        """Add a view, or replace an earlier state of it."""
        self.views = [one for one in self.views if not np.array_equal(one.fingerprints[0], view.fingerprints[0])]
        if len(self.views) >= _MOST_VIEWS:
            self.views.remove(min(self.views, key=lambda one: one.seconds))
        self.views.append(view)

    def dumps(self) -> str:
        return "\n".join(view.dumps() for view in self.views)

    @classmethod
    def loads(cls, text: str) -> "Memory":
        """Raises ValueError if the text is damaged."""
        return cls([ViewMemory.loads(line) for line in text.splitlines()])


def _packed(values: NDArray) -> str:
    return base64.b64encode(zlib.compress(values.tobytes())).decode()


def _unpacked(text: str, like: NDArray) -> NDArray:
    try:
        return np.frombuffer(zlib.decompress(base64.b64decode(text)), like.dtype).reshape(like.shape).copy()
    except zlib.error as error:
        raise ValueError(error) from error
