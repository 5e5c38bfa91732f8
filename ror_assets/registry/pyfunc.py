"""What `mlflow.pyfunc.load_model` gives for a registered system. Stored versions name this module: it must not move."""

import tempfile
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.protos.databricks_pb2 import INVALID_PARAMETER_VALUE

from ror_assets.errors import RorError
from ror_assets.project.stores import Stores
from ror_assets.reasoning.session import Session
from ror_assets.reasoning.typed_questions import typed_question
from ror_assets.registry.systems import Bundle, open_bundle
from ror_assets.video.probe import probe


class RequestError(RorError, MlflowException):
    """MLflow's server passes on the message of its own errors, and hides any other behind a traceback."""


class AskingModel:
    def __init__(self, bundle: Bundle, keep_loaded: bool = True) -> None:
        self._stores = tempfile.TemporaryDirectory(prefix="ror-")
        self._session = Session(bundle.manifest.system, bundle.folder, Stores(Path(self._stores.name)), keep_loaded)
        # MLflow's server gives each request a thread, and a model answers one at a time.
        self._lock = threading.Lock()

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """A row of results for each row of `video` and `question`, given as a DataFrame, a dict or a list of dicts."""
        try:
            with self._lock:
                return self._answers(_rows(model_input))
        except RorError as error:
            raise RequestError(str(error), INVALID_PARAMETER_VALUE) from error

    def _answers(self, asked: pd.DataFrame) -> pd.DataFrame:
        by_video = asked.reset_index(drop=True).groupby(asked["video"].map(str).to_numpy(), sort=False)
        # Every row is checked before any model works.
        planned = [
            (
                str(path),
                probe(Path(str(path))),
                {row: typed_question("", str(one)) for row, one in rows["question"].items()},
            )
            for path, rows in by_video
        ]
        results: dict[object, dict[str, Any]] = {}
        for path, video, items in planned:
            answers = self._session.ask(video, list(items.values()))
            results |= {row: {"video": path, **asdict(one)} for row, one in zip(items, answers, strict=True)}
        answered = pd.DataFrame([results[row] for row in range(len(asked))], index=asked.index)
        return answered.assign(question=asked["question"].map(str).to_numpy())


def _rows(model_input: Any) -> pd.DataFrame:
    # MLflow's server turns the values of a JSON request into arrays, even single ones.
    if isinstance(model_input, dict):
        model_input = {key: one.tolist() if isinstance(one, np.ndarray) else one for key, one in model_input.items()}
        if not any(pd.api.types.is_list_like(one) for one in model_input.values()):
            model_input = [model_input]
    rule = "Give each row a `video`, the path of a video file, and a `question`."
    try:
        asked = pd.DataFrame(model_input.tolist() if isinstance(model_input, np.ndarray) else model_input)
    except (ValueError, TypeError) as error:
        raise RorError(rule) from error
    if not {"video", "question"} <= set(asked.columns) or asked[["video", "question"]].isna().any(axis=None):
        raise RorError(rule)
    return asked


def _load_pyfunc(data_path: str, model_config: dict[str, Any] | None = None) -> AskingModel:
    return AskingModel(open_bundle(Path(data_path)), (model_config or {}).get("keep_loaded", True))
