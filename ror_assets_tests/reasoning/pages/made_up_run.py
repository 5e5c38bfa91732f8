"""Records of a run that never happened, to fill the report with."""

import random
from pathlib import Path

import numpy as np

from ror_assets.dataset.audit import Finding
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import TASKS
from ror_assets.perception.records import Fact
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.reasoning.pages.run_report import RunReport
from ror_assets.reasoning.pages.significance import significance_rows
from ror_assets.reasoning.records import BiasFigure, Candidate, Verdict
from ror_assets.reasoning.traces.records import TraceFigure
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.tar import oracle_scores
from ror_assets.video.records import Clip, Frames, Video

LEVELS = {"base": 0.2, "blind": 0.3, "reason": 0.45, "recite": 0.5}
TRACE = "<observe>\n" + "At <1.5 seconds> a van slows at the junction while a cyclist waits. " * 36 + "\n</observe>"


class GreyFrames:
    def load(self, clip):
        images = np.linspace(40, 220, 8, dtype=np.uint8)[:, None, None, None] * np.ones((8, 36, 64, 3), np.uint8)
        return Frames(images, tuple(n / 2 for n in range(8)), tuple(range(8)))


def made_up_items(videos, text=""):
    return [
        Item(
            f"{n}-{task}{text}",
            f"clips/{n:04}{text}.mp4",
            task,
            f"Question {n}? {text}",
            "",
            "",
            answer=f"Gold. {text}",
        )
        for n in range(videos)
        for task in TASKS
    ]


def made_up_run(items, text="", **changes):
    """`text` is added wherever a user or a model could put words. Every third item overrules `recite`."""
    chance = random.Random(0)
    candidates, verdicts, scores = [], [], []
    for place, item in enumerate(items):
        about = ("holdout", item.item_id, item.video_id, item.task)
        values = {system: min(1.0, chance.gauss(level, 0.15)) for system, level in LEVELS.items()}
        winner = "recite" if place % 3 else "reason"
        values |= {"routing": values["recite"], f"neutral{text}": values["reason"]}
        values |= dict.fromkeys(("calibrated", "judged", "with_place_names"), values[winner])
        if TASKS[item.task].metric == "miou" and place % 4 == 3:
            values["base"] = None
        scores += [ItemScore(system, *about, value) for system, value in values.items()]
        candidates += [
            Candidate(system, *about, f"{system} says {place}. {text}", TRACE + text if system == "reason" else "")
            for system in LEVELS
        ]
        verdicts.append(
            Verdict("calibrated", *about, winner, f"{winner} says {place}. {text}", "recite", f"judge{text}")
        )
    scores += oracle_scores(scores, ("reason", "recite"))
    records = {
        "scoring": ScoringSettings(),
        "title": f"Junctions {text}",
        "items": items,
        "clips": {
            item.video_id: Clip(Video(item.video_id, Path(item.video_id), "", 4, 8, 64, 36), FrameSettings())
            for item in items
        },
        "frames": GreyFrames(),
        "candidates": candidates,
        "verdicts": verdicts,
        "scores": scores,
        "significance": significance_rows(scores, 200, 0, "calibrated"),
        "bias": [
            BiasFigure("last_position_rate", "all", "", 0.72, 300),
            BiasFigure("swap_survival", "all", "", None, 0),
            BiasFigure("oracle_gap_recovered", "open_qa", f"calibrated{text}", -0.25, 40),
        ],
        "findings": [
            Finding(i.item_id, i.video_id, i.task, "timestamp", "rule", f"00:21:80 {text}") for i in items[:3]
        ],
        "trace_figures": [TraceFigure("mean words", 120.0, 450.0), TraceFigure("share accepted", None, 0.9)],
        "losses": {
            f"reason{text}": [2 / (1 + step / 90) + chance.random() / 3 for step in range(900)],
            "recite": [1.0],
        },
        "facts": [
            Fact(video, "road user", "stops", 0.5, 2.0, 0.91, f"A van stops. {text}")
            for video in {item.video_id for item in items}
        ],
        "warnings": [text] if text else [],
    }
    return RunReport(**records | changes)
