"""Someone walks or cycles where only vehicles go: on a motorway, or in a lane where nobody has been seen to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ror_assets.perception.networks.protocols import LIKELY
from ror_assets.perception.records import Box, Occurrence, Party, Spot
from ror_assets.perception.rules.rule import Situation
from ror_assets.perception.scene.followed import Followed, apart, course_of, size_of
from ror_assets.perception.scene.learning import SPEED, WALKER, last_speed, may_be_a_person
from ror_assets.perception.scene.naming import is_motorway, look_at

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene

PERSON = Situation(
    "person on the road",
    "hazard",
    "Person on the road",
    "{who} is on the road {where}, where only vehicles go",
    "pedestrian on the road",
    48,
    unnamed="a person",
)
_LOOKED = "looked for a person"


@dataclass(frozen=True)
class Thresholds:
    """Times are seconds."""

    upright_for: int = 3
    """Checks, which come once a second."""
    smallest: float = 0.05
    """Its share of the picture's height. A detector cannot name anyone smaller."""
    came: float = 1
    """Of its own sizes."""
    slower: float = 0.5
    """Its speed, as a share of the traffic's there. Detectors often take a motorcyclist for someone on foot."""
    verge: float = 1.5
    """Its own heights. So near a motorway's traffic, someone is on its hard shoulder."""
    motorway_traffic: float = 2
    known_after: float = 600
    known_traffic: float = 50
    usual_walkers: float = 0.02
    """Elsewhere the view must have been watched for so long, and the very place must have had so many passes, and no
    more seconds of people for each."""
    often: float = 3
    """After so many looks at one place, it is a footpath, or something that only looks like a person."""
    between_looks: float = 3
    most_looks: int = 2
    same_person_for: float = 20


LIMITS = Thresholds()


class PersonOnRoad:
    situations = (PERSON,)
    cameras = ("fixed",)
    thresholds = LIMITS

    def __init__(self) -> None:
        self._upright: dict[Followed, int] = {}
        self._looks: dict[Followed, int] = {}
        self._raised: Followed | None = None
        self._looked_at = -LIMITS.between_looks

    def check(self, scene: "Scene") -> Iterator[Occurrence]:
        live = scene.tracker.live
        self._looks = {one: self._looks.get(one, 0) for one in live}
        self._upright = {one: self._upright.get(one, 0) + 1 for one in live if may_be_a_person(one, scene.aspect)}
        is_told = self._raised and scene.time - self._raised.path[-1].time < LIMITS.same_person_for
        if is_told or scene.time - self._looked_at < LIMITS.between_looks:
            return
        waiting = [
            one
            for one, checks in self._upright.items()
            if checks >= LIMITS.upright_for
            and self._looks[one] < LIMITS.most_looks
            and _is_out_of_place(scene, one, checks)
        ]
        if waiting:
            yield from self._confirmed(scene, max(waiting, key=lambda one: one.box.height))

    def _confirmed(self, scene: "Scene", track: Followed) -> Iterator[Occurrence]:
        self._looked_at, start = scene.time, max(track.path[0].time, scene.time - self._upright[track])
        scene.memory.note(_LOOKED, track.box.x, track.box.y)
        largest = max(track.since(max(start, scene.time - LIMITS.between_looks)), key=lambda one: one.box.height)
        seen, _ = look_at(scene, largest.box, largest.time, self._looks[track])
        self._looks[track] += 1
        is_cyclist = seen is not None and seen.kind == "cyclist"
        if seen and (is_motorway(scene) if is_cyclist else seen.kind == "pedestrian" and seen.score >= LIKELY):
            self._raised = track
            # A bicycle that is seen end on often goes unseen, so whoever has none is only "a person".
            yield Occurrence(
                PERSON.name,
                round(start, 3),
                largest.time,
                scene.time,
                Spot(round(seen.box.x, 3), round(seen.box.y, 3)),
                confidence=round(0.9 * max(LIKELY, seen.score), 3),
                parties=(Party("cyclist"),) * is_cyclist,
                courses=(course_of(track.since(start)),) * is_cyclist,
            )


def _is_out_of_place(scene: "Scene", track: Followed, seconds: int) -> bool:
    memory, box = scene.memory, track.box
    down = LIMITS.verge * box.height
    around = Box(box.x - down / scene.aspect, box.y - down, box.x + down / scene.aspect, box.y + down)
    if (
        box.height < LIMITS.smallest
        or apart(track.path[0].box, box, scene.aspect) < LIMITS.came * size_of(box)
        or last_speed(track, scene.aspect) > LIMITS.slower * memory.mean(SPEED, around)
        or memory.usual(_LOOKED, box.x, box.y)[0] >= LIMITS.often
    ):
        return False
    if is_motorway(scene):
        return memory.traffic(around) >= LIMITS.motorway_traffic
    traffic = memory.traffic(Box(box.x, box.bottom, box.x, box.bottom))
    # The memory has noted this track too, once a second.
    walkers = memory.usual(WALKER, box.x, box.y)[0] - seconds
    is_known = memory.seconds >= LIMITS.known_after and traffic >= LIMITS.known_traffic
    return is_known and walkers <= LIMITS.usual_walkers * traffic


RULE = PersonOnRoad
