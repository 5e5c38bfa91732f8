"""Fits the score of a standing camera's moments, on the cameras that are not set aside."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.incidents.clips import Clip
from ror_assets.perception.records import Moment, Seen
from ror_assets.perception.score import STANDING, Score

_WELL_BEFORE, _AT_IT, _NEAR = 1.2, (-0.6, 1.0), 0.3
_PULL = 0.5
"""The inverse strength of the penalty on weights, for cues of unit spread."""
_CAUTION = 0.5
"""Log-odds. Crashes are far rarer before a real camera than in these clips."""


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
        found += [Example(clip.scene, one, False) for one in moments if one.time < contact - _WELL_BEFORE]
        at_it = [
            one
            for one in moments
            if _AT_IT[0] < one.time - contact < _AT_IT[1]
            and (crash.x is None or math.dist((one.x, one.y), (crash.x, crash.y)) < _NEAR)
        ]
        found += [Example(clip.scene, max(at_it, key=lambda one: one.risk), True)] if at_it else []
    return found


def fitted(examples: Sequence[Example]) -> Score:
    """The shipped weights chose where the networks looked, so a new fit differs a little from them."""
    given = [{cue.name: cue.value for cue in one.moment.cues} for one in examples]
    values = np.array([[cues.get(name, np.nan) for name in STANDING.cues] for cues in given])
    crashes = np.array([one.is_crash for one in examples])
    usual, spread = np.nanmedian(values[~crashes], 0), np.nanstd(values, 0)
    model = LogisticRegression(C=_PULL).fit(np.nan_to_num((values - usual) / spread), crashes)
    weights = zip(usual.round(2).tolist(), (model.coef_[0] / spread).round(2).tolist(), strict=True)
    return Score(round(float(model.intercept_[0]) - _CAUTION, 2), dict(zip(STANDING.cues, weights, strict=True)))


def left_out(examples: Sequence[Example]) -> list[tuple[Example, float]]:
    """Each with its risk under weights that were fitted without its camera."""
    scenes = {one.scene for one in examples}
    scores = {scene: fitted([one for one in examples if one.scene != scene]) for scene in scenes}
    return [(one, scores[one.scene].risk(one.moment.cues)) for one in examples]
