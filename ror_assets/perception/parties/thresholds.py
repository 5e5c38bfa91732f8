"""Times are seconds from the contact, and paces are a road user's own sizes a second."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pass


@dataclass(frozen=True)
class Thresholds:
    looks: tuple[float, ...] = (-0.25, -0.6)
    late_looks: tuple[float, ...] = (0.4,)
    """For one that is not yet in the picture before."""
    still_there: float = 1.4
    walked: float = 0.25
    unmoved: float = 0.8
    """A person, or a vehicle that stood, who then overlaps their earlier box by so much was not hit."""
    size: int = 384
    zoom: float = 1.7
    least_crop: float = 0.5
    followed: tuple[float, float] = (-2.0, 4.0)
    before: tuple[float, float] = (-0.65, -0.15)
    earlier: tuple[float, float] = (-1.9, -1.2)
    after: tuple[float, float] = (0.1, 0.7)
    touches: tuple[float, ...] = (-0.2, 0.0, 0.2)
    first_touches: tuple[float, ...] = (-0.3, -0.15)
    inside: float = 0.75
    at_the_spot: float = 0.6
    touching: float = 0.2
    clear: float = 0.6
    """Gaps, in a road user's own sizes."""
    own_reach: float = 1.5
    quiet_reach: float = 3.0
    quiet: float = 0.04
    """Around one that crashes alone, less than this share of so many times its box stirs, but for its own place."""
    twins: float = 0.5
    moving: float = 0.3
    creeping: float = 0.18
    riding: float = 4
    closing: float = 0.4
    together: float = 0.35
    """Two whose velocities differ by less than this share only follow each other, or are one."""
    shoved: float = 0.25
    knocked: float = 0.3
    """The share of its speed by which a party's velocity changes."""
    foreshortening: float = 1.8
    """A camera on a pole sees distances down the picture shortened about so much."""
    alike: float = 15
    across: tuple[float, float] = (30, 140)
    opposed: float = 150
    straight: float = 12
    turning: float = 35
    """Degrees."""
    in_line: float = 0.8
    abreast: float = 0.4
    """Cosines, between their course and the line from one to the other."""
    least_aftermath: float = 2.5
    standing_share: float = 0.25
    passes: float = 3
    """So many road users have driven where a wreck blocks the way."""


PARTIES = Thresholds()


def around(at: float, times: Sequence[float]) -> tuple[float, ...]:
    return tuple(at + time for time in times)
