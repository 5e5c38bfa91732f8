"""A vehicle drives a good way along a lane in which all others go the opposite way.

Its track often breaks, as it meets one vehicle after another. So tracks are cut into strides, and the strides that go
against the flow are joined again.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import TYPE_CHECKING

from ror_assets.perception.records import Box, Cue, Occurrence, Party, Sighting, Spot
from ror_assets.perception.rules.rule import Situation
from ror_assets.perception.scene.followed import Followed, course_of, in_fractions, seen_along, shift, size_of
from ror_assets.perception.scene.naming import MOTORISED, is_motorway, look_at, party_kind

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene

WRONG_WAY = Situation("wrong way", "hazard", "Wrong-way vehicle", "{who} drives the wrong way {where}", "unknown", 46)


@dataclass(frozen=True)
class Thresholds:
    """Lengths are shares of the side of a square as large as the picture, and times are seconds."""

    stride: float = 0.022
    longest_step: float = 0.45
    """Between frames that are further apart, a line of vehicles may seem to go backwards, as a wheel does on film."""
    lane: float = 0.015
    """How far to its sides others who go its way excuse it."""
    also_along: float = 0.03
    also_across: float = 0.5
    """For each that has gone the opposite way, how many may have gone its way, or across, as at a junction."""
    waits: float = 9
    """For more traffic to show the flow."""
    hidden_for: float = 2.5
    same_heading: float = 0.7
    """A cosine."""
    speeds_up: float = 3
    """While it is hidden, as it may be coming nearer."""
    shortest: float = 0.11
    shortest_in_a_street: float = 0.22
    own_sizes: float = 1.2
    briefest: float = 0.8
    """It must be seen to go against the flow so far, and so long."""
    others_on_a_motorway: float = 2
    others_in_a_street: float = 3
    """How many must have gone the opposite way."""
    smallest: float = 0.015
    most_looks: int = 3
    same_vehicle_for: float = 8


LIMITS = Thresholds()


@dataclass(eq=False)
class _Stride:
    track: Followed
    end: Sighting
    move: complex
    seconds: float
    others: float = 0
    """How many have gone the opposite way there."""
    was_shown: bool = False
    """To the detector."""


class WrongWay:
    situations = (WRONG_WAY,)
    cameras = ("fixed",)
    thresholds = LIMITS

    def __init__(self) -> None:
        self._reached: dict[Followed, Sighting] = {}
        self._suspects: list[_Stride] = []
        """The strides of the last seconds that go where no other has gone that way."""
        self._told: list[_Stride] = []
        """The latest of each vehicle that was raised."""

    def check(self, scene: "Scene") -> Iterator[Occurrence]:
        since = max(scene.view_since, scene.time - LIMITS.waits)
        strides = [one for one in (*self._suspects, *self._new_strides(scene)) if one.end.time - one.seconds >= since]
        self._suspects = [one for one in strides if not _is_excused(scene, one)]
        self._told = [one for one in self._told if scene.time - one.end.time <= LIMITS.waits + LIMITS.same_vehicle_for]
        for run in _runs([one for one in self._suspects if one.others], scene.aspect):
            if not _is_long(run, scene.aspect, LIMITS.shortest):
                continue
            if any(_is_alike(told, one) for told in self._told for one in run):
                self._told = [*(one for one in self._told if not _is_alike(one, run[-1])), run[-1]]
            elif found := _confirmed(scene, run):
                self._told.append(run[-1])
                yield found

    def _new_strides(self, scene: "Scene") -> Iterator[_Stride]:
        tracks = [one for one in scene.tracker.recent if scene.time - one.path[-1].time <= LIMITS.hidden_for]
        self._reached = {one: self._reached.get(one, one.path[0]) for one in tracks}
        for track in tracks:
            for before, sighting in pairwise(track.since(self._reached[track].time)):
                start = self._reached[track]
                if sighting.time - before.time > LIMITS.longest_step:
                    self._reached[track] = sighting
                elif abs(move := shift(start.box, sighting.box, scene.aspect)) >= LIMITS.stride:
                    self._reached[track] = sighting
                    yield _Stride(track, sighting, move, sighting.time - start.time)


def _is_excused(scene: "Scene", stride: _Stride) -> bool:
    """Whether others go its way. If not, `stride.others` is brought up to date."""
    box, velocity = stride.end.box, in_fractions(stride.move, scene.aspect)
    lane = Box(box.x - LIMITS.lane, box.y - LIMITS.lane, box.x + LIMITS.lane, box.y + LIMITS.lane)
    along, against, across = scene.memory.flow(lane, velocity)
    # The memory has learnt this vehicle too, and perhaps twice.
    if along - 1 > max(LIMITS.also_along * against, against > 2):
        return True
    stride.others = against if across <= 1 + LIMITS.also_across * against else 0
    return False


def _runs(strides: Sequence[_Stride], aspect: float) -> list[list[_Stride]]:
    runs: list[list[_Stride]] = []
    for stride in sorted(strides, key=lambda one: one.end.time):
        run = max((run for run in runs if _follows(stride, run[-1], aspect)), key=len, default=None)
        if run is None:
            runs.append([stride])
        else:
            run.append(stride)
    return runs


def _follows(stride: _Stride, last: _Stride, aspect: float) -> bool:
    gap, size = stride.end.time - last.end.time, max(size_of(one.end.box) for one in (stride, last))
    if gap > LIMITS.hidden_for or not _is_alike(stride, last):
        return False
    step = seen_along(shift(last.end.box, stride.end.box, aspect), stride.move + last.move)
    furthest = size + LIMITS.speeds_up * gap * abs(last.move) / last.seconds
    return stride.track is last.track or (-size / 2 < step.real < furthest and abs(step.imag) < (size + step.real) / 2)


def _is_alike(one: _Stride, other: _Stride) -> bool:
    is_soon = abs(one.end.time - other.end.time) <= LIMITS.same_vehicle_for
    return is_soon and seen_along(one.move, other.move).real >= LIMITS.same_heading * abs(one.move)


def _is_long(run: Sequence[_Stride], aspect: float, shortest: float) -> bool:
    steps = (seen_along(shift(one.end.box, later.end.box, aspect), later.move).real for one, later in pairwise(run))
    # What it did while hidden does not count, nor a stretch twice that two tracks followed.
    length = abs(run[0].move) + sum(min(step, abs(one.move)) for step, one in zip(steps, run[1:], strict=True))
    size, seconds = median(size_of(one.end.box) for one in run), run[-1].end.time - run[0].end.time
    return length >= max(shortest, LIMITS.own_sizes * size) and seconds >= LIMITS.briefest and size >= LIMITS.smallest


def _is_plain_in_a_street(scene: "Scene", run: Sequence[_Stride]) -> bool:
    """There, lanes overlap in the picture, and those who turn cross them. So only the very place counts."""
    places = ((one.end.box.x, one.end.box.y, in_fractions(one.move, scene.aspect)) for one in run)
    others = median(scene.memory.flow(Box(x, y, x, y), velocity)[1] for x, y, velocity in places)
    return others >= LIMITS.others_in_a_street and _is_long(run, scene.aspect, LIMITS.shortest_in_a_street)


def _confirmed(scene: "Scene", run: Sequence[_Stride]) -> Occurrence | None:
    """People and cyclists may go either way, and shadows and headlights' beams are no vehicles."""
    others = median(one.others for one in run)
    if others < LIMITS.others_on_a_motorway or not (_is_plain_in_a_street(scene, run) or is_motorway(scene)):
        return None
    for stride in (max(run, key=lambda one: one.end.box.area), run[len(run) // 2]):
        looks = sum(one.was_shown for one in run)
        if stride.was_shown or looks >= LIMITS.most_looks:
            continue
        stride.was_shown = True
        seen, _ = look_at(scene, stride.end.box, stride.end.time, looks)
        if seen and seen.kind in MOTORISED:
            return Occurrence(
                WRONG_WAY.name,
                round(run[0].end.time - run[0].seconds, 3),
                stride.end.time,
                run[-1].end.time,
                Spot(round(seen.box.x, 3), round(seen.box.y, 3)),
                confidence=round(min(0.95, (others + 1) / (others + 3)), 3),
                parties=(Party(party_kind(seen)),),
                cues=(Cue("others the opposite way", others),),
                courses=(course_of(one.end for one in run),),
            )
    return None


RULE = WrongWay
