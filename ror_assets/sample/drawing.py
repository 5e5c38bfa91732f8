"""Draws a scene as a traffic camera above the junction would film it."""

import math
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ror_assets.sample.scenes import (
    BRAKE_SECONDS,
    COLOURS,
    HEIGHT,
    LANE,
    RATE,
    STOP_LINE,
    WIDTH,
    Pose,
    Scene,
    Vehicle,
)
from ror_assets.video.encode import write_video

Colour = tuple[int, ...]

# Pillow draws hard edges, which shrinking smooths.
_SCALE = 2
_CENTRE = Pose(0, 0, 0)
_PAINT, _ASPHALT, _PAVEMENT, _GLASS = (232, 232, 224), (74, 76, 82), (176, 174, 168), (28, 38, 52)
_ROOFS = ((168, 120, 98), (142, 146, 156), (190, 172, 140))


class _Pen:
    """Draws in a pose's own axes: x ahead, y to its right."""

    def __init__(self, image: Image.Image, pose: Pose = _CENTRE) -> None:
        self._draw = ImageDraw.Draw(image, "RGBA")
        self._origin = complex(pose.x + WIDTH / 2, pose.y + HEIGHT / 2)
        self._turn = complex(math.cos(math.radians(pose.heading)), math.sin(math.radians(pose.heading)))

    def _at(self, x: float, y: float) -> tuple[float, float]:
        point = (self._origin + complex(x, y) * self._turn) * _SCALE
        return point.real, point.imag

    def shape(self, points: Sequence[tuple[float, float]], colour: Colour) -> None:
        self._draw.polygon([self._at(*point) for point in points], colour)

    def box(self, left: float, top: float, right: float, bottom: float, colour: Colour, bevel: float = 0) -> None:
        upper = [(left, top + bevel), (left + bevel, top), (right - bevel, top), (right, top + bevel)]
        self.shape([*upper, *((x, top + bottom - y) for x, y in reversed(upper))], colour)

    def disc(self, x: float, y: float, radius: float, colour: Colour) -> None:
        self._draw.circle(self._at(x, y), radius * _SCALE, colour)


def write_scene(path: Path, scene: Scene) -> None:
    count = round(scene.duration * RATE)
    write_video(path, _images(scene, count), [frame / RATE for frame in range(count + 1)])


def _images(scene: Scene, count: int) -> Iterator[NDArray[np.uint8]]:
    junction = _junction(scene)
    for frame in range(count):
        time, image = frame / RATE, junction.copy()
        if scene.kind == "near_miss":
            _skid_marks(image, scene, time)
        _vehicle(image, scene.main, scene.main_pose(time), scene.night)
        _vehicle(image, scene.side, scene.side_pose(time), scene.night)
        if scene.kind == "collision" and time >= scene.moment:
            _impact(image, scene, time - scene.moment)
        image = image.reduce(_SCALE)
        _captions(image, scene, time)
        yield np.asarray(image)


def _junction(scene: Scene) -> Image.Image:
    image = Image.new("RGB", (WIDTH * _SCALE, HEIGHT * _SCALE), (122, 152, 98))
    pen, chance = _Pen(image), random.Random(scene.scenery_seed)
    for half, colour in ((LANE + 12, _PAVEMENT), (LANE, _ASPHALT)):
        pen.box(-WIDTH, -half, WIDTH, half, colour)
        pen.box(-half, -HEIGHT, half, HEIGHT, colour)
    for right, down in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        _house_and_trees(pen, right * chance.randint(185, 205), down * chance.randint(108, 120), chance)

    arms = {heading: _Pen(image, Pose(0, 0, heading)) for heading in (0, 90, 180, 270)}
    for arm in arms.values():
        for across in range(-LANE + 5, LANE - 5, 11):
            arm.box(-LANE - 19, across, -LANE - 4, across + 6, _PAINT)
        arm.box(-STOP_LINE - 1.5, 0, -STOP_LINE + 1.5, LANE, _PAINT)
        for start in range(-WIDTH // 2, -STOP_LINE - 16, 30):
            arm.box(start, -1, start + 16, 1, _PAINT)
    if scene.night:
        pen.box(-WIDTH, -HEIGHT, WIDTH, HEIGHT, (6, 10, 36, 170))
    for heading, arm in arms.items():
        arm.box(-STOP_LINE - 22, LANE + 4, -STOP_LINE + 4, LANE + 20, (16, 16, 18), bevel=3)
        red = heading in (90, 270)
        arm.disc(-STOP_LINE - 3, LANE + 12, 5.5, (255, 44, 36) if red else (58, 30, 30))
        arm.disc(-STOP_LINE - 15, LANE + 12, 5.5, (28, 52, 34) if red else (44, 240, 96))
    return image


def _house_and_trees(pen: _Pen, x: int, y: int, chance: random.Random) -> None:
    pen.box(x - 36, y - 24, x + 44, y + 32, (0, 0, 0, 60))
    pen.box(x - 40, y - 28, x + 40, y + 28, chance.choice(_ROOFS))
    pen.box(x - 40, y, x + 40, y + 28, (0, 0, 0, 40))
    for offset in (-16, 22):
        tree = x - math.copysign(chance.randint(64, 80), x), y + offset + chance.randint(-4, 4)
        pen.disc(tree[0] + 3, tree[1] + 3, 14, (0, 0, 0, 60))
        pen.disc(*tree, 14, (62, 104, 58))
        pen.disc(tree[0] - 3, tree[1] - 3, 8, (82, 124, 70))


def _vehicle(image: Image.Image, vehicle: Vehicle, pose: Pose, night: bool) -> None:
    pen, front, flank = _Pen(image, pose), vehicle.length / 2, vehicle.width / 2
    if night:
        pen.shape([(front, -flank + 2), (front + 60, -24), (front + 60, 24), (front, flank - 2)], (255, 244, 180, 60))
    _Pen(image, Pose(pose.x + 3, pose.y + 3, pose.heading)).box(-front, -flank, front, flank, (0, 0, 0, 80), bevel=5)
    for axle in (-front + 13, front - 13):
        pen.box(axle - 5, -flank - 1.5, axle + 5, flank + 1.5, (14, 14, 14))
    colour = COLOURS[vehicle.colour]
    pen.box(-front, -flank, front, flank, colour, bevel=5 if vehicle.body == "car" else 3)

    screen = front - {"car": 15, "van": 11, "bus": 4}[vehicle.body]
    pen.shape([(screen, 3 - flank), (screen, flank - 3), (screen - 8, flank - 5), (screen - 8, 5 - flank)], _GLASS)
    if vehicle.body == "car":
        pen.box(-front + 8, 5 - flank, -front + 14, flank - 5, _GLASS)
    else:
        for rib in range(int(-front + 8), int(screen - 16), 10 if vehicle.body == "van" else 24):
            pen.box(rib, 6 - flank, rib + (2 if vehicle.body == "van" else 12), flank - 6, (0, 0, 0, 55))
    for y in (5 - flank, flank - 5):
        pen.box(front - 3, y - 2.5, front, y + 2.5, (255, 250, 200))
        pen.box(-front, y - 2.5, -front + 2, y + 2.5, (150, 16, 16))


def _skid_marks(image: Image.Image, scene: Scene, time: float) -> None:
    began = scene.moment - BRAKE_SECONDS
    if time > began:
        start = scene.main_pose(began)
        rear, length = -scene.main.length / 2, abs(scene.main_pose(time).x - start.x)
        for y in (-10, 10):
            _Pen(image, start).box(rear, y - 2, rear + length + 8, y + 2, (8, 8, 8, 200))


def _impact(image: Image.Image, scene: Scene, since: float) -> None:
    pen, chance = _Pen(image, scene.side_pose(scene.moment + since)), random.Random(scene.scenery_seed)
    x = scene.side.length / 2
    for _ in range(18):
        reach = min(since * 3 + 0.2, 1)
        pen.disc(x + chance.uniform(-26, 8) * reach, chance.uniform(-44, 44) * reach, 1.5, (226, 226, 232))
    for _ in range(5):
        drift = min(since, 1.5)
        puff = x + chance.uniform(-12, 12) * drift, chance.uniform(-14, 14) * drift
        pen.disc(*puff, 6 + 7 * drift, (205, 205, 205, 70))
    if since < 0.7:
        for size, colour in ((24, (255, 120, 20)), (13, (255, 236, 110))):
            spikes = [(size if spike % 2 else size / 2, spike * math.tau / 16) for spike in range(16)]
            pen.shape([(x + reach * math.cos(angle), reach * math.sin(angle)) for reach, angle in spikes], colour)


def _captions(image: Image.Image, scene: Scene, time: float) -> None:
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(17)
    minutes, seconds = divmod(scene.clock + int(time), 60)
    for text, at, anchor in (
        (f"{minutes // 60:02d}:{minutes % 60:02d}:{seconds:02d}", (6, 6), "lt"),
        (f"CAM {scene.camera}", (WIDTH - 6, 6), "rt"),
        (scene.place, (WIDTH // 2, HEIGHT - 7), "ms"),
    ):
        left, top, right, bottom = draw.textbbox(at, text, font, anchor)
        draw.rectangle((left - 6, top - 6, right + 6, bottom + 7), (24, 24, 24))
        draw.text(at, text, (245, 245, 245), font, anchor)
