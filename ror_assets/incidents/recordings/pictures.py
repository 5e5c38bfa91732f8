"""Small pictures of a video, by which two files are known to show the same footage."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ror_assets.video.frames import stream_images
from ror_assets.video.records import Video

Pictures = NDArray[np.int16]

SIZE = (96, 54)
# In levels of 255. Encoding a frame again stays below both; a road user that has moved passes the second.
_MOST_NOISE, _CHANGED = 4.0, 40
_MOST_CHANGED_SHARE = 0.001


def pictures(video: Video, frames: Sequence[int]) -> Pictures:
    return np.array(list(stream_images(video, frames, *SIZE)), np.int16)


def distance(a: Pictures, b: Pictures) -> NDArray[np.float64]:
    """The root of the mean square difference of each pair, in which a small thing that moves outweighs noise."""
    return np.sqrt(np.square(a - b, dtype=np.float32).mean(axis=(-3, -2, -1), dtype=np.float64))


def is_same(a: Pictures, b: Pictures) -> bool:
    difference = np.abs(a - b)
    return bool(difference.mean() <= _MOST_NOISE and (difference > _CHANGED).mean() <= _MOST_CHANGED_SHARE)
