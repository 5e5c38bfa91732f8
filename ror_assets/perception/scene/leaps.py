"""Finds where a fast vehicle went, when it moved too far between two frames for its points to be followed.

Distances are pixels of the scaled frame.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Leaping:
    group: float = 16
    """Lost points so near to each other are taken for one thing."""
    fewest: int = 4
    most_groups: int = 4
    patch: int = 12
    """Half the side of the piece that is sought."""
    furthest: int = 72
    shortest: float = 4
    alike: float = 0.7
    swerve: tuple[float, float] = (6, 1.3)
    """A thing whose speed is known lands within so many pixels, and so many times its step, of where it was going."""


LEAPING = Leaping()
_SHRINK = 2


def leaps(
    last: NDArray[np.uint8], image: NDArray[np.uint8], lost: NDArray, expected: NDArray
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """The rows of the lost points whose surroundings are found again, and how far each of those went."""
    steps = np.full(lost.shape, np.nan, np.float32)
    if len(lost) >= LEAPING.fewest:
        near = np.abs(lost[:, None] - lost).max(-1) < LEAPING.group
        before, after = (cv2.pyrDown(one) for one in (last, image))
        for _ in range(LEAPING.most_groups):
            group = near[near.sum(1).argmax()].copy()
            if group.sum() < LEAPING.fewest:
                break
            known = expected[group][expected[group].any(1)]
            steps[group] = _leap(before, after, lost[group].mean(0), np.median(known, 0) if len(known) > 1 else None)
            near[:, group] = False
    rows = np.flatnonzero(np.hypot(*steps.T) >= LEAPING.shortest)
    return rows, steps[rows]


def _leap(before: NDArray, after: NDArray, place: NDArray, expected: NDArray | None) -> NDArray | float:
    """NaN if nothing is like it."""
    half, size = LEAPING.patch // _SHRINK, np.array(before.shape[::-1])
    reach = LEAPING.furthest if expected is None else LEAPING.swerve[0] + LEAPING.swerve[1] * np.hypot(*expected)
    reach = min(reach, LEAPING.furthest)
    corner = (place / _SHRINK - half).clip(0, size - 2 * half).astype(int)
    aim = corner + (0 if expected is None else expected / _SHRINK)
    start = (aim - reach / _SHRINK).clip(0, size - 2 * half).astype(int)
    end = (aim + reach / _SHRINK).clip(0, size - 2 * half).astype(int) + 2 * half
    piece = before[corner[1] : corner[1] + 2 * half, corner[0] : corner[0] + 2 * half]
    _, best, _, at = cv2.minMaxLoc(
        cv2.matchTemplate(after[start[1] : end[1], start[0] : end[0]], piece, cv2.TM_CCOEFF_NORMED)
    )
    return (start + at - corner) * _SHRINK if best >= LEAPING.alike else np.nan
