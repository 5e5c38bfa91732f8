"""What a live camera gives, whether it is a stream or a recorder's folder."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

from ror_assets.incidents.log.watching import Bookmark
from ror_assets.perception.records import Frame
from ror_assets.video.geometry import Display, Geometry, fit

BREAK_SECONDS = 10.0
"""How far a feed's clock leaps where the video does not go on, so that nothing is followed across it."""
_LONGEST_SIDE = 960


@dataclass(frozen=True)
class Origin:
    """When a frame was filmed, how that is known, and which file of a recorder's folder shows it."""

    stated_at: datetime
    time_source: str
    file: Path | None = None
    second: float = 0
    """Of that file."""
    marks: tuple[str, ...] = ()
    """Know the file's content there, under whatever name."""


class Feed(Protocol):
    def frames(self, wants: Callable[[float], bool]) -> Iterator[Frame | None]:
        """The wanted frames on a rising clock, until watching stops. None says that the video does not go on."""

    def is_settled(self, time: float) -> bool:
        """Whether an earlier `ror watch` has logged every event up to this time."""

    def origin(self, time: float) -> Origin:
        """Of a recent frame."""

    def cut(self, start: float, end: float, path: Path) -> float:
        """Write what there is of these recent seconds as a video that browsers play. Gives its first frame's time."""

    def take_bookmarks(self) -> dict[str, Bookmark | None]:
        """Those that have moved since the last call."""


def display_for(geometry: Geometry) -> Display:
    return Display(geometry, *fit(geometry.width, geometry.height, _LONGEST_SIDE))
