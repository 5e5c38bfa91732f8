"""Which frames a clip stands for."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ror_assets.errors import RorError
from ror_assets.video.clock import Seconds
from ror_assets.video.records import Clip
from ror_assets.video.timeline import timeline_of


def clip_indices(clip: Clip) -> tuple[int, ...]:
    if clip.indices is None:
        return evenly_spaced(timeline_of(clip.video).times, clip.frames.count)
    if not clip.indices or not all(0 <= index < clip.video.frame_count for index in clip.indices):
        raise RorError(
            f"{clip.video.path} has frames 0 to {clip.video.frame_count - 1}, and {list(clip.indices)} were asked for."
        )
    return clip.indices


def evenly_spaced(times: Seconds, count: int) -> tuple[int, ...]:
    """`count` different frames from the first to the last, or all if there are fewer. A lone one is the middle."""
    if count >= len(times):
        return tuple(range(len(times)))
    moments = np.linspace(0, times[-1], count) if count > 1 else [times[-1] / 2]
    # In a pause, several moments meet one frame: the later ones move on, leaving room for the rest.
    order = np.arange(count)
    slack = np.maximum.accumulate(nearest(times, moments) - order).clip(max=len(times) - count)
    return tuple((slack + order).tolist())


def nearest(times: Seconds, moments: ArrayLike) -> NDArray[np.intp]:
    """The frame nearest to each moment."""
    after = np.searchsorted(times, moments).clip(max=len(times) - 1)
    before = (after - 1).clip(min=0)
    return np.where(moments - times[before] <= times[after] - moments, before, after)
