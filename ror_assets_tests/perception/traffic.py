"""Drawn traffic before a fixed camera. A road user is its picture, and a function from the time to its place."""

import numpy as np

from ror_assets.perception.records import Frame
from ror_assets.perception.scene.points import Points, grey_of
from ror_assets_tests.perception.films import BLUE, HEIGHT, RED, WIDTH, road, sliding, texture

SPEED = 80
_PAD = 60


def body(colour, width=30, height=20, seed=1):
    return (np.dstack([texture(seed, width, height, 110, 255)] * 3) * colour).astype(np.uint8)


def driving(sets_out, y, way=1, colour=BLUE):
    """Across the picture in about 4 s: to the right, or with -1 to the left."""
    return body(colour), lambda time: (WIDTH / 2 + way * (SPEED * (time - sets_out) - WIDTH / 2 - 20), y)


def stopping(at, x, y, until=np.inf):
    """It comes from the left, is at rest from this time, and may drive on."""

    def place(time):
        left = SPEED * (0.5 - sliding(time - at + 1, 1) - min(time - at + 1, 0))
        return x - left + 12 * max(0, time - until) ** 2, y

    return body(RED, seed=2), place


def walking(x, y):
    return body((0.1, 1, 0.1), 10, 25), lambda time: (x + 9 * time, y)


def frames(seconds, *users, seed=0, start=0):
    ground = np.pad(road(seed), ((_PAD, _PAD), (_PAD, _PAD), (0, 0)))
    for time in np.arange(round(seconds * 10)) / 10:
        image = ground.copy()
        for picture, place in users:
            (x, y), (height, width) = place(time), picture.shape[:2]
            if -width < x < WIDTH + width:
                left, top = round(x - width / 2) + _PAD, round(y - height / 2) + _PAD
                image[top : top + height, left : left + width] = picture
        yield Frame(start + float(time), image[_PAD : _PAD + HEIGHT, _PAD : _PAD + WIDTH])


def steps(shown):
    points = Points()
    return [step for frame in shown if (step := points.update(frame.time, grey_of(frame.image)))]
