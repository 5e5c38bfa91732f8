"""What perception measures. Times are seconds from the first frame; places are fractions of the frame."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

FEWEST_FRAMES = 2
"""A second. Further apart, nothing can be followed from one frame to the next."""

Camera = Literal["fixed", "moving"]
Kind = Literal["car", "lorry", "bus", "motorcycle", "cyclist", "pedestrian", "animal"]
PartyKind = Literal[Kind, "vehicle"]
"""`vehicle` is one whose sort is not sure."""
CollisionType = Literal["side", "rear-end", "head-on", "sideswipe", "single"]
Topic = Literal[
    "camera",
    "light",
    "weather",
    "place",
    "marking",
    "ego",
    "road user",
    "crossing",
    "hazard",
    "collision",
    "impact",
    "approach",
    "aftermath",
    "told",
]


@dataclass(frozen=True)
class Frame:
    time: float
    image: NDArray[np.uint8]
    """RGB, shaped (height, width, 3)."""


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    def shared_area(self, other: "Box") -> float:
        width = min(self.right, other.right) - max(self.left, other.left)
        return max(0.0, width) * max(0.0, min(self.bottom, other.bottom) - max(self.top, other.top))


@dataclass(frozen=True)
class Detection:
    kind: Kind
    score: float
    box: Box


@dataclass(frozen=True)
class Party:
    """A road user that takes part in something. What is not sure of it is None."""

    kind: PartyKind
    colour: str | None = None
    origin: str | None = None
    """The side of the picture that it came from."""
    manoeuvre: Literal["straight", "turning", "stopped"] | None = None
    """What it was doing just before."""
    after: Literal["rests", "drives on"] | None = None


@dataclass(frozen=True)
class Waypoint:
    """The centre and the size of a road user at a time."""

    time: float
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Course:
    points: tuple[Waypoint, ...]


@dataclass(frozen=True)
class Cue:
    name: str
    value: float


@dataclass(frozen=True)
class Spot:
    x: float
    y: float


@dataclass(frozen=True)
class Impact:
    """A sudden change in something's course, as motion alone shows it."""

    time: float
    spot: Spot
    meeting: Spot
    """Where the courses of what moved near the spot were about to meet."""
    path: tuple[Spot, ...]
    """Where the thing went next, in steps of 0.3 s."""
    side: float
    """Of a square that holds it and some road, as a share of the side of a square as large as the frame."""
    cues: tuple[Cue, ...]


@dataclass(frozen=True)
class Jolt:
    """A sudden sideways movement of the camera."""

    time: float
    force: float


@dataclass(frozen=True)
class Manoeuvre:
    """Something that the camera does for a while, such as `slows` or `turns left`."""

    name: str
    start: float
    end: float


@dataclass(frozen=True)
class Sighting:
    time: float
    box: Box
    heading: float
    """How far the camera's turning has slid the picture to the right, in widths of the frame."""
    detected: bool
    """False where the box was carried on by the points inside it."""


@dataclass(frozen=True)
class Track:
    kind: Kind
    score: float
    path: tuple[Sighting, ...]
    colour: str | None = None

    def at(self, time: float) -> Sighting:
        return min(self.path, key=lambda sighting: abs(sighting.time - time))

    @property
    def detections(self) -> list[Sighting]:
        return [sighting for sighting in self.path if sighting.detected]


@dataclass(frozen=True)
class Moment:
    """A time and place at which motion suggested a collision, and how likely a closer look made it."""

    video_id: str
    time: float
    x: float
    y: float
    camera: Camera
    cues: tuple[Cue, ...]
    """What `risk` was computed from, so that the score can be fitted again without the video."""
    risk: float


@dataclass(frozen=True)
class Condition:
    """A state of the whole scene, such as the weather."""

    topic: Topic
    value: str
    start: float
    end: float
    confidence: float


@dataclass(frozen=True)
class Occurrence:
    """Something that happened, however unlikely it is. Facts and events are both made from these."""

    situation: str
    """The name of one of the rules' situations."""
    start: float
    at: float
    """The contact, or the closest moment."""
    end: float
    spot: Spot
    confidence: float
    parties: tuple[Party, ...] = ()
    ego: bool = False
    """The camera car takes part."""
    cues: tuple[Cue, ...] = ()
    collision_type: CollisionType | None = None
    blocked: bool | None = None
    """Whether a party is left standing where traffic flows."""
    courses: tuple[Course, ...] = ()
    """One for each party, or none."""
    camera: Camera = "fixed"
    conditions: tuple[Condition, ...] = ()
    """The light, the weather and the place at the time, and what a dashcam's car was doing."""
    stream: int = 0
    """Which of the file's video streams shows it."""
    view: str = ""
    """The name, in a fixed camera's memory, of the view that shows it."""

    def shifted(self, seconds: float) -> "Occurrence":
        """The same, on a clock that is so far ahead."""

        def on(time: float) -> float:
            return round(time + seconds, 3)

        return replace(
            self,
            start=on(self.start),
            at=on(self.at),
            end=on(self.end),
            courses=tuple(
                Course(tuple(replace(point, time=on(point.time)) for point in one.points)) for one in self.courses
            ),
            conditions=tuple(replace(one, start=on(one.start), end=on(one.end)) for one in self.conditions),
        )


@dataclass(frozen=True)
class Seen:
    """All that was measured in one video."""

    video_id: str
    duration: float
    camera: Camera
    cuts: tuple[float, ...]
    conditions: tuple[Condition, ...]
    manoeuvres: tuple[Manoeuvre, ...]
    """Empty for a fixed camera."""
    tracks: tuple[Track, ...]
    """On a fixed camera, only those around an occurrence."""
    moments: tuple[Moment, ...]
    occurrences: tuple[Occurrence, ...]
    too_few_frames: bool = False
    blank: bool = False
    """With too few frames, or nothing at all in them, finding no collision says nothing."""


@dataclass(frozen=True)
class CrashRisk:
    video_id: str
    risk: float


@dataclass(frozen=True)
class Fact:
    """One thing that was measured in a video: what, when, where and how sure."""

    video_id: str
    topic: Topic
    value: str
    """From a short closed list for each topic, such as `night`, `stops` or `from the left`. `none` denies the topic."""
    start: float
    end: float
    confidence: float
    text: str
    """The sentence that is made from the other fields."""
    at: float | None = None
    """The instant that matters between `start` and `end`, such as a collision's contact."""
    x: float | None = None
    y: float | None = None
    parties: tuple[Party, ...] = ()
    source: str = "perception"
    situation: str | None = None
    """Of an event, as in its report."""
    collision_type: CollisionType | None = None
    blocked: bool | None = None
    all_parties: bool = False
    """Nobody but `parties`, and the camera car where the value is `ego`, took part."""
    courses: tuple[Course, ...] = ()
    """Of an event: where each party was, or none."""
