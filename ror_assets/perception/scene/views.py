"""Tells whether two frames show the same view, whatever the traffic and the light."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ror_assets.perception.scene.points import Grey, likeness

Fingerprint = NDArray[np.uint8]

SAME_VIEW = 0.35
_COLUMNS, _ROWS, _BLOCK = 6, 5, 12
_BLUR = 2
_FLAT = 4
"""The spread of a block below which it shows nothing, as the sky does."""
_FEWEST_BLOCKS = 6
SHAPE = (_COLUMNS * _ROWS, _BLOCK**2)


def fingerprint(image: Grey) -> Fingerprint:
    """The detail of each block of the frame."""
    small = cv2.resize(image, (_COLUMNS * _BLOCK, _ROWS * _BLOCK), interpolation=cv2.INTER_AREA)
    detail = cv2.addWeighted(small, 2, cv2.GaussianBlur(small, (0, 0), _BLUR), -2, 128)
    return np.asarray(detail, np.uint8).reshape(_ROWS, _BLOCK, _COLUMNS, _BLOCK).swapaxes(1, 2).reshape(SHAPE)


def sameness(one: Fingerprint, other: Fingerprint) -> float:
    """That of the middling block: traffic changes some, and a logo or a clock is the same in every view."""
    shown = np.maximum(one.std(1), other.std(1)) > _FLAT
    return float(np.median(likeness(one[shown], other[shown]))) if shown.sum() >= _FEWEST_BLOCKS else 0.0
