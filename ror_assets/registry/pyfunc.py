"""What `mlflow.pyfunc.load_model` gives for a registered system. Stored versions name this module: it must not move."""

import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from ror_assets.answering.system import ask
from ror_assets.errors import RorError
from ror_assets.project.stores import Stores
from ror_assets.registry.systems import Bundle, open_bundle


class AskingModel:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._stores = tempfile.TemporaryDirectory(prefix="ror-")

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """A row of results for each row of `video` and `question`, given as a DataFrame, a dict or a list of dicts."""
        if isinstance(model_input, dict) and not any(pd.api.types.is_list_like(one) for one in model_input.values()):
            model_input = [model_input]
        asked = pd.DataFrame(model_input)
        if not {"video", "question"} <= set(asked.columns) or asked[["video", "question"]].isna().any(axis=None):
            raise RorError("Give each row a `video`, the path of a video file, and a `question`.")
        system, stores = self._bundle.manifest.system, Stores(Path(self._stores.name))
        results: dict[int, dict[str, Any]] = {}
        for video, rows in asked.reset_index(drop=True).groupby(asked["video"].map(str).to_numpy(), sort=False):
            answers = ask(system, self._bundle.folder, stores, Path(str(video)), [str(one) for one in rows["question"]])
            results |= {row: {"video": video, **asdict(one)} for row, one in zip(rows.index, answers, strict=True)}
        return pd.DataFrame([results[row] for row in range(len(asked))], index=asked.index)


def _load_pyfunc(data_path: str) -> AskingModel:
    return AskingModel(open_bundle(Path(data_path)))
