"""Cuts and scales pictures."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ror_assets.perception.records import Box

Image = NDArray[np.uint8]
"""RGB, shaped (height, width, 3)."""
Vectors = NDArray[np.float32]

WHOLE = Box(0, 0, 1, 1)
_BETWEEN_CAPTIONS = Box(0, 0.12, 1, 0.88)
"""A covered camera still writes its name and the time along an edge."""
_THUMBNAIL, _FAINTEST_EDGE = (64, 36), 12


def resized(image: Image, width: int, height: int) -> Image:
    shrinks = width * height < image.shape[0] * image.shape[1]
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC))


def cropped(image: NDArray, box: Box) -> NDArray:
    """At least one pixel, however small the box."""
    height, width = image.shape[:2]
    left, top = min(max(0, int(box.left * width)), width - 1), min(max(0, int(box.top * height)), height - 1)
    return image[top : max(top + 1, round(box.bottom * height)), left : max(left + 1, round(box.right * width))]


def square_around(x: float, y: float, side: float, aspect: float) -> Box:
    """A box that is square in pixels and inside the frame. `side` is a share of the side of a square of equal area."""
    width, height = min(1.0, side / aspect**0.5), min(1.0, side * aspect**0.5)
    left, top = min(max(x - width / 2, 0), 1 - width), min(max(y - height / 2, 0), 1 - height)
    return Box(*(round(float(edge), 3) for edge in (left, top, left + width, top + height)))


def is_blank(image: Image) -> bool:
    """Whether it has no edge but noise, as when the lens is covered or the signal is lost."""
    small = resized(cropped(image, _BETWEEN_CAPTIONS), *_THUMBNAIL)
    return bool(np.abs(cv2.Laplacian(small, cv2.CV_16S)).max() < _FAINTEST_EDGE)
