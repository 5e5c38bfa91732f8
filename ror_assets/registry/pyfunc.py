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

from ror_assets.dataset.items import RawItem
from ror_assets.errors import RorError
from ror_assets.perception.records import Fact
from ror_assets.project.stores import Stores
from ror_assets.reasoning.ask.session import Champion, Session
from ror_assets.reasoning.claims.own_facts import MOST_CHARACTERS, Told, told_facts
from ror_assets.reasoning.senses import Senses, gather_facts
from ror_assets.reasoning.stages import OpenModel
from ror_assets.reasoning.typed_questions import typed_question
from ror_assets.registry.systems import Bundle, open_bundle
from ror_assets.registry.video_folders import allowed_video
from ror_assets.video.probe import probe
from ror_assets.video.records import Video


class RequestError(RorError, MlflowException):
    """MLflow's server passes on the message of its own errors, and hides any other behind a traceback."""


class AskingModel:
    def __init__(self, bundle: Bundle, keep_loaded: bool = True, guess: bool = False) -> None:
        self._stores = tempfile.TemporaryDirectory(prefix="ror-")
        system, stores = bundle.manifest.system, Stores(Path(self._stores.name))

        def gather(video: Video, senses: Senses, _: OpenModel) -> list[Fact]:
            return gather_facts(system.perception, None, {video.video_id: video}, stores, senses)

        self._session = Session(gather, system.facts, stores, Champion(system, bundle.folder), keep_loaded)
        self._guess = guess
        # MLflow's server gives each request a thread, and a model answers one at a time.
        self._lock = threading.Lock()

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """A row of results for each row of `video` and `question`, given as a DataFrame, a dict or a list of dicts.

        A row may also have `facts`, a text about its video, and `guess`, which is true or false.
        """
        try:
            with self._lock:
                return self._answers(_rows(model_input))
        except RorError as error:
            raise RequestError(str(error), INVALID_PARAMETER_VALUE) from error

    def _answers(self, asked: pd.DataFrame) -> pd.DataFrame:
        groups: dict[tuple[str, str, bool], dict[int, RawItem]] = {}
        # Every row is checked before any model works.
        for place, row in enumerate(asked.to_dict("records")):
            about = str(row["video"]), _facts_in(row.get("facts")), _guess_in(row.get("guess"), self._guess)
            groups.setdefault(about, {})[place] = typed_question("", str(row["question"]))
        videos = {path: probe(allowed_video(path)) for path in dict.fromkeys(path for path, _, _ in groups)}
        results: dict[int, dict[str, Any]] = {}
        for (path, text, guess), items in groups.items():
            told = told_facts(videos[path].video_id, [Told(text)], videos[path].duration)
            answers = self._session.ask(videos[path], list(items.values()), guess, told)
            results |= {row: {"video": path, **asdict(one)} for row, one in zip(items, answers, strict=True)}
        answered = pd.DataFrame([results[row] for row in range(len(asked))], index=asked.index)
        return answered.assign(question=asked["question"].map(str).to_numpy())


def _rows(model_input: Any) -> pd.DataFrame:
    if isinstance(model_input, dict):
        model_input = {key: _plain(one) for key, one in model_input.items()}
        if not any(pd.api.types.is_list_like(one) for one in model_input.values()):
            model_input = [model_input]
    rule = "Give each row a `video`, the path of a video file, and a `question`."
    try:
        asked = pd.DataFrame(_plain(model_input)).map(_plain)
    except (ValueError, TypeError) as error:
        raise RorError(rule) from error
    if not {"video", "question"} <= set(asked.columns) or asked[["video", "question"]].isna().any(axis=None):
        raise RorError(rule)
    return asked


def _plain(value: Any) -> Any:
    """MLflow's server turns the values of a JSON request into arrays, even single ones."""
    return value.tolist() if isinstance(value, np.ndarray) else value


def _is_empty(cell: Any) -> bool:
    return not pd.api.types.is_list_like(cell) and pd.isna(cell)


def _facts_in(cell: Any) -> str:
    if _is_empty(cell):
        return ""
    if not isinstance(cell, str) or len(cell) > MOST_CHARACTERS:
        raise RorError(f"A row's `facts` must be one text, of at most {MOST_CHARACTERS:,} characters.")
    return cell


def _guess_in(cell: Any, otherwise: bool) -> bool:
    if _is_empty(cell):
        return otherwise
    if not isinstance(cell, bool | np.bool_):
        raise RorError("A row's `guess` must be true or false.")
    return bool(cell)


def _load_pyfunc(data_path: str, model_config: dict[str, Any] | None = None) -> AskingModel:
    config = model_config or {}
    return AskingModel(open_bundle(Path(data_path)), config.get("keep_loaded", True), config.get("guess", False))
