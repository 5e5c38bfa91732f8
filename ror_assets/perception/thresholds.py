"""The thresholds of the stream itself. Each rule, and each part of the scene, has a frozen record of its own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Watching:
    """Times are seconds."""

    first_seconds: float = 4.0
    """For which a shot is held back, while the kind of camera is settled."""
    check_every: float = 0.95
    glimpse_every: float = 30.0
    in_a_car: float = 0.9
    """The chance from which a camera is a dashcam beyond doubt."""
    likely: float = 0.5
    longest_gap: float = 2.0
    """Between the frames of one shot."""
    layout_seconds: float = 2.0
    """For which a stream is held back, while its bars and its grid are found."""
    longest_side: int = 960
    """Pixels. A part is scaled down to this, which bounds the buffer."""
    same_seconds: float = 2.0
    same_place: float = 0.1
    """Overlapping windows of a very wide frame see one event so near to each other."""


WATCHING = Watching()
