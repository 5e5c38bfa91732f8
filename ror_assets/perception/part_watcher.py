"""Watches a whole frame, or one camera of a grid. Motion goes first, and the models look where it points."""

import math
from collections.abc import Iterator
from dataclasses import replace

from ror_assets.perception.account import is_accident, leads_into
from ror_assets.perception.journal import Cut, Detail, Journal
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.pictures import Image, Vectors, is_blank
from ror_assets.perception.records import Condition, Occurrence
from ror_assets.perception.rules import rules
from ror_assets.perception.rules.rule import LEAST_CONFIDENCE, Rule
from ror_assets.perception.scene.conditions import GLIMPSE_SIZE, read_conditions
from ror_assets.perception.scene.kind import KindOfCamera
from ror_assets.perception.scene.memory import Memory
from ror_assets.perception.scene.points import Points, Step, grey_of
from ror_assets.perception.scene.ride import Move, camera_move
from ror_assets.perception.scene.scene import Scene
from ror_assets.perception.thresholds import WATCHING
from ror_assets.project.settings.perception import CameraSetting


class PartWatcher:
    def __init__(self, kind: CameraSetting, eyes: Eyes, memory: Memory, journal: Journal, detect_every: float) -> None:
        self._eyes, self._memory, self._journal, self._detect_every = eyes, memory, journal, detect_every
        self._kind, self._points = KindOfCamera(kind), Points()
        self._last: Step | None = None
        self._held: list[tuple[Step, Move, Image]] = []
        self._scene: Scene | None = None
        self._rules: list[Rule] = []
        self._checked = self._glimpsed = -math.inf
        self._vector: Vectors | None = None
        self._conditions: tuple[Condition, ...] = ()

    def wants(self, time: float) -> bool:
        return self._points.wants(time)

    def feed(self, time: float, image: Image) -> Iterator[Occurrence]:
        if not (step := self._points.update(time, grey_of(image))):
            return
        move = camera_move(self._last or step, step)
        self._last = step
        if step.cut:
            yield from self._end_shot()
            self._journal.note(Cut(step.time))
            self._kind.cut()
        self._kind.add(move)
        if self._scene:
            yield from self._advance(self._scene, step, move, image)
        else:
            # The first seconds of a shot wait until it is known what kind of camera took them.
            self._held.append((step, move, image))
            if time - self._held[0][0].time >= WATCHING.first_seconds:
                yield from self._start_shot()

    def finish(self) -> Iterator[Occurrence]:
        yield from self._end_shot()
        self._points, self._last = Points(), None

    def _start_shot(self) -> Iterator[Occurrence]:
        held, self._held = self._held, []
        step, _, image = held[len(held) // 2]
        if step.time - self._glimpsed >= WATCHING.first_seconds:
            self._look(step.time, image)
        camera = self._kind.camera
        self._scene = scene = Scene(camera, held[0][0], self._eyes, self._memory, self._journal, self._detect_every)
        self._rules, self._checked = [rule() for rule in rules() if camera in rule.cameras], scene.start
        for one in held:
            yield from self._advance(scene, *one)

    def _end_shot(self) -> Iterator[Occurrence]:
        if self._held:
            yield from self._start_shot()
        if scene := self._scene:
            scene.ending, self._scene = True, None
            yield from self._check(scene)

    def _advance(self, scene: Scene, step: Step, move: Move, image: Image) -> Iterator[Occurrence]:
        scene.add(step, move, image)
        if step.time - self._checked < WATCHING.check_every:
            return
        if step.time - self._glimpsed >= WATCHING.glimpse_every:
            self._look(step.time, image)
        # A dashcam that stood so long as to pass for a fixed camera has driven off.
        yield from self._check(scene) if self._kind.camera == scene.camera else self._end_shot()

    def _look(self, time: float, image: Image) -> None:
        vector = self._eyes.embed_in(image, GLIMPSE_SIZE)
        self._kind.see(vector, self._eyes)
        self._glimpsed, self._vector = time, vector
        self._conditions = tuple(read_conditions(vector, time, self._eyes))
        self._journal.note(*self._conditions)

    def _check(self, scene: Scene) -> Iterator[Occurrence]:
        sure = self._kind.chance(scene.camera)
        self._journal.note(Condition("camera", scene.camera, self._checked, scene.time, sure))
        self._checked = scene.time
        if not is_blank(scene.trails.steps[-1].image):
            self._journal.note(Detail())
        scene.glimpse, scene.is_in_a_car = self._vector, scene.camera == "moving" and sure >= WATCHING.in_a_car
        scene.settle()
        found = [one for rule in self._rules for one in rule.check(scene) if one.confidence >= LEAST_CONFIDENCE]
        if scene.camera == "moving":
            found = _once(found, scene.raised)
        scene.raised += found
        accidents = [one for one in scene.raised if is_accident(one) and one.confidence >= WATCHING.likely]
        for one in found:
            if is_accident(one) or not any(leads_into(one, accident) for accident in accidents):
                view = scene.memory.name if scene.camera == "fixed" else ""
                yield replace(one, camera=scene.camera, conditions=self._around(one, scene), view=view)

    def _around(self, occurrence: Occurrence, scene: Scene) -> tuple[Condition, ...]:
        stops = [one for one in scene.manoeuvres if one.name == "stops" and one.end >= occurrence.start]
        return (
            *(replace(one, start=occurrence.start, end=occurrence.end) for one in self._conditions),
            *(Condition("ego", one.name, one.start, one.end, 1.0) for one in stops),
        )


def _once(found: list[Occurrence], raised: list[Occurrence]) -> list[Occurrence]:
    """A dashcam may both see and feel one blow."""
    kept: list[Occurrence] = []
    for one in sorted(found, key=lambda one: -one.confidence):
        likely = (other for other in raised + kept if is_accident(other) and other.confidence >= WATCHING.likely)
        if not (is_accident(one) and any(abs(other.at - one.at) <= WATCHING.same_seconds for other in likely)):
            kept.append(one)
    return kept
