"""Files cut from one long shot, in which a block moves across a still scene."""

import numpy as np

from ror_assets.video.probe import probe
from ror_assets_tests.video_files import write_video

RATE = 10


def scene(number, seed=0):
    image = np.kron(np.random.default_rng(seed).integers(0, 140, (6, 10, 3)), np.ones((16, 16, 1))).astype(np.uint8)
    left, top = 3 * number % 135, 8 + 3 * number // 135 % 4 * 20
    image[top : top + 20, left : left + 25] = 255
    return image


def cut(path, start, end, seed=0, **settings):
    frames = [scene(number, seed) for number in range(round(start * RATE), round(end * RATE))]
    return probe(write_video(path, frames, RATE, **settings), path.stem)
