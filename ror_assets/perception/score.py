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


TWO_PARTIES = "two parties"
"""Two detected road users meet at a clear angle, as in 45% of crashes and 10% of the nearest false alarms."""
STANDING = Score(
    -4.53,
    {
        "bend": (0.26, 2.43),
        "kick": (0.13, 5.86),
        "closing": (1.07, 0.42),
        "wrench": (0.06, 0.71),
        "gains": (0.0, -4.42),
        "recedes": (0.11, -1.89),
        "all jerk": (0.12, -5.09),
        "whole": (0.42, -3.73),
        "crowd": (1.15, -1.14),
        "border": (0.0, -2.98),
        "goes on": (2.89, -0.98),
        "stands": (-2.94, 0.81),
        "wreck": (-0.58, 1.26),
        "wreck is new": (0.0, 1.2),
        TWO_PARTIES: (0.0, 1.5),
    },
)
"""Of a camera that stands still. `python -m benchmarks.incidents --fit` gives it: see docs/perception.md."""
FIRST_BLOW = Score(
    0,
    {
        "bend": (0.26, 0.87),
        "kick": (0.13, 0.65),
        "closing": (1.07, 0.52),
        "gains": (0.0, -4.6),
        "all jerk": (0.12, -1.0),
        "whole": (0.42, -0.85),
        "crowd": (1.15, -0.76),
        "border": (0.0, -1.52),
    },
)
"""Which moment of a crash is its contact. What follows, such as a wreck that comes to rest, follows them all."""
DRIVING = Score(-2.6, {"touch": (0, 2.36), "wreck ahead": (0, 2.8)})
"""Of a dashcam on its way. It is set by eye, on five crashes and a few jolts of ordinary driving."""
