"""Runs the judge's steps in order on candidates and scores that a test supplies."""

import json
import re
from dataclasses import dataclass

from ror_assets.dataset.tasks import TASKS
from ror_assets.project.settings.answering import JudgeSettings
from ror_assets.reasoning.judge.calibration import fit
from ror_assets.reasoning.judge.hearing import hear
from ror_assets.reasoning.judge.verdicts import decide
from ror_assets.reasoning.records import Calibration, Candidate, Route
from ror_assets_tests.scripted import ScriptedModel, make_clip

BY_A_MODEL = {"policy": "calibrated", "compare": ("neutral", "winner_last", "calibrated"), "routing": "by_task"}


def offer(system, item, answer, subset="holdout", **fields):
    return Candidate(system, subset, item.item_id, item.video_id, item.task, answer, **fields)


def routes_for(*systems):
    return [Route(task, rank, system, None) for task in TASKS for rank, system in enumerate(systems, start=1)]


def shown(choice):
    """The two answers in a judge's prompt, in order."""
    return [json.loads(text) for text in re.findall(r"^Candidate \d: (.*)$", choice.prompt, re.MULTILINE)]


@dataclass
class Session:
    model: ScriptedModel
    hearings: list
    calibration: Calibration
    verdicts: list

    def of(self, policy, item):
        (verdict,) = (one for one in self.verdicts if (one.policy, one.item_id) == (policy, item.item_id))
        return verdict


def sit(subsets, candidates, pick=None, routes=None, scores=(), clips=None, **settings):
    subsets = subsets if isinstance(subsets, dict) else {"holdout": subsets}
    if clips is None:
        clips = {video: make_clip(video) for video in {item.video_id for items in subsets.values() for item in items}}
    judge = JudgeSettings(model="judge", **BY_A_MODEL | settings)
    model = ScriptedModel(pick=pick or (lambda clip, choice: (1 / len(choice.options),) * len(choice.options)))
    hearings = hear(model, subsets, candidates, routes or routes_for("recite", "reason"), clips, judge)
    calibration = fit(hearings, scores, judge)
    return Session(model, hearings, calibration, decide(subsets, candidates, hearings, calibration, judge))
