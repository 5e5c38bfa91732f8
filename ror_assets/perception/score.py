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
        given = {cue.name: cue.value for cue in cues}
        added = (weight * (given.get(name, usual) - usual) for name, (usual, weight) in self.cues.items())
        return round(float(expit(self.usual + sum(added))), 4)


def cue_of(cues: Iterable[Cue], name: str) -> float:
    return next((cue.value for cue in cues if cue.name == name), 0)


STANDING = Score(
    -5.7,
    {
        "bend": (0.25, 6.8),
        "closing": (0.4, 0.86),
        "border": (0, -0.95),
        "slowing": (0.1, 0.72),
        "wreck": (0, 0.95),
        "wreck is new": (0, 0.92),
    },
)
"""Of a camera that stands still. `python -m benchmarks.incidents --fit` gives it: see docs/perception.md."""
DRIVING = Score(-1.53, {"touch": (0, 2.36), "wreck ahead": (0, 2.8)})
"""Of a dashcam on its way. It rests on five crashes."""
