"""Narrows down which videos each may be a copy of, without comparing every pair.

A sketch says coarsely what a second of video looks like, and where it moves. A few of each video's are its keys. Every
second of every video is then looked up among the keys, through many boxes.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from ror_assets.video.thumbnails import RATE, WHOLE, Pictures, Span, Thumbnails, boxed, grey, unit

_CELLS = 5
_SPANS = [
    (round(start, 3), round(start + size, 3))
    for size, places in ((1.0, 1), (0.8, 3), (0.62, 4))
    for start in np.linspace(0, 1 - size, places).tolist()
]
# The last are what a phone's upright picture keeps of a wide one.
_BOXES = [*product(_SPANS, _SPANS), *(((start / 6, start / 6 + 1 / 3), WHOLE) for start in range(5))]
_KEYS = 4
_MOTION_WEIGHT = 2.0
"""The clips of a fixed camera differ only in their motion."""
SHORTLIST = 48
"""So many videos are compared with each by all their keys."""
_NEIGHBOURS = 8
_Options = dict[str, bool | int | float | str]
_KD_TREES: _Options = {"algorithm": 1, "trees": 4}
_KEYS_CHECKED: _Options = {"checks": 48}


@dataclass(frozen=True, order=True)
class Fit:
    """How well a video's keys fit into another video, through the best box and the better way round."""

    nearness: float
    mirrored: bool
    box: tuple[Span, Span]


def keys_of(pictures: Thumbnails) -> Pictures:
    """The sketch of the liveliest second of each part of a video, and then the same mirrored."""
    looks, moves = _seconds(pictures)
    parts = np.array_split(np.resize(np.arange(len(looks)), max(len(looks), _KEYS)), _KEYS)
    chosen = [part[moves[part].sum(axis=(1, 2)).argmax()] for part in parts]
    ways = (looks[chosen], moves[chosen]), (looks[chosen, :, ::-1], moves[chosen, :, ::-1])
    return np.vstack([_sketches(*way, (WHOLE, WHOLE)) for way in ways])


class Index:
    def __init__(self, keys: Mapping[str, Pictures], shortlist: int = SHORTLIST) -> None:
        self._names, self._keys, self._shortlist = list(keys), np.stack(list(keys.values())), shortlist
        self._rows = np.vstack(list(self._keys))
        # The trees are drawn at random, and the splits must not be.
        cv2.setRNGSeed(0)
        self._trees = cv2.flann.Index(self._rows, _KD_TREES)

    def fits_in(self, name: str, pictures: Thumbnails) -> Iterator[tuple[str, Fit]]:
        """The other videos that fit best into this one."""
        looks, moves = (one[:: RATE // 2] for one in _seconds(pictures))
        sketches = [_sketches(looks, moves, box) for box in _BOXES]
        places = [place for place in self._nearest(sketches) if self._names[place] != name]
        if not places:
            return
        rows = np.vstack(list(self._keys[places]))
        best = np.stack([(box @ rows.T).max(axis=0) for box in sketches]).reshape(len(_BOXES), len(places), 2, _KEYS)
        # The better half of the keys, as the two videos may share only a part.
        fits = np.sort(best)[..., _KEYS // 2 :].mean(axis=-1).transpose(1, 0, 2).reshape(len(places), -1)
        for place, its in zip(places, fits, strict=True):
            box, mirrored = divmod(int(its.argmax()), 2)
            yield self._names[place], Fit(float(its.max()), bool(mirrored), _BOXES[box])

    def _nearest(self, sketches: Sequence[Pictures]) -> list[int]:
        """The trees check a fixed number of keys for each sketch, however many there are."""
        if len(self._names) <= self._shortlist:
            return list(range(len(self._names)))
        nearness = np.zeros(len(self._rows), np.float32)
        for box in sketches:
            found = np.asarray(self._trees.knnSearch(box, _NEIGHBOURS, params=_KEYS_CHECKED)[0], np.intp)
            np.maximum.at(nearness, found, np.einsum("sd,snd->sn", box, self._rows[found]))
        return np.argsort(-nearness.reshape(len(self._names), -1).max(axis=1), kind="stable")[
            : self._shortlist
        ].tolist()


def _seconds(colours: Thumbnails) -> tuple[Pictures, Pictures]:
    """What the second around each thumbnail looks like, and where it moves."""
    pictures = grey(colours)
    moved = np.abs(np.diff(pictures, axis=0, prepend=pictures[:1]))
    return uniform_filter1d(pictures, RATE, axis=0), uniform_filter1d(moved, RATE, axis=0)


def _sketches(looks: Pictures, moves: Pictures, box: tuple[Span, Span]) -> Pictures:
    return np.hstack([unit(boxed(looks, *box, _CELLS), 1), _MOTION_WEIGHT * unit(boxed(moves, *box, _CELLS), 0.05)])
