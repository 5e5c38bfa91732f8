"""One streaming pass over a video, with no model: its cuts, the camera's own movement, and possible impacts."""

from collections.abc import Callable
from itertools import pairwise

from ror_assets.perception.records import Braking, Impact, Jolt, Manoeuvre, Motion
from ror_assets.perception.rules.impacts import find_brakings, find_impacts
from ror_assets.perception.scene.camera import Ride, joined
from ror_assets.perception.scene.points import follow, grey_frames
from ror_assets.perception.scene.trails import Trails, length, stretches
from ror_assets.video.records import Video

_LIVELY_POINTS, _LIVELY_SPEED = 3, 4


def measure_motion(video: Video, reached: Callable[[float], object] = lambda time: None) -> Motion:
    """`reached` is told the time up to which the video has been read."""
    cuts: list[float] = []
    manoeuvres: list[Manoeuvre] = []
    jolts: list[Jolt] = []
    impacts: list[Impact] = []
    brakings: list[Braking] = []
    lively: set[int] = set()
    travelled = 0.0
    for trails in stretches(follow(grey_frames(video))):
        if trails.steps[0].cut and trails.start < trails.times[0]:
            cuts.append(trails.steps[0].time)
        ride = Ride(trails)
        travelled += ride.seconds_travelled()
        manoeuvres += ride.manoeuvres()
        jolts += ride.jolts()
        impacts += find_impacts(trails)
        brakings += find_brakings(trails)
        lively |= _lively_seconds(trails)
        reached(min(trails.end, trails.times[-1]))
    return Motion(
        cuts=tuple(cuts),
        travelling=round(travelled / video.duration, 3),
        manoeuvres=tuple(joined(manoeuvres)),
        jolts=tuple(jolts),
        impacts=tuple(impacts),
        brakings=tuple(brakings),
        lively=tuple(sorted(lively)),
    )


def _lively_seconds(trails: Trails) -> set[int]:
    seconds = set()
    for last, step in pairwise(trails.steps):
        here, there = step.shared(last)
        speeds = length(step.places[here] - last.places[there]) / (step.time - last.time)
        if (speeds > _LIVELY_SPEED).sum() >= _LIVELY_POINTS:
            seconds.add(int(step.time))
    return seconds
