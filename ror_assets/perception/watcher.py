"""Puts perception together. Motion goes first and costs little, and the models look only where it points."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter

from ror_assets.errors import RorError
from ror_assets.files import digest, write_bytes
from ror_assets.perception.moments import contact_time, driving_moments, standing_moments
from ror_assets.perception.networks.eyes import Eyes, Look
from ror_assets.perception.parties import between, described, nearest_two, party
from ror_assets.perception.pictures import square_around
from ror_assets.perception.records import (
    FEWEST_FRAMES,
    Box,
    Camera,
    Condition,
    Impact,
    Moment,
    Motion,
    Occurrence,
    Seen,
    Spot,
    Track,
)
from ror_assets.perception.rules import near_misses
from ror_assets.perception.rules.collisions import COLLIDE, PERSON_HIT, UNTOLD, crashes, cue_of
from ror_assets.perception.rules.ego_collisions import HITS, IS_HIT
from ror_assets.perception.rules.path import in_the_way
from ror_assets.perception.scene.conditions import guess_camera, read_scene
from ror_assets.perception.scene.motion import measure_motion
from ror_assets.perception.scene.points import follow, grey_frames
from ror_assets.perception.scene.tracks import track
from ror_assets.perception.score import SHIPPED, EventScore
from ror_assets.progress import meter
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores
from ror_assets.video.catalogue import normal
from ror_assets.video.content import VideoChangedError
from ror_assets.video.records import Unreadable, Video

Stored = TypeVar("Stored")

MOTION_VERSION = 1
"""Raise this when a change to `points`, `trails`, `camera`, `impacts`, `motion` or `tracks` changes their results."""
_ROAD_AHEAD = Box(0.2, 0.35, 0.8, 0.8)
_WHOLE_SIZE, _CROP_SIZE = 480, 400
_NEAR_ENOUGH = 0.25
_CROP, _WIDE_CROP = 0.65, 0.9


class _DamagedVideoError(RorError):
    pass


class Watcher:
    def __init__(self, settings: PerceptionSettings, stores: Stores, eyes: Eyes, score: EventScore = SHIPPED) -> None:
        self._settings, self._stores, self._eyes, self._score = settings, stores, eyes, score

    def watch_all(
        self, videos: Sequence[Video], cameras: Mapping[Path, Camera] | None = None
    ) -> Iterator[Seen | Unreadable]:
        """A video that cannot be read to its end stops no other. A model that cannot be loaded stops all.

        `cameras` says what filmed the videos at or under some paths.
        """
        with meter("Seconds of video watched", sum(video.duration for video in videos)) as advance:
            for video in videos:
                try:
                    yield self.watch(video, _camera_at(video.path, cameras or {}), advance)
                except (_DamagedVideoError, VideoChangedError) as error:
                    yield Unreadable(video.video_id, str(error))

    def watch(
        self, video: Video, camera: Camera | None = None, advance: Callable[[float], object] = lambda seconds: None
    ) -> Seen:
        """`advance` is given amounts of progress that add up to the video's duration."""
        done = 0.0

        def reached(share: float) -> None:
            nonlocal done
            advance((share - done) * video.duration)
            done = share

        def read() -> Motion:
            try:
                return measure_motion(video, lambda time: reached(0.5 * time / video.duration))
            except RorError as error:
                raise _DamagedVideoError(str(error)) from error

        motion = self._stored(Motion, (video.digest,), read)
        camera, sure = (camera, 1.0) if camera else self._camera(video, motion)
        conditions = (
            Condition("camera", camera, 0, video.duration, sure),
            *read_scene(video, motion.travelling, self._eyes),
        )
        if camera == "fixed":
            tracks: list[Track] = []
            moments = standing_moments(video, camera, motion, motion.impacts, self._eyes, self._score)
        else:
            tracks = self._tracks(video, self._ride_looks(video, motion), 0, video.duration)
            moments = standing_moments(video, camera, motion, _while_stopped(motion), self._eyes, self._score)
            moments += driving_moments(video, motion, tracks, self._eyes, self._score)
        reached(0.8)
        found = [self._collision(video, motion, crash, tracks) for crash in crashes(moments, motion.cuts)]
        if camera == "fixed":
            found += self._near_misses(video, motion, [one for one, _ in found])
            tracks = [one for _, around in found for one in around]
        occurrences = [one for one, _ in found] + (
            list(_ride_hazards(video, motion, tracks)) if camera == "moving" else []
        )
        moves = tuple(Condition("ego", one.name, one.start, one.end, 0.9) for one in motion.manoeuvres)
        occurrences = [replace(one, camera=camera, conditions=(*conditions, *moves)) for one in occurrences]
        reached(1)
        return Seen(
            video.video_id,
            video.duration,
            camera,
            motion.cuts,
            conditions,
            motion.manoeuvres if camera == "moving" else (),
            tuple(tracks),
            tuple(sorted(moments, key=lambda one: one.time)),
            tuple(sorted(occurrences, key=lambda one: one.at)),
            too_few_frames=video.frame_count < 0.95 * FEWEST_FRAMES * video.duration,
        )

    def _camera(self, video: Video, motion: Motion) -> tuple[Camera, float]:
        given = self._settings.camera
        return guess_camera(video, motion.travelling, self._eyes) if given == "auto" else (given, 1.0)

    def _ride_looks(self, video: Video, motion: Motion) -> list[Look]:
        """Far pedestrians are too small for the detector, so every other look is a close one at the road ahead."""
        every, lively = self._settings.detect_every, set(motion.lively)
        looks = [
            Look(time, 420, _ROAD_AHEAD) if number % 2 else Look(time, _WHOLE_SIZE)
            for number, time in enumerate(np.arange(every / 4, video.duration, every / 2).tolist())
        ]
        return [look for look in looks if int(look.time) in lively]

    def _tracks_around(
        self, video: Video, spot: Spot, times: Sequence[float], start: float, end: float, side: float = _CROP
    ) -> list[Track]:
        box = square_around(spot.x, spot.y, side, video.width / video.height)
        looks = [Look(time, _CROP_SIZE, box) for time in sorted({min(max(time, start, 0), end) for time in times})]
        return self._tracks(video, looks, start, end)

    def _tracks(self, video: Video, looks: Sequence[Look], start: float, end: float) -> list[Track]:
        def make() -> list[Track]:
            found = [
                (
                    look.time,
                    [one for one in detections if not (look.box == _ROAD_AHEAD and _cut_off(one.box, look.box))],
                )
                for look, detections in zip(looks, self._eyes.detect(video, looks), strict=True)
            ]
            return list(track(follow(grey_frames(video, start, end)), found))

        key = (video.digest, self._eyes.identity("detector"), [astuple(look) for look in looks], start, end)
        return self._stored(list[Track], key, make)

    def _collision(
        self, video: Video, motion: Motion, crash: Sequence[Moment], tracks: Sequence[Track]
    ) -> tuple[Occurrence, list[Track]]:
        first, surest = crash[0], max(crash, key=lambda one: one.risk)
        start, end = motion.shot(first.time, video.duration)
        spot, at = Spot(first.x, first.y), contact_time(video, motion, first, self._eyes)
        ego = cue_of(surest, "touch") > min(1, cue_of(surest, "wreck ahead"))
        spot = next((one.meeting for one in motion.impacts if (one.time, one.spot) == (first.time, spot)), spot)
        if first.camera == "fixed":
            times = (at - 0.6, at - 0.2)
            tracks = self._tracks_around(video, spot, times, max(start, times[0]), min(end, at + 0.1))
        if ego:
            # What the car touches is near. A jolt from behind must not blame someone far ahead.
            tracks = [one for one in tracks if one.at(at).box.height > _NEAR_ENOUGH]
        parties = described(video, nearest_two(tracks, at, spot)[: 1 if ego else 2], self._eyes)
        if len(parties) == 2:
            touching = between(*(one.at(at).box for one in parties))
            spot = Spot(round((spot.x + touching.x) / 2, 3), round((spot.y + touching.y) / 2, 3))
        kinds = [one.kind for one in parties]
        if ego:
            situation = HITS.get(kinds[0], HITS["vehicle"]) if kinds else IS_HIT
        else:
            situation = UNTOLD if len(kinds) < 2 else PERSON_HIT if {"pedestrian", "cyclist"} & set(kinds) else COLLIDE
        collision = Occurrence(
            situation.name,
            start=round(max(start, at - 1), 3),
            at=at,
            end=round(min(end, crash[-1].time + 1.5), 3),
            spot=spot,
            confidence=surest.risk,
            parties=tuple(map(party, parties)),
            ego=ego,
            cues=surest.cues,
        )
        return collision, parties

    def _near_misses(
        self, video: Video, motion: Motion, collisions: Sequence[Occurrence]
    ) -> Iterator[tuple[Occurrence, list[Track]]]:
        taken = [one.at for one in collisions if one.confidence >= 0.5]
        for braking in motion.brakings:
            if any(abs(braking.time - time) <= 3 for time in taken):
                continue
            start, end = motion.shot(braking.time, video.duration)
            start, end = max(start, braking.time - near_misses.BEFORE), min(end, braking.time + near_misses.AFTER)
            tracks = self._tracks_around(video, braking.spot, (start, braking.time, end - 0.4), start, end, _WIDE_CROP)
            tracks = [one for one in tracks if len(one.detections) > 1]
            if found := near_misses.near_miss(braking, tracks, video.width / video.height):
                near_miss, parties = found[0], described(video, found[1], self._eyes)
                taken += [braking.time] * (near_miss.confidence >= 0.5)
                yield replace(near_miss, parties=tuple(map(party, parties))), parties

    def _stored(self, kind: Any, key: tuple[object, ...], make: Callable[[], Stored]) -> Stored:
        path = self._stores.root / "motion" / f"{digest(MOTION_VERSION, *key)[:32]}.json"
        adapter = TypeAdapter(kind)
        with suppress(FileNotFoundError, ValueError):
            return adapter.validate_json(path.read_bytes())
        write_bytes(path, adapter.dump_json(made := make()))
        return made


def _camera_at(path: Path, cameras: Mapping[Path, Camera]) -> Camera | None:
    path = normal(path)
    return next((cameras[place] for place in (path, *path.parents) if place in cameras), None)


def _cut_off(box: Box, by: Box) -> bool:
    return min(box.left - by.left, by.right - box.right, box.top - by.top, by.bottom - box.bottom) < 0.004


def _while_stopped(motion: Motion) -> list[Impact]:
    stops = [one for one in motion.manoeuvres if one.name == "stops"]
    return [one for one in motion.impacts if any(stop.start + 0.4 <= one.time <= stop.end - 0.4 for stop in stops)]


def _ride_hazards(video: Video, motion: Motion, tracks: Iterable[Track]) -> Iterator[Occurrence]:
    for one in tracks:
        if found := in_the_way(one, video.width / video.height):
            yield found
    for braking in motion.manoeuvres:
        if braking.name == "brakes hard":
            start = max(0, braking.start - 1.5)
            yield Occurrence("hard braking", start, braking.start, braking.end, Spot(0.5, 0.6), 0.6, ego=True)
