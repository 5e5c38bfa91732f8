"""Whether a camera is fixed or in a car. A dashcam may park and a pole may shake, so view and motion both count."""

from dataclasses import dataclass

from scipy.special import expit

from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.pictures import Vectors
from ror_assets.perception.records import Camera
from ror_assets.perception.scene.ride import Move
from ror_assets.project.settings.perception import CameraSetting

_FROM_A_CAR = (
    "a photo taken from inside a car, through the windscreen.",
    "dashcam footage of the road ahead.",
    "a street-level view from the driver's seat.",
    "the bonnet of a car and the road ahead.",
    "a driver's view of the street.",
)
_FROM_ABOVE = (
    "cctv footage from a camera high above the road.",
    "a surveillance camera looking down on a street.",
    "a high-angle view of a road.",
    "an aerial view of traffic.",
    "a traffic camera on a pole.",
    "a view from a bridge over a road.",
)


@dataclass(frozen=True)
class Kind:
    parting: float = 5
    """Pixels a second by which the scenery parts to both sides while driving."""
    still: float = 0.3
    """Large vehicles that come towards a fixed camera part too, but more than this share of its scenery stays."""
    seconds_of_travel: float = 0.8
    travel_weight: float = 4.5
    """So many seconds of travel count for as much as this lead in likeness."""
    first_seconds: float = 4
    driving_off: float = 2.0
    leak: float = 0.3
    """After a shot's first seconds, travel must last longer, and each second without it takes this much back."""
    doubt: float = 3.7
    """The lead that a dashcam must have."""
    trust: float = 1.5
    forgetting: float = 600
    """Seconds. Chance partings must not add up over a day."""
    same_view: float = 0.8
    new_view_weight: float = 0.3


KIND = Kind()


class KindOfCamera:
    def __init__(self, given: CameraSetting) -> None:
        self._given = given
        self._travelled = self._travelled_before = self._lead = self._age = self._run = 0.0
        self._time: float | None = None
        self._view: Vectors | None = None
        self._is_after_cut = False

    @property
    def camera(self) -> Camera:
        return "moving" if self.chance("moving") > self.chance("fixed") else "fixed"

    def chance(self, camera: Camera) -> float:
        if self._given != "auto":
            return float(camera == self._given)
        travel = min(1, (self._travelled + self._travelled_before) / KIND.seconds_of_travel)
        moving = float(expit(KIND.trust * (self._lead + KIND.travel_weight * travel - KIND.doubt)))
        return moving if camera == "moving" else 1 - moving

    def add(self, move: Move) -> None:
        gap, self._time = 0 if self._time is None else move.time - self._time, move.time
        self._age += gap
        travels = move.parted > KIND.parting * gap and move.still < KIND.still
        kept = max(0, 1 - gap / KIND.forgetting)
        self._travelled_before *= kept
        self._travelled *= kept
        self._run = min(max(0, self._run + (gap if travels else -KIND.leak * gap)), KIND.driving_off)
        if travels and (self._age <= KIND.first_seconds or self._run >= KIND.driving_off):
            self._travelled += gap

    def cut(self) -> None:
        """What follows may be another camera's, which its view will show."""
        self._travelled, self._travelled_before = 0, self._travelled + self._travelled_before
        self._age, self._is_after_cut = 0, True

    def see(self, view: Vectors, eyes: Eyes) -> None:
        lead = float(eyes.likeness(view, _FROM_A_CAR).mean() - eyes.likeness(view, _FROM_ABOVE).mean())
        if self._view is None or (self._is_after_cut and self._view @ view < KIND.same_view):
            self._lead, self._travelled_before = lead, 0
        self._lead += KIND.new_view_weight * (lead - self._lead)
        self._view, self._is_after_cut = view, False
