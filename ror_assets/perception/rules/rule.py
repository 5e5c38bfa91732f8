"""What a rule is. A module of this package that sets `RULE` is one, and nothing else lists it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, Protocol

from ror_assets.perception.records import Camera, Occurrence

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene

LEAST_CONFIDENCE = 0.1
"""What is less sure is no occurrence, so no threshold can be lower."""


@dataclass(frozen=True)
class Situation:
    """One kind of event, and its words."""

    name: str
    kind: Literal["accident", "hazard"]
    heading: str
    sentence: str
    """Without a capital or a full stop. It may hold `{who}`, the parties; `{coming}`, the same with the side that each
    came from; `{side}`, that side alone; `{first}` and `{second}`; and `{where}`, the place in the picture.
    """
    label: str
    """The nearest of the 2COOOL challenge's labels, for its file."""
    rank: int
    """Higher is graver. Harm to people is from 90, other accidents from 50, and hazards are below."""
    unnamed: str = "a vehicle"
    """`{who}`, where no party is known."""
    several: str | None = None
    """The sentence for several at once, if those make one event."""


class Rule(Protocol):
    """One is made for each shot, with no arguments."""

    situations: ClassVar[tuple[Situation, ...]]
    cameras: ClassVar[tuple[Camera, ...]]
    thresholds: ClassVar[object]
    """A frozen record. It is part of the store's key."""

    def check(self, scene: "Scene") -> Iterable[Occurrence]:
        """Called once for each second of video, and a last time with `scene.ending`. Gives each occurrence once."""
        ...
