"""What the log holds. Times are seconds from a recording's first frame, unless they are dates.

An event lies under the file that shows its contact. Its start or end may lie in the file before or after that.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, Self, cast

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, StringConstraints, model_validator

from ror_assets.incidents.events import words
from ror_assets.incidents.records import CandidateReport, FrameCaption, IncidentReport, Onset
from ror_assets.incidents.vocabulary import LABELS
from ror_assets.perception.records import Camera, CollisionType, Condition, Course, Cue, Party
from ror_assets.video.records import Video

Status = Literal["new", "confirmed", "dismissed", "signed off"]
Action = Literal[
    "added", "corrected", "annotated", "confirmed", "dismissed", "signed off", "reopened", "undid", "handed over"
]
Light = Literal["day", "night"]
Fraction = Annotated[float, Field(ge=0, le=1)]
Words = Annotated[str, StringConstraints(strip_whitespace=True)]


class _Checked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Region(_Checked):
    """A rectangle to blur in the hand-over pack, in fractions of the frame."""

    left: Fraction
    top: Fraction
    right: Fraction
    bottom: Fraction
    start: float | None = None
    end: float | None = None
    """With `start`, when it is blurred. None sets no limit."""

    @model_validator(mode="after")
    def _covers_something(self) -> Self:
        if self.left >= self.right or self.top >= self.bottom:
            raise ValueError("a region's left must be less than its right, and its top less than its bottom")
        if self.start is not None and self.end is not None and self.start > self.end:
            raise ValueError("a region cannot end before it starts")
        return self


class Details(_Checked):
    """All that a person may correct."""

    kind: Literal["accident", "hazard"]
    label: Words
    severity: Words
    """With `label`, for the challenge's file. People read `title`."""
    situation: Words = ""
    collision_type: CollisionType | None = None
    light: Light | None = None
    start: float
    contact: float
    end: float
    x: float | None = None
    y: float | None = None
    camera: Camera = "fixed"
    ego: bool = False
    parties: tuple[Party, ...] = ()
    text: Words = ""
    before: Words = ""
    """The scene before the event."""
    camera_id: Words = ""
    occurred_at: datetime | None = None
    """The contact, on the camera's clock. It has no zone only if that clock's zone is not known."""
    note: Words = ""
    regions: tuple[Region, ...] = ()
    stream: NonNegativeInt = 0
    """Which of the file's video streams shows it."""

    @property
    def title(self) -> str:
        """The user's own label, or else the situation in plain words."""
        if self.label in LABELS:
            return words.heading(self.situation or words.situation_of(self.label, self.kind, self.ego))
        return self.label[:1].upper() + self.label[1:]


@dataclass(frozen=True)
class Entry:
    """An event in the log. It follows the models until a person first changes it, and never afterwards."""

    event_id: str
    video_id: str
    video_digest: str
    details: Details
    confidence: float
    logged_at: datetime
    status: Status = "new"
    revision: int = 1
    """Rises with every change. An edit names the revision that it was made on."""
    said: Details | None = None
    """What the models said when a person first changed the entry. None if a person added it."""
    latest: Details | None = None
    """What the models say now. None if they do not find the event."""
    cues: tuple[Cue, ...] = ()
    listed: bool = True
    """An entry that is no longer found keeps its id out of sight, in case it is found again."""
    changed_by: str | None = None
    changed_at: datetime | None = None
    courses: tuple[Course, ...] = ()
    """The path of each party of `said`."""
    evidence_deleted: bool = False
    """Retention has deleted its pictures, and none may be made again."""
    view: str = ""
    """Which of a fixed camera's views the models last found it in."""

    @property
    def is_checked(self) -> bool:
        """Whether a person has changed it."""
        return self.changed_by is not None

    @property
    def corrected(self) -> list[str]:
        """The fields in which people differ from what the models said."""
        if self.said is None:
            return []
        return [name for name, value in self.details if value != getattr(self.said, name) and name not in ASIDES]

    @property
    def day(self) -> str:
        """On the camera's clock. Empty if its time is not known."""
        return self.details.occurred_at.date().isoformat() if self.details.occurred_at else ""


ASIDES = ("note", "regions")
"""Fields that add to an entry and correct nothing in it."""


@dataclass(frozen=True)
class Change:
    number: int
    at: datetime
    who: str
    action: Action
    before: dict[str, Any]
    after: dict[str, Any]
    """With `before`, the values that changed, as JSON."""
    undone: bool


@dataclass(frozen=True)
class Neighbour:
    """Another file of the same run."""

    digest: str
    start: float
    end: float
    """With `start`, what it shows, on the clock of the file that names it."""


@dataclass(frozen=True)
class Recording:
    video: Video
    relative_path: str
    """From the project folder, for when the project and its clips have moved together."""
    camera_id: str
    started_at: datetime | None
    time_source: str | None
    """Where `started_at` was read: `file name`, `file metadata`, `burned-in clock` or `live stream`."""
    result: IncidentReport
    """The models' report on the whole clip."""
    listed: bool = True
    """False once the clip has been taken out of the project."""
    clock_was_read: bool = False
    day_first: bool | None = None
    """The setting that the clock was read with."""
    risk: float | None = None
    """The highest that the models gave any moment, also below the threshold."""
    plays_in_browsers: bool = False
    stated_at: datetime | None = None
    """`started_at` as it was read, before it was put on the camera's clock."""
    zone: str | None = None
    lights: tuple[Condition, ...] = ()
    neighbours: tuple[Neighbour, ...] = ()
    """Those near enough to show part of one of its events, in order of time."""
    live: bool = False
    """It is the clip of one event that `ror watch` found."""
    marks: tuple[str, ...] = ()
    """If so, those of the file in a recorder's folder that shows the contact. See `marks_at`."""

    def light_at(self, seconds: float) -> Light | None:
        light = words.setting(self.lights, min(max(seconds, 0), self.video.duration)).get("light")
        return cast(Light | None, light)


@dataclass(frozen=True)
class Workings:
    """How the paper's method reached a clip's report."""

    candidates: tuple[CandidateReport, ...] = ()
    onset: Onset | None = None
    captions: tuple[FrameCaption, ...] = ()
    second_look: bool = False
    """Whether the report models were asked about a clip that the onset stage had cleared."""
