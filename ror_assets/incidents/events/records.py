"""An accident or a hazard in a recording, as the models found it."""

from dataclasses import dataclass
from typing import Literal

from ror_assets.perception.records import Camera, CollisionType, Course, Cue, Party


@dataclass(frozen=True)
class Event:
    video_id: str
    video_digest: str
    """An event belongs to the video's content, whatever the file is called."""
    kind: Literal["accident", "hazard"]
    label: str
    severity: str
    """With `label`, in the challenge's words, unless the user gave labels of their own. People read `situation`."""
    confidence: float
    start: float
    contact: float
    """The contact of an accident, or the closest moment of a hazard."""
    end: float
    x: float | None
    y: float | None
    """With `x`, the place as fractions of the frame. The paper's method gives none."""
    camera: Camera
    ego: bool
    parties: tuple[Party, ...]
    text: str
    cues: tuple[Cue, ...] = ()
    """What an accident's confidence was computed from."""
    before: str = ""
    """The scene just before it."""
    situation: str = ""
    """The plain name of what happened: see `words`."""
    collision_type: CollisionType | None = None
    light: Literal["day", "night"] | None = None
    blocked: bool | None = None
    courses: tuple[Course, ...] = ()
    """One for each party, or none."""
    stream: int = 0
    """Which of the file's video streams shows it."""
    view: str = ""
    """Which of a fixed camera's views shows it."""
