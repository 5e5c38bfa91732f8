"""Projects on the drawn sample, with tiny random models or a scripted one."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import yaml

from ror_assets.project.recipes import overlay
from ror_assets_tests.video_files import write_video

SHORT_REPLIES = {
    "frames": {"count": 2, "size": 64},
    "traces": {"retries": 0, "max_tokens": 4, "observations": 1},
    "answering": {"trace_tokens": 4, "answer_tokens": 4, "closed_tokens": 4},
    "specialists": {name: {"training": {"epochs": 1}} for name in ("reason", "recite")},
    "grounding": {"place_names": False},
    "scoring": {"resamples": 200},
}

# The paper's method on the small models. It measures nothing, so it needs language models alone.
FRAMES_ONLY = overlay(
    SHORT_REPLIES,
    {
        "recipe": "cpu",
        "observer": False,
        "audit": {"against_facts": False},
        "traces": {"style": "whole", "sees": "frames", "check_truth": False},
        "specialists": {"reason": {"sees": "frames"}, "recite": {"sees": "frames"}},
        "answering": {"confidence": False, "choose_by": "reply"},
        "judge": {"policy": "calibrated", "compare": ["neutral", "winner_last"], "routing": "by_task"},
        "grounding": {"validate_edits": False, "settle": False},
    },
)


def configure(folder, **settings):
    """Lay settings over the project's ror.yaml."""
    path = folder / "ror.yaml"
    folder.mkdir(parents=True, exist_ok=True)
    old = yaml.safe_load(path.read_text()) if path.exists() else {}
    path.write_text(yaml.safe_dump(overlay(old, settings), sort_keys=False))
    return folder


def write_questions(folder, videos):
    """Far quicker than the drawn sample: two questions on each of these videos and on a test video, and one clip."""
    noise = np.random.default_rng(0).integers(0, 256, (videos + 2, 4, 6, 10, 3), dtype=np.uint8)
    names = [f"{name}.mp4" for name in ("ash", "birch", "cedar", "elm", "fir", "oak")[: videos + 1]]
    files = [*(folder / "videos" / name for name in names), folder / "clips" / "one.mp4"]
    for path, frames in zip(files, noise, strict=True):
        write_video(path, list(frames.repeat(16, axis=1).repeat(16, axis=2)), rate=2)
    asked = [("bcq", "Does the van stop?", "Yes"), ("open_qa", "What does the bus do?", "It turns left.")]
    rows = pd.DataFrame(
        [(name, *one) for name in names for one in asked], columns=["video_id", "task", "question", "answer"]
    )
    rows[:-2].to_csv(folder / "train.csv", index=False)
    rows[-2:].drop(columns="answer").to_csv(folder / "test.csv", index=False)
    paths = {"annotations": "train.csv", "test": "test.csv", "videos": "videos", "incidents": "clips"}
    return SimpleNamespace(**{key: folder / name for key, name in paths.items()})


def annotated(sample):
    return {"annotations": str(sample.annotations), "videos": str(sample.videos), "test": str(sample.test)}


def table(folder, name):
    return pd.read_parquet(folder / "tables" / f"{name}.parquet")
