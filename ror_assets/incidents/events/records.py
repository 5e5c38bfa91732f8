"""An accident or a hazard in a recording, as the models found it."""

from dataclasses import dataclass
from typing import Literal

from ror_assets.perception.records import Camera, Cue, Party


@dataclass(frozen=True)
class Event:
    video_id: str
    video_digest: str
    """An event belongs to the video's content, whatever the file is called."""
    kind: Literal["accident", "hazard"]
    label: str
    severity: str
    """With `label`, as `vocabulary` spells it, unless the user gave labels of their own."""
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
