"""Projects on the drawn sample, with tiny random models or a scripted one."""

import pandas as pd
import yaml

from ror_assets.project.recipes import overlay

SHORT_REPLIES = {
    "frames": {"count": 2, "size": 64},
    "traces": {"retries": 0, "sentence_tokens": 3, "max_tokens": 4, "observations": 1},
    "answering": {"trace_tokens": 4, "answer_tokens": 4, "closed_tokens": 4},
    "grounding": {"place_names": False},
    "scoring": {"resamples": 200},
}


def configure(folder, **settings):
    """Lay settings over the project's ror.yaml."""
    path = folder / "ror.yaml"
    folder.mkdir(parents=True, exist_ok=True)
    old = yaml.safe_load(path.read_text()) if path.exists() else {}
    path.write_text(yaml.safe_dump(overlay(old, settings), sort_keys=False))
    return folder


def annotated(sample):
    return {"annotations": str(sample.annotations), "videos": str(sample.videos), "test": str(sample.test)}


def table(folder, name):
    return pd.read_parquet(folder / "tables" / f"{name}.parquet")
