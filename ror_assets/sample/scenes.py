"""What happens in a sample clip. The pictures and the answers are both made from this, so they agree."""

import random
from dataclasses import dataclass
from typing import Literal

Kind = Literal["collision", "near_miss", "quiet"]

WIDTH, HEIGHT, RATE = 512, 384, 10
LANE = 46
STOP_LINE = LANE + 26
"""Pixels from the junction's centre."""
SKID_SECONDS, BRAKE_SECONDS, SLOW_SECONDS = 0.8, 0.8, 1.2

COLOURS = {
    "red": (214, 40, 40),
    "blue": (36, 96, 224),
    "yellow": (246, 208, 36),
    "green": (30, 170, 76),
    "white": (244, 244, 244),
    "purple": (150, 64, 200),
}
BODIES = {"car": (60, 30), "van": (70, 32), "bus": (96, 34)}
"""Length and width, in pixels."""

_KINDS: tuple[Kind, ...] = ("collision", "near_miss", "quiet")
_MAIN_SPEED, _SIDE_SPEED = 100, 70
_NAME_STARTS = ("Ash", "Bram", "Fal", "Hollin", "Kest", "Marl", "Nettle", "Orrin", "Tilly", "Wick")
_NAME_ENDS = ("brook", "combe", "croft", "dale", "mere", "ford", "hurst", "stow")
_ROAD_TYPES = ("Rd", "St", "Ave", "Way")


@dataclass(frozen=True)
class Vehicle:
    colour: str
    body: str
    direction: int
    """1 is rightwards or downwards, and -1 the other way."""

    def __str__(self) -> str:
        return f"{self.colour} {self.body}"

    @property
    def length(self) -> int:
        return BODIES[self.body][0]

    @property
    def width(self) -> int:
        return BODIES[self.body][1]


@dataclass(frozen=True)
class Pose:
    """A vehicle's centre in pixels from the junction's, and its heading in degrees clockwise from rightwards."""

    x: float
    y: float
    heading: float


@dataclass(frozen=True)
class Scene:
    kind: Kind
    main: Vehicle
    """Drives across the picture, and has the green light."""
    side: Vehicle
    """Drives up or down it, and has the red light."""
    moment: float
    """When the two touch, or when the one that brakes comes to rest."""
    duration: float
    night: bool
    place: str
    camera: int
    clock: int
    """Seconds since midnight."""
    scenery_seed: int

    @property
    def main_origin(self) -> str:
        return "left" if self.main.direction > 0 else "right"

    @property
    def side_origin(self) -> str:
        return "top" if self.side.direction > 0 else "bottom"

    @property
    def crossing(self) -> tuple[float, float]:
        """Where the two lanes meet. Traffic keeps to the right."""
        return -self.side.direction * LANE / 2, self.main.direction * LANE / 2

    @property
    def violation(self) -> float:
        """When the side road's vehicle passes its red light, if it does."""
        front = self.side_pose(self.moment).y * self.side.direction + self.side.length / 2
        return round(self.moment - (front + STOP_LINE) / _SIDE_SPEED, 1)

    def main_pose(self, time: float) -> Pose:
        since, pushed = time - self.moment, 0.0
        if self.kind == "collision":
            pushed = _eased(since, SKID_SECONDS)
            along = _MAIN_SPEED * min(since, 0) + 26 * pushed
        elif self.kind == "near_miss":
            along = _braking(since, _MAIN_SPEED, BRAKE_SECONDS) - (self.main.length + self.side.width) / 2 - 6
        else:
            along = _MAIN_SPEED * (since - 0.5)
        x, y = self.crossing
        spin = -24 * pushed * self.main.direction * self.side.direction
        heading = 0 if self.main.direction > 0 else 180
        return Pose(x + along * self.main.direction, y + 16 * pushed * self.side.direction, heading + spin)

    def side_pose(self, time: float) -> Pose:
        since, pushed = time - self.moment, 0.0
        x, y = self.crossing
        if self.kind == "collision":
            pushed = _eased(since, SKID_SECONDS)
            along = _SIDE_SPEED * min(since, 0) + 20 * pushed - (self.side.length + self.main.width) / 2
        elif self.kind == "near_miss":
            along = _SIDE_SPEED * since
        else:
            y, along = 0, _braking(since, _SIDE_SPEED, SLOW_SECONDS) - STOP_LINE - self.side.length / 2 - 4
        spin = -12 * pushed * self.main.direction * self.side.direction
        return Pose(
            x + 6 * pushed * self.main.direction, y + along * self.side.direction, 90 * self.side.direction + spin
        )


def _eased(since: float, seconds: float) -> float:
    """From 0 to 1, slowing evenly to rest."""
    return 1 - (1 - min(max(since / seconds, 0), 1)) ** 2


def _braking(since: float, speed: float, seconds: float) -> float:
    """The position, short of the place of rest, of a vehicle that brakes for `seconds` and stops at time 0."""
    return speed * min(since + seconds, 0) + (_eased(since + seconds, seconds) - 1) * speed * seconds / 2


def invent_scene(number: int, chance: random.Random) -> Scene:
    """The kind and the light follow the number, so that even a few scenes have each."""
    main, side = (
        Vehicle(colour, chance.choice(bodies), chance.choice((1, -1)))
        for colour, bodies in zip(chance.sample(list(COLOURS), 2), (list(BODIES), ["car", "van"]), strict=True)
    )
    roads = [
        f"{start}{chance.choice(_NAME_ENDS)} {chance.choice(_ROAD_TYPES)}" for start in chance.sample(_NAME_STARTS, 2)
    ]
    night = number % 4 == 1
    return Scene(
        _KINDS[number % len(_KINDS)],
        main,
        side,
        moment=chance.randint(20, 28) / 10,
        duration=chance.choice((4.0, 4.5, 5.0)),
        night=night,
        place=" / ".join(roads),
        camera=chance.randint(10, 99),
        clock=(22 if night else 10) * 3600 + chance.randrange(5400),
        scenery_seed=chance.getrandbits(32),
    )
