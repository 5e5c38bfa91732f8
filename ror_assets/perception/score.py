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
    -4.85,
    {
        "bend": (0.24, 2.7),
        "kick": (0.1, 4.18),
        "closing": (0.41, 0.24),
        "wrench": (0.06, 1.56),
        "gains": (0.0, -3.73),
        "recedes": (0.05, -2.02),
        "all jerk": (0.1, -3.75),
        "whole": (0.45, -3.73),
        "crowd": (1.16, -0.28),
        "border": (0.0, -3.85),
        "goes on": (2.64, -0.78),
        "stands": (-2.96, 0.17),
        "nothing stays": (0.46, -1.32),
        "wreck": (-0.99, 1.21),
        "wreck is new": (0.0, 2.08),
        TWO_PARTIES: (0.0, 1.5),
    },
)
"""Of a camera that stands still. `python -m benchmarks.incidents --fit` gives it: see docs/perception.md."""
_BLOW_WEIGHTS = {
    "bend": 1.34,
    "kick": -0.33,
    "closing": 0.7,
    "gains": -0.96,
    "all jerk": -1.71,
    "whole": -1.02,
    "crowd": -0.92,
    "border": -0.93,
}
FIRST_BLOW = Score(0, {name: (STANDING.cues[name][0], weight) for name, weight in _BLOW_WEIGHTS.items()})
"""Which moment of a crash is its contact. What follows, such as a wreck that comes to rest, follows them all."""
DRIVING = Score(-2.6, {"touch": (0, 2.36), "wreck ahead": (0, 2.8)})
"""Of a dashcam on its way. It is set by eye, on five crashes and a few jolts of ordinary driving."""
