"""A whole video as tiny pictures, and any box of those at any coarser size."""

import math
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ror_assets.files import atomic_file
from ror_assets.video.frames import stream_images
from ror_assets.video.records import Video
from ror_assets.video.sampling import nearest
from ror_assets.video.timeline import timeline_of

Thumbnails = NDArray[np.uint8]
"""Shaped (thumbnails, SIDE, SIDE, 3)."""
Pictures = NDArray[np.float32]
Span = tuple[float, float]
"""From and to, as shares of a side."""
WHOLE: Span = (0.0, 1.0)

RATE = 5
"""Thumbnails a second."""
SIDE = 32
LONGEST_SECONDS = 3600
# Each is the mean of so many frames, or fast motion would look different in a copy that starts a frame later.
_BLENDED = 3


def thumbnails(video: Video, cache: Path) -> Thumbnails:
    """`cache` is a folder to keep them in."""
    entry = cache / f"{video.digest}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.load(entry)
    count = max(1, math.floor(min(video.duration, LONGEST_SECONDS) * RATE))
    wanted = nearest(timeline_of(video).times, np.arange(count * _BLENDED) / (RATE * _BLENDED))
    rising, places = np.unique(wanted, return_inverse=True)
    images = np.fromiter(stream_images(video, rising.tolist(), SIDE, SIDE), np.dtype((np.uint8, (SIDE, SIDE, 3))))
    blended = np.stack([images[same].mean(axis=0).round().astype(np.uint8) for same in places.reshape(-1, _BLENDED)])
    with atomic_file(entry) as draft, draft.open("wb") as file:
        np.save(file, blended)
    return blended


def grey(colours: Thumbnails) -> Pictures:
    return np.einsum("tyxc->tyx", colours, dtype=np.float32) / 3


def boxed(pictures: Pictures, across: Span, down: Span, cells: int) -> Pictures:
    """The box of each picture, as one row of `cells` squared means."""
    return (_averaging(down, cells) @ pictures @ _averaging(across, cells).T).reshape(len(pictures), cells * cells)


@lru_cache(maxsize=4096)
def _averaging(span: Span, cells: int) -> Pictures:
    """The matrix that takes a row of pixels to the means of equal parts of the span."""
    edges, pixels = np.linspace(*span, cells + 1)[:, None] * SIDE, np.arange(SIDE)
    shares = (np.minimum(edges[1:], pixels + 1) - np.maximum(edges[:-1], pixels)).clip(0)
    return (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)


def unit(rows: Pictures, least: float) -> Pictures:
    """Each row about its mean, of length 1. One that varies by less than `least` levels is shorter."""
    rows = rows - rows.mean(axis=-1, keepdims=True)
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), least * math.sqrt(rows.shape[-1]))
