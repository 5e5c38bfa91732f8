"""A vehicle comes to rest where traffic does not stop. One in a queue, or at a light, is none."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from ror_assets.perception.account import is_accident
from ror_assets.perception.networks.protocols import LIKELY
from ror_assets.perception.records import Box, Cue, Detection, Occurrence, Party, Sighting, Spot
from ror_assets.perception.rules.rule import Situation
from ror_assets.perception.scene.followed import apart, course_of, in_fractions, seen_along, shift, size_of
from ror_assets.perception.scene.naming import MOTORISED, has_stood, is_motorway, look_at, party_kind
from ror_assets.perception.scene.standing import STANDING, Stander, Standers, Standing
from ror_assets.perception.thresholds import WATCHING

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene

STOPPED = Situation(
    "stopped vehicle", "hazard", "Stopped vehicle", "{who} stops {where}, where traffic does not stop", "unknown", 35
)
_STOOD = "stood"


@dataclass(frozen=True)
class Thresholds:
    """Lengths are the vehicle's own sizes, and times are seconds."""

    standing: Standing = STANDING
    stands_on_a_motorway: float = 6
    stands_elsewhere: float = 7.5
    arrives_in: float = 4
    gives_up: float = 25
    smallest: float = 0.04
    """Of the picture. Further off, a vehicle that drives away hardly moves."""
    border: float = 0.03
    beside: float = 4
    """Within which another passes it."""
    next_in_line: float = 2.5
    lane: float = 0.9
    least_neighbour: float = 0.2
    """Another is in a queue with it if it is so near along the lane and across, and has this share of its area."""
    queued_for: int = 3
    """Checks. After so many it stays one of the queue, though the others drive off before it."""
    crawls_for: float = 3
    crawling_pace: float = 0.25
    passing: float = 1.5
    passing_pace: float = 0.5
    large: float = 0.13
    """Of the picture. Those that pass a larger one need not go further or faster."""
    same_heading: float = 0.6
    """A cosine."""
    between_passers: float = 0.8
    passers_in_a_street: int = 3
    lane_traffic: float = 3
    """The passes that make a place a lane, and not a kerb or a car park."""
    also_across: float = 0.3
    """For each of those. Where more go across it is a junction, in which one may wait to turn."""
    known_after: float = 300
    known_traffic: float = 20
    """A view that has been watched for so long, with so many passes there, has shown where its lights stop traffic."""
    usual_stops: float = 0.01
    """For each pass."""
    often: float = 3
    """Where so many have stood on a motorway, it is a lay-by or a daily queue, unless very many have passed."""
    at_a_crash: float = 0.4
    most_looks: int = 3


LIMITS = Thresholds()


@dataclass
class _Case:
    stops_before: float
    queued: int = 0
    looks: int = 0
    is_closed: bool = False


class StoppedVehicle:
    situations = (STOPPED,)
    cameras = ("fixed",)
    thresholds = LIMITS

    def __init__(self) -> None:
        self._standers, self._view_since = Standers(), -math.inf
        self._cases: dict[Stander, _Case] = {}

    def check(self, scene: "Scene") -> Iterator[Occurrence]:
        self._follow(scene)
        for stander, case in self._cases.items():
            seconds, box = scene.time - stander.since, stander.box
            case.is_closed |= seconds > LIMITS.gives_up or case.queued >= LIMITS.queued_for
            if case.is_closed or not _is_plain(scene, box) or _is_told(scene, box):
                continue
            passers = _passers(scene, stander)
            others = [*(one.box for one in self._cases if one is not stander), *_crawlers(scene, size_of(box))]
            # While nobody passes, those who stand in other lanes count too.
            if _is_in_line(scene, box, others, LIMITS.lane if passers else LIMITS.beside):
                case.queued += 1
            elif _is_out_of_place(scene, stander, case.stops_before, passers) and has_stood(scene, box):
                yield from _confirmed(scene, stander, case, passers)

    def _follow(self, scene: "Scene") -> None:
        if scene.view_since != self._view_since:
            self._standers, self._cases, self._view_since = Standers(), {}, scene.view_since
        for time in (max(scene.view_since, scene.time - 1), scene.time - 0.5, scene.time):
            if (step := scene.trails.at(time)).time >= scene.view_since:
                self._standers.add(step.time, step.image)
        self._standers.update()
        before, standing = self._cases, self._standers.standing
        self._cases = {
            one: before.get(one) or _Case(scene.memory.usual(_STOOD, one.box.x, one.box.y)[0]) for one in standing
        }
        # A stop is noted at its end, lest one piece of a vehicle excuse another.
        for box in (one.box for one in before | self._cases if scene.ending or one not in standing):
            scene.memory.note(_STOOD, box.x, box.y, reach=size_of(box))


def _is_plain(scene: "Scene", box: Box) -> bool:
    """At the picture's edge, what it waits for cannot be seen."""
    return size_of(box) >= LIMITS.smallest and min(box.x, box.y, 1 - box.x, 1 - box.y) >= LIMITS.border


def _is_told(scene: "Scene", box: Box) -> bool:
    """As part of a crash there, or as itself before it was hidden."""
    return any(
        math.dist((one.spot.x, one.spot.y), (box.x, box.y))
        <= (LIMITS.at_a_crash if is_accident(one) else max(box.width, box.height))
        for one in scene.raised
        if one.situation == STOPPED.name or (is_accident(one) and one.confidence >= WATCHING.likely)
    )


def _heading(scene: "Scene", box: Box) -> complex:
    right, down = scene.memory.heading(box)
    heading = complex(right * scene.aspect, down)
    return heading / abs(heading)


def _lane_traffic(scene: "Scene", box: Box, heading: complex) -> float:
    """At its place, or just before or after it."""
    right, down = in_fractions(heading * size_of(box), scene.aspect)
    places = ((box.x + number * right, box.y + number * down) for number in (-1, 0, 1))
    across, along = box.width / 6, box.height / 6
    return max(scene.memory.traffic(Box(x - across, y - along, x + across, y + along)) for x, y in places)


def _is_out_of_place(scene: "Scene", stander: Stander, stops: float, passers: int) -> bool:
    """Whether it has been shown that others do not stop here."""
    seconds, heading = scene.time - stander.since, _heading(scene, stander.box)
    traffic = _lane_traffic(scene, stander.box, heading)
    is_unusual = seconds >= LIMITS.stands_elsewhere and traffic > 0 and stops <= LIMITS.usual_stops * traffic
    if is_motorway(scene):
        return is_unusual or (seconds >= LIMITS.stands_on_a_motorway and passers > 0 and stops < LIMITS.often)
    along, _, across = scene.memory.flow(stander.box, in_fractions(heading, scene.aspect))
    is_a_lane = traffic >= LIMITS.lane_traffic and across <= max(1, LIMITS.also_across * along)
    is_passed = is_a_lane and passers >= LIMITS.passers_in_a_street
    is_known = scene.memory.seconds >= LIMITS.known_after and traffic >= LIMITS.known_traffic
    return is_unusual and (is_passed or is_known) and _has_arrived(scene, stander)


def _has_arrived(scene: "Scene", stander: Stander) -> bool:
    """A bus that leaves may uncover a parked car."""
    box, size = stander.box, size_of(stander.box)
    return any(
        track.at(stander.since + 1).box.shared_area(box) > min(track.at(stander.since + 1).box.area, box.area) / 2
        and apart(track.at(stander.since - LIMITS.arrives_in).box, box, scene.aspect) > size / 2
        for track in scene.tracker.recent
        if track.covers(stander.since, margin=1)
    )


def _passers(scene: "Scene", stander: Stander) -> int:
    """How many have driven by it, going its way."""
    box, size, times = stander.box, size_of(stander.box), [-math.inf]
    heading = _heading(scene, box)
    for track in scene.tracker.recent:
        near = [one for one in track.since(stander.since) if apart(one.box, box, scene.aspect) <= LIMITS.beside * size]
        if len(near) < 2:
            continue
        move = seen_along(shift(near[0].box, near[-1].box, scene.aspect), heading)
        least = min(size, LIMITS.large) * max(LIMITS.passing, LIMITS.passing_pace * (near[-1].time - near[0].time))
        if move.real >= max(least, LIMITS.same_heading * abs(move)):
            times.append(min(near, key=lambda one: apart(one.box, box, scene.aspect)).time)
    return sum(later - time >= LIMITS.between_passers for time, later in pairwise(sorted(times)))


def _confirmed(scene: "Scene", stander: Stander, case: _Case, passers: int) -> Iterator[Occurrence]:
    """Another vehicle may hide it just now, or pass a caption that has appeared. Then the next check looks again."""
    seen, around = look_at(scene, stander.box, scene.time, case.looks)
    case.looks += 1
    is_vehicle = seen is not None and seen.kind in MOTORISED and seen.score >= LIKELY and has_stood(scene, seen.box)
    case.is_closed = is_vehicle or case.looks >= LIMITS.most_looks
    if seen and is_vehicle and not _waits_in_line(scene, seen, around):
        yield Occurrence(
            STOPPED.name,
            max(scene.start, round(stander.since - 2, 3)),
            stander.since,
            scene.time,
            Spot(round(seen.box.x, 3), round(seen.box.y, 3)),
            confidence=round(min(0.9, 0.6 + 0.05 * passers), 3),
            parties=(Party(party_kind(seen)),),
            cues=(Cue("seconds at rest", round(scene.time - stander.since, 1)),),
            courses=(course_of(Sighting(time, seen.box, 0, True) for time in (stander.since, scene.time)),),
        )


def _is_in_line(scene: "Scene", box: Box, others: Iterable[Box], width: float) -> bool:
    """Whether one of them is the next before or behind it."""
    heading, size = _heading(scene, box), size_of(box)
    places = (
        seen_along(shift(box, one, scene.aspect), heading) / size
        for one in others
        if one.area > LIMITS.least_neighbour * box.area and one.shared_area(box) < min(one.area, box.area) / 2
    )
    return any(abs(one.real) <= LIMITS.next_in_line and abs(one.imag) <= width for one in places)


def _crawlers(scene: "Scene", size: float) -> Iterator[Box]:
    """Where those are that have driven, and now stand or crawl. A box that holds several seems slow for its size."""
    for track in scene.tracker.live:
        box, before = track.box, track.at(scene.time - LIMITS.crawls_for)
        seconds, its_size = scene.time - before.time, min(size, size_of(box))
        is_slow = apart(before.box, box, scene.aspect) < LIMITS.crawling_pace * its_size * seconds
        if is_slow and seconds > LIMITS.crawls_for - 1 and apart(track.path[0].box, box, scene.aspect) > its_size:
            yield box


def _waits_in_line(scene: "Scene", own: Detection, around: Sequence[Detection]) -> bool:
    """A queue may have stood there before the watching began."""
    standing = (one.box for one in around if one.kind in MOTORISED and has_stood(scene, one.box))
    return _is_in_line(scene, own.box, standing, LIMITS.lane)


RULE = StoppedVehicle
