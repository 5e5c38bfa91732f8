"""Has the image-text model look where motion suggested a collision, and gives each such moment its risk."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from ror_assets.perception.networks.eyes import Eyes, Look
from ror_assets.perception.pictures import square_around
from ror_assets.perception.records import Camera, Cue, Impact, Moment, Motion, Spot, Track
from ror_assets.perception.rules.collisions import cue_of, one_crash, two_meet
from ror_assets.perception.scene.tracks import VEHICLES
from ror_assets.perception.score import EventScore, risk
from ror_assets.video.records import Video

_CRASH = (
    "a car crash.",
    "two cars colliding at an intersection.",
    "a traffic accident with a wrecked car.",
    "a car spinning out of control, with smoke and debris.",
    "an overturned vehicle on the road.",
    "a motorcycle crash, with the rider falling on the road.",
    "cctv footage of a car accident.",
    "a car hitting the side of another car.",
)
_CALM = (
    "cars driving normally on a road.",
    "ordinary traffic at an intersection.",
    "a car driving along a street.",
    "an empty road.",
    "people walking on the pavement.",
    "cars waiting in a queue.",
    "cctv footage of normal traffic.",
    "a motorcycle riding along the road.",
)
# Without these, tail lights that fill the view are more like a crash than like any calm sentence.
_CALM_AHEAD = (
    *_CALM,
    "a dashcam view of following a car.",
    "a dashcam view of tail lights ahead at night.",
    "a dashcam view of a street with parked cars.",
    "a dashcam view of a quiet road.",
)
_SIZE, _CROP, _AHEAD = 176, 0.42, 0.55
_ROAD_AHEAD = Spot(0.5, 0.55)
_PLAIN_WRECK = (Cue("wreck", 2.2), Cue("wreck is new", 1.2))
_WRECKED, _LOOK_BACK_STEP, _LOOK_BACK_SECONDS = 2.0, 0.4, 6.0
_WORTH_A_LOOK, _WORTH_MORE_LOOKS, _SURE = 0.5, 0.15, 0.8


def standing_moments(
    video: Video, camera: Camera, motion: Motion, impacts: Sequence[Impact], eyes: Eyes, score: EventScore
) -> list[Moment]:
    """One for each impact. Of those close in time the hardest is looked at first, and a sure crash spares the rest."""
    cues: dict[Impact, tuple[Cue, ...]] = {impact: (Cue("standing", 1), *impact.cues) for impact in impacts}
    waiting = [one for one in impacts if risk(score, (*cues[one], *_PLAIN_WRECK)) >= _WORTH_A_LOOK]
    waiting.sort(key=lambda one: -risk(score, cues[one]))

    def apart(one: Impact, others: Sequence[Impact]) -> bool:
        return not any(one_crash(one.time, other.time, motion.cuts) for other in others)

    while waiting:
        hardest: list[Impact] = []
        for one in waiting:
            hardest += [one] * apart(one, hardest)
        cues |= _looked_at(video, motion, {one: cues[one] for one in hardest}, eyes, score)
        sure = [one for one in hardest if risk(score, cues[one]) >= _SURE]
        seen = set(hardest)
        waiting = [one for one in waiting if one not in seen and apart(one, sure)]
    return [
        Moment(video.video_id, one.time, one.spot.x, one.spot.y, camera, cues[one], risk(score, cues[one]))
        for one in impacts
    ]


def _looked_at(
    video: Video, motion: Motion, cues: dict[Impact, tuple[Cue, ...]], eyes: Eyes, score: EventScore
) -> dict[Impact, tuple[Cue, ...]]:
    """With what the place looks like afterwards. Only if that is like a wreck is it looked at twice more."""

    def wrecks(wanted: Iterable[Impact], delay: float) -> dict[Impact, float]:
        looks = {one: _look(video, motion, one.time, delay, _spot_after(one, delay), _CROP) for one in wanted}
        return dict(zip(looks, _wreck(video, list(looks.values()), eyes).tolist(), strict=True))

    late = wrecks(cues, 1.2)
    hoped = {one: risk(score, (*cues[one], Cue("wreck", late[one]), _PLAIN_WRECK[1])) for one in late}
    early, before = (wrecks((one for one in late if hoped[one] >= _WORTH_MORE_LOOKS), delay) for delay in (0.3, -1.2))
    wreck = {one: round((seen + early.get(one, seen)) / 2, 3) for one, seen in late.items()}
    # Below 0 a place looks calm. That an empty road looks calmer than a car does is no news.
    new = {one: round(max(seen, 0) - max(before.get(one, seen), 0), 3) for one, seen in wreck.items()}
    return {one: (*cues[one], Cue("wreck", wreck[one]), Cue("wreck is new", new[one])) for one in cues}


def contact_time(video: Video, motion: Motion, first: Moment, eyes: Eyes) -> float:
    """The time of a crash's first moment, unless its place was wrecked before: then the time since when it has been.

    A vehicle that crashes alone may bend no trail, so that only its debris and its last roll give moments.
    """
    if two_meet(first) or cue_of(first, "wreck") - cue_of(first, "wreck is new") < _WRECKED:
        return first.time
    start, _ = motion.shot(first.time, video.duration)
    for back in np.arange(_LOOK_BACK_STEP, min(_LOOK_BACK_SECONDS, first.time - start), _LOOK_BACK_STEP).tolist():
        if _wreck(video, [_look(video, motion, first.time, -back, Spot(first.x, first.y), _CROP)], eyes) < _WRECKED:
            return round(first.time - back + _LOOK_BACK_STEP, 3)
    # It may be a place that always looks so.
    return first.time


def driving_moments(
    video: Video, motion: Motion, tracks: Sequence[Track], eyes: Eyes, score: EventScore
) -> list[Moment]:
    """One wherever the dashcam was jolted, or a vehicle ahead came near."""
    # Both are 0 in ordinary driving, and above 1 when the car all but surely touched something.
    signs = [(jolt.time, _ROAD_AHEAD, math.log(jolt.force / 15)) for jolt in motion.jolts]
    signs += [(time, spot, max(0, width - 0.3) / 0.15) for one in tracks for time, spot, width in _loomings(one)]
    looks = [_look(video, motion, time, delay, spot, _AHEAD) for time, spot, _ in signs for delay in (-1, 0.5)]
    # A blow from the side leaves the road ahead looking calm, so calm counts for nothing.
    wrecks = _wreck(video, looks, eyes, _CALM_AHEAD).reshape(-1, 2).mean(1).clip(min=0).tolist()
    moments = []
    for (time, spot, _), wreck in zip(signs, wrecks, strict=True):
        touch = max(sign for when, _, sign in signs if abs(when - time) <= 1)
        cues = (Cue("driving", 1), Cue("touch", round(touch, 3)), Cue("wreck ahead", round(wreck, 3)))
        moments.append(Moment(video.video_id, time, spot.x, spot.y, "moving", cues, risk(score, cues)))
    return moments


def _loomings(track: Track) -> Iterator[tuple[float, Spot, float]]:
    """When and where a vehicle ahead was at its nearest; and how wide, if it came so near fast, or else 0."""
    if track.kind not in VEHICLES or track.score < 0.9:
        return
    # A box as wide as the picture, or one that starts low, is the car's own bonnet.
    near = [
        (then, now)
        for then, now in pairwise(track.detections)
        if 0.22 <= now.box.width < 0.9 and abs(now.box.x - 0.5) < 0.2 and now.box.top < 0.6
    ]
    if near:
        then, now = max(near, key=lambda pair: pair[1].box.width)
        fast = now.box.width >= then.box.width * 1.25 ** (now.time - then.time)
        yield now.time, Spot(round(now.box.x, 3), round(now.box.y, 3)), round(now.box.width * fast, 3)


def _spot_after(impact: Impact, delay: float) -> Spot:
    return (impact.spot, *impact.path[: max(0, round(delay / 0.3))])[-1]


def _look(video: Video, motion: Motion, time: float, delay: float, spot: Spot, side: float) -> Look:
    """`delay` seconds after the time, or as near to that as its shot allows."""
    start, end = motion.shot(time, video.duration)
    return Look(
        min(max(time + delay, start), end), _SIZE, square_around(spot.x, spot.y, side, video.width / video.height)
    )


def _wreck(video: Video, looks: Sequence[Look], eyes: Eyes, calm: tuple[str, ...] = _CALM) -> NDArray:
    """The log-odds that each look shows a crash, and not calm traffic."""
    if not looks:
        return np.empty(0)
    vectors = eyes.embed(video, looks)
    return logsumexp(eyes.likeness(vectors, _CRASH), -1) - logsumexp(eyes.likeness(vectors, calm), -1)
