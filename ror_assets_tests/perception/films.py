"""Short films of textured boxes on a textured road, whose every movement is known."""

import cv2
import numpy as np

from ror_assets.perception.scene.points import Points, grey_of
from ror_assets.video.probe import probe
from ror_assets_tests.video_files import write_video

WIDTH, HEIGHT = 320, 240
RED, BLUE = (1, 0.1, 0.1), (0.1, 0.1, 1)


def texture(seed, width, height, low, high):
    coarse = np.random.default_rng(seed).uniform(low, high, (height // 5, width // 5))
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 255)


def road(seed=0):
    blotches = cv2.resize(texture(seed, 40, 30, -50, 50), (WIDTH, HEIGHT))
    return np.dstack([(texture(seed, WIDTH, HEIGHT, 80, 140) + blotches).astype(np.uint8)] * 3)


def moved(image, right=0.0, down=0.0, zoom=1.0):
    matrix = np.float32([[zoom, 0, right + WIDTH / 2 * (1 - zoom)], [0, zoom, down + HEIGHT / 2 * (1 - zoom)]])
    return cv2.warpAffine(image, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)


def driven(image, seconds):
    """Every other band of the picture is nearer, and so grows faster."""
    far, near = (moved(image, zoom=np.exp(rate * seconds)) for rate in (0.12, 0.4))
    return np.where((np.arange(HEIGHT) // 40 % 2 == 0)[:, None, None], far, near)


def with_cars(image, *cars):
    """Each car is a colour and the place of its centre."""
    for number, (colour, (x, y)) in enumerate(cars):
        body = np.dstack([texture(number + 1, 40, 30, 110, 255)] * 3) * colour
        matrix = np.float32([[1, 0, x - 20], [0, 1, y - 15]])
        cover = cv2.warpAffine(np.ones((30, 40)), matrix, (WIDTH, HEIGHT))[..., None]
        image = image * (1 - cover) + cv2.warpAffine(body, matrix, (WIDTH, HEIGHT))
    return image.astype(np.uint8)


def sliding(since, seconds=0.8):
    """The seconds' worth of its first speed that something covers as it slides to rest."""
    since = min(max(since, 0), seconds)
    return since - since**2 / (2 * seconds)


def crash(time, ground, contact=1.5):
    """A red car from the left and a blue one from the top touch at (160, 105), and each throws the other aside."""
    before, after = min(time - contact, 0), sliding(time - contact)
    red = (160 + 80 * before + 45 * after, 120 + 50 * after)
    blue = (160 + 55 * after, 90 + 60 * before + 35 * after)
    return with_cars(ground, (RED, red), (BLUE, blue))


def passing(time, ground):
    """The same two cars pass the same place a second apart."""
    return with_cars(ground, (RED, (160 + 80 * (time - 1), 120)), (BLUE, (160, 120 + 60 * (time - 2.2))))


def near_miss(time, ground):
    """The red car brakes from 1 s on, and stops just short of the blue one."""
    red = (75 + 80 * min(time - 1, 0) + 80 * sliding(time - 1), 120)
    return with_cars(ground, (RED, red), (BLUE, (158, 120 + 60 * (time - 1.9))))


def film(path, *shots, rate=15):
    """Each shot is its seconds and a function from its own time to a picture."""
    frames = [picture(number / rate) for seconds, picture in shots for number in range(round(seconds * rate))]
    return probe(write_video(path, frames, rate, options={"crf": "14", "preset": "ultrafast"}))


def steps(one_shot, rate=10):
    (seconds, picture), points = one_shot, Points()
    times = (number / rate for number in range(round(seconds * rate)))
    return [step for time in times if (step := points.update(time, grey_of(picture(time))))]


def shot(action, seconds=3.6, seed=0, **details):
    ground = road(seed)
    return seconds, lambda time: action(time, ground, **details)
