"""Where people and vehicles are in every frame, from a detector that looks at only a few."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from ror_assets.incidents.desk.pack.blurring import Patch
from ror_assets.perception.pictures import Image, cropped
from ror_assets.perception.records import Box
from ror_assets.video.frames import stream_images
from ror_assets.video.geometry import fit
from ror_assets.video.records import Video
from ror_assets.video.sampling import nearest
from ror_assets.video.timeline import timeline_of

_EDGE = 0.3
_FLOW_SIDE = 480
_SMALLEST_FLOW_SIDE = 64


def key_frames(video: Video, frames: range, every: float) -> list[int]:
    """The first, the last, and others evenly between them at most `every` seconds apart."""
    times = timeline_of(video).times
    first, last = times[frames[0]], times[frames[-1]]
    wanted = np.linspace(first, last, math.ceil((last - first) / every - 1e-6) + 1)
    return sorted({frames[0], *(frame for frame in nearest(times, wanted).tolist() if frame in frames), frames[-1]})


def follow(video: Video, found: Mapping[int, Sequence[Patch]]) -> dict[int, list[Patch]]:
    """From what was found in the key frames, what to blur in each frame from the first key to the last.

    Each box is carried along the optical flow to the key frame after it and to the one before. So a road user whom
    the detector misses in one key frame stays covered, and one who enters between two is covered from the start.
    """
    keys = sorted(found)
    frames = range(keys[0], keys[-1] + 1)
    boxes = {frame: list(found.get(frame, ())) for frame in frames}
    width, height = (max(side, _SMALLEST_FLOW_SIDE) for side in fit(video.width, video.height, _FLOW_SIDE))
    images = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in stream_images(video, frames, width, height))
    greys: list = [next(images)]
    for first, last in pairwise(keys):
        greys = [greys[-1], *islice(images, last - first)]
        for steps, carried in enumerate(_carried(found[first], greys), start=1):
            boxes[first + steps] += carried
        for steps, carried in enumerate(_carried(found[last], greys[::-1]), start=1):
            boxes[last - steps] += carried
    return boxes


def _carried(patches: Sequence[Patch], greys: Sequence[Image]) -> Iterator[Sequence[Patch]]:
    """Those of the first picture, in each of the others."""
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    for grey, following in pairwise(greys if patches else ()):
        flow = matcher.calc(grey, following, None) / np.array(grey.shape[::-1], np.float32)  # type: ignore[call-overload]
        patches = [replace(patch, box=_moved(patch.box, flow)) for patch in patches]
        yield patches


def _moved(box: Box, flow: NDArray[np.float32]) -> Box:
    # The box's edges are mostly background, which moves another way.
    across, down = box.width * _EDGE, box.height * _EDGE
    middle = cropped(flow, Box(box.left + across, box.top + down, box.right - across, box.bottom - down))
    x, y = np.median(middle, axis=(0, 1)).tolist()
    return Box(box.left + x, box.top + y, box.right + x, box.bottom + y)
