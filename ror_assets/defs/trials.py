"""Runs the graph on a few videos, beside the project."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Protocol

import dagster as dg

from ror_assets.defs.build import declare
from ror_assets.defs.data.splitting import read_ledger
from ror_assets.defs.launch import bring_up_to_date
from ror_assets.defs.resources import Record, Tables
from ror_assets.errors import RorError
from ror_assets.preflight.planning.selection import few_videos, of_every_length
from ror_assets.preflight.planning.side_project import side_project
from ror_assets.progress import notice
from ror_assets.project.layout import Project

ANNOTATIONS, TEST_QUESTIONS, CLIPS = "raw_annotations", "test_questions", "incident_videos"
"""The tables through which videos enter the graph."""

_SPLITS = 3


class Editor(Protocol):
    def rows(self, asset: str, table: str, kind: type, made: list[Any]) -> list[Any]: ...


class EditedTables(Tables):
    """Lets an editor change the rows that assets write, so that no asset needs to know of trials."""

    editor: dg.ResourceDependency[object]

    def write(self, kind: type[Record], records: Iterable[Record], table: str | None = None) -> None:
        editor: Editor = self.editor  # type: ignore[assignment]
        super().write(kind, editor.rows(self._asset, table or self._asset, kind, list(records)), table)


def edited_tables(project: Project, editor: Editor) -> Tables:
    return EditedTables(project=project, graph=declare(project).graph, editor=editor)


class _Limit:
    def __init__(self, trial: Project, limit: int, annotated: int) -> None:
        self._trial, self._limit, self._annotated = trial, limit, annotated

    def rows(self, asset: str, table: str, kind: type, made: list[Any]) -> list[Any]:
        if table == ANNOTATIONS:
            splits = {entry.video_id: entry.home or entry.split for entry in read_ledger(self._trial)}
            chosen = few_videos(made, self._annotated, self._trial, splits)
        elif table == TEST_QUESTIONS:
            chosen = few_videos(made, self._limit, self._trial, {})
        elif table == CLIPS:
            chosen = {clip.video_id for clip in of_every_length(made, self._limit)}
        else:
            return made
        return [row for row in made if row.video_id in chosen]


def run_limited(project: Project, names: Sequence[str], limit: int) -> tuple[Project, dict[str, bool]]:
    """The trial's own project, and whether each asset had to be made. It shares the project's stores."""
    if limit < 1:
        raise RorError(f"A trial needs at least one video, and the limit is {limit}.")
    if project.recipe.evaluate.models:
        evaluate = project.recipe.evaluate.model_copy(update={"limit": limit})
        project = replace(project, recipe=project.recipe.model_copy(update={"evaluate": evaluate}))
    annotated, needed = limit, declare(project).needed(names)
    if limit < _SPLITS and any(node.name == "splits" for node in needed):
        notice(f"Training, validation and the holdout need a video each, so the trial takes {_SPLITS} annotated ones.")
        annotated = _SPLITS
    trial = side_project(project, project.trials / str(limit), shared=project.stores.root)
    with _own_registry():
        return trial, bring_up_to_date(trial, names, {"tables": edited_tables(trial, _Limit(trial, limit, annotated))})


@contextmanager
def _own_registry() -> Iterator[None]:
    """A trial's adapters and systems must not reach the team's MLflow server."""
    names = ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI")
    hidden = {name: os.environ.pop(name) for name in names if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)
