"""The geometry of the page's plots. Positions are percentages of the plot's width or height."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

_TICKS = 5
_POINTS = 240


@dataclass(frozen=True)
class Axis:
    ticks: tuple[float, ...]
    """Round numbers, the first and last of which are the axis's ends."""

    def at(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


def axis_over(values: Iterable[float | None]) -> Axis:
    known = [value for value in values if value is not None] or [0.0]
    low, high = min(known), max(known)
    if high - low < 1e-4:
        low, high = low - 0.01, high + 0.01
    rough = (high - low) / _TICKS
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return Axis(tuple(round(n * step, 10) for n in range(math.floor(low / step), math.ceil(high / step) + 1)))


@dataclass(frozen=True)
class Curve:
    points: str
    """For an SVG polyline, with y counted from the top."""
    axis: Axis
    steps: int
    first: float
    last: float


def loss_curve(losses: Sequence[float]) -> Curve | None:
    """A long run is averaged over runs of steps, so that its trend shows through the noise."""
    finite = np.array([loss for loss in losses if math.isfinite(loss)])
    if not finite.size:
        return None
    means = [float(run.mean()) for run in np.array_split(finite, min(finite.size, _POINTS))]
    axis = axis_over([0.0, *means])
    # One step is drawn as a level line.
    drawn = means * 2 if len(means) == 1 else means
    points = " ".join(f"{100 * n / (len(drawn) - 1):.2f},{100 - axis.at(mean):.2f}" for n, mean in enumerate(drawn))
    return Curve(points, axis, len(losses), means[0], means[-1])
