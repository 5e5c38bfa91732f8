"""Fits the score of a standing camera's moments, on the cameras that are not set aside."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from benchmarks.incidents.clips import Clip
from ror_assets.incidents.events.labels import Crash
from ror_assets.perception.records import Moment, Seen
from ror_assets.perception.rules.collisions import LIMITS
from ror_assets.perception.score import FIRST_BLOW, STANDING, TWO_PARTIES, Score, cue_of

_WELL_BEFORE, _AT_IT, _NEAR = 1.2, (-0.6, 1.0), 0.3
_PULL = 0.5
"""The inverse strength of the penalty on weights, for cues of unit spread."""
_FITTED = [name for name in STANDING.cues if name != TWO_PARTIES]
_UNTIL_PARTIES_ARE_SEEN = 0.3
"""Log-odds. The detector looks only at likely moments, so its cue is not fitted, and this offsets its mean gain."""
_APPROACH = 2.3
"""For so many seconds before a crash, a moment near its place is of its parties, and no calm one."""
_BLOW_SPREAD, _BLOW_PULL = (0.5, 0.25), 1.5
"""How near to its labelled time and place a moment is the contact; and the penalty on weights."""


@dataclass(frozen=True)
class Example:
    scene: str
    moment: Moment
    is_crash: bool


def examples(clips: Sequence[Clip], seen: Mapping[str, Seen]) -> list[Example]:
    """Of the moments that were looked at, the surest at a crash is one, and those well before it are none."""
    found = []
    for clip in (one for one in clips if not one.is_dashcam and not one.is_set_aside):
        moments = [one for one in seen[clip.label.video].moments if any(cue.name == "wreck" for cue in one.cues)]
        crash = next(iter(clip.label.crashes), None)
        contact = crash.contact if crash else math.inf
        calm = (
            one for one in moments if one.time < contact - (_APPROACH if _apart(one, crash) < _NEAR else _WELL_BEFORE)
        )
        found += [Example(clip.scene, one, False) for one in calm]
        at_it = [one for one in moments if _AT_IT[0] < one.time - contact < _AT_IT[1] and _apart(one, crash) < _NEAR]
        found += [Example(clip.scene, max(at_it, key=lambda one: one.risk), True)] if at_it else []
    return found


def _apart(moment: Moment, crash: Crash | None) -> float:
    return 0 if crash is None or crash.x is None else math.dist((moment.x, moment.y), (crash.x, crash.y))


def fitted(examples: Sequence[Example]) -> Score:
    """The shipped weights chose where the networks looked, so a new fit differs a little from them."""
    given = [{cue.name: cue.value for cue in one.moment.cues} for one in examples]
    values = np.array([[cues.get(name, np.nan) for name in _FITTED] for cues in given])
    crashes = np.array([one.is_crash for one in examples])
    usual, spread = np.nanmedian(values[~crashes], 0), np.nanstd(values, 0)
    model = LogisticRegression(C=_PULL).fit(np.nan_to_num((values - usual) / spread), crashes)
    weights = zip(usual.round(2).tolist(), (model.coef_[0] / spread).round(2).tolist(), strict=True)
    intercept = round(float(model.intercept_[0]) - _UNTIL_PARTIES_ARE_SEEN, 2)
    return Score(intercept, {**STANDING.cues, **dict(zip(_FITTED, weights, strict=True))})


def left_out(examples: Sequence[Example]) -> list[tuple[Example, float]]:
    """Each with its risk under weights that were fitted without its camera."""
    scenes = {one.scene for one in examples}
    scores = {scene: fitted([one for one in examples if one.scene != scene]) for scene in scenes}
    return [(one, scores[one.scene].risk(one.moment.cues)) for one in examples]


def first_blow(clips: Sequence[Clip], seen: Mapping[str, Seen]) -> dict[str, float]:
    """The weights under which, of the moments around a crash's surest, its contact is the likeliest."""
    choices = []
    for clip, crash in [(one, crash) for one in clips for crash in one.label.crashes]:
        moments = [one for one in seen[clip.label.video].moments if _apart(one, crash) < LIMITS.same_place]
        if near := [one for one in moments if abs(one.time - crash.contact) < LIMITS.first_blow[1]]:
            surest = max(near, key=lambda one: one.risk).time
            moments = [one for one in moments if LIMITS.first_blow[0] < one.time - surest < LIMITS.first_blow[1]]
            rows = [
                [*(cue_of(one.cues, name) for name in FIRST_BLOW.cues), *np.maximum(0, (late, -late))]
                for one, late in ((one, one.time - surest) for one in moments)
            ]
            errors = np.array([(one.time - crash.contact, _apart(one, crash)) for one in moments]) / _BLOW_SPREAD
            choices.append((np.array(rows), np.exp(log_softmax(-(errors**2).sum(1)))))
    spread = np.concatenate([rows for rows, _ in choices]).std(0)

    def loss(weights: np.ndarray) -> float:
        surprise = -sum(right @ log_softmax(rows / spread @ weights) for rows, right in choices)
        return surprise + _BLOW_PULL * weights @ weights / 2

    weights = minimize(loss, np.zeros_like(spread)).x / spread
    return dict(zip((*FIRST_BLOW.cues, "later", "earlier"), weights.round(2).tolist(), strict=True))
