"""The event score: a logistic regression from a moment's cues to the probability that it is a collision."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from scipy.special import expit

from ror_assets.perception.records import Cue


@dataclass(frozen=True)
class Score:
    usual: float
    """The log-odds of a moment whose cues are all usual."""
    cues: Mapping[str, tuple[float, float]]
    """Each cue's usual value, and the log-odds that one more of it adds. One that was not measured counts as usual."""

    def risk(self, cues: Iterable[Cue]) -> float:
        return round(float(expit(self.log_odds(cues))), 4)

    def log_odds(self, cues: Iterable[Cue]) -> float:
        given = {cue.name: cue.value for cue in cues}
        added = (weight * (given.get(name, usual) - usual) for name, (usual, weight) in self.cues.items())
        return self.usual + sum(added)


def cue_of(cues: Iterable[Cue], name: str) -> float:
    return next((cue.value for cue in cues if cue.name == name), 0)


STANDING = Score(
    -4.98,
    {
        "bend": (0.24, 3.34),
        "kick": (0.13, 4.18),
        "spin": (0.15, 1.54),
        "closing": (0.1, 0.71),
        "slowing": (0.12, 0.94),
        "whole": (0.16, -3.34),
        "crowd": (0.95, -1.94),
        "size": (0.59, -3.05),
        "border": (0.0, -2.08),
        "stands": (-1.64, 0.87),
        "wreck": (-0.63, 1.0),
        "wreck is new": (0.0, 1.54),
    },
)
"""Of a camera that stands still. `python -m benchmarks.incidents --fit` gives it: see docs/perception.md."""
DRIVING = Score(-2.6, {"touch": (0, 2.36), "wreck ahead": (0, 2.8)})
"""Of a dashcam on its way. It is set by eye, on five crashes and a few jolts of ordinary driving."""
