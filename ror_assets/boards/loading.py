"""Finds the board that a name, a project or a user's file means."""

from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from ror_assets.boards.board import Board, task
from ror_assets.boards.fetv import FETV
from ror_assets.boards.metrics import METRICS, CorpusMetric
from ror_assets.boards.psi_vqa import PSI_VQA
from ror_assets.boards.tar import TAR
from ror_assets.dataset.tasks import Task
from ror_assets.errors import RorError
from ror_assets.files import digest, expanded, file_digest
from ror_assets.project.config import load_project
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.project.python_file import load_module
from ror_assets.project.settings.board import BoardSettings, TaskSettings

BOARDS = {board.name: board for board in (TAR, PSI_VQA, FETV)}


def board_of(project: Project) -> Board:
    return build_board(project.inputs.board, project.root)


def submission_file(project: Project) -> Path:
    return project.out / f"submission{board_of(project).files.suffix}"


def board_identity(board: Board) -> str:
    """Changes when a task does, or one of the user's files behind the board."""
    return digest(board.name, list(board.tasks.values()), [file_digest(path) for path in board.sources])


def find_board(name: str | None, folder: Path = Path()) -> Board:
    """The board that `--board` names. Without a name it is that of the project in `folder`, or else TAR."""
    if (name is None or not (_built_in(name) or is_python(name))) and (folder / CONFIG_FILE).is_file():
        own = board_of(load_project(folder))
        if name in (None, own.name):
            return own
    return _named(name or TAR.name, Path())


def board_setting(name: str, folder: Path) -> str:
    """`--board` as the ror.yaml in `folder` must spell it. A board that cannot be loaded is refused."""
    board = _named(name, Path())
    if not board.sources:
        return board.name
    file, variable = split_reference(name)
    path, root = file.resolve(), folder.resolve()
    return ":".join(
        filter(None, [(path.relative_to(root) if path.is_relative_to(root) else path).as_posix(), variable])
    )


def is_python(reference: str) -> bool:
    """Whether it is `file.py`, or `file.py:NAME`."""
    return reference.endswith(".py") or ".py:" in reference


def split_reference(reference: str) -> tuple[Path, str]:
    file, _, name = (reference, "", "") if reference.endswith(".py") else reference.rpartition(":")
    return expanded(file), name


def build_board(settings: BoardSettings, root: Path) -> Board:
    """Files are named relative to `root`."""
    base = _named(settings.extends, root) if settings.extends else None
    if base and not settings.tasks and settings.name in (None, base.name):
        return base
    tasks, metrics, sources = (dict(base.tasks), dict(base.metrics), list(base.sources)) if base else ({}, {}, [])
    defined_in: dict[str, Path] = {}
    for name, own in settings.tasks.items():
        if own.metric and is_python(own.metric):
            file, function = split_reference(own.metric)
            metrics[function] = getattr(_module(root / file), function, None)  # type: ignore[assignment]
            if not (callable(metrics[function]) or isinstance(metrics[function], CorpusMetric)):
                raise RorError(f"board.tasks.{name}.metric: {own.metric} names no function. Write {file}:FUNCTION.")
            own, sources = own.model_copy(update={"metric": function}), [*sources, root / file]
            defined_in[name] = root / file
        tasks[name] = _task(name, own, tasks.get(name))
    _refuse_namesakes(tasks, defined_in, base.metrics if base else METRICS)
    name, files = (base.name, base.files) if base else ("own", None)
    retyped = {task for task, own in settings.tasks.items() if own.answer}
    structure = {task: answers for task, answers in (base.structure if base else {}).items() if task not in retyped}
    structure |= {task: own.each_clip for task, own in settings.tasks.items() if own.each_clip is not None}
    stated = {task: answers for task, answers in structure.items() if answers}
    board = Board(settings.name or name, tasks.values(), metrics, files, structure=stated)
    board.sources = tuple(dict.fromkeys(sources))
    return board


def _refuse_namesakes(tasks: Mapping[str, Task], defined_in: Mapping[str, Path], earlier: Collection[str]) -> None:
    """A board has one metric of each name, so the later function would score the other's task too."""
    for name, file in defined_in.items():
        metric = tasks[name].metric
        unstated = None if metric in earlier else file
        for other in tasks.values():
            if other.metric == metric and defined_in.get(other.name, unstated) != file:
                raise RorError(
                    f"board.tasks.{name}.metric: the task {other.name} has another metric named {metric}. "
                    f"Rename the function in {file}."
                )


def _task(name: str, settings: TaskSettings, base: Task | None) -> Task:
    given: dict[str, Any] = settings.model_dump(exclude_none=True, exclude={"each_clip"})
    if base is None or "answer" in given:
        kept: dict[str, Any] = {"question": base.question, "weight": base.weight} if base else {}
        return task(name, **kept | given)
    return replace(base, options=() if "values" in given else base.options, **given)


def _built_in(name: str) -> Board | None:
    return BOARDS.get(name.lower().replace("_", "-"))


def _named(name: str, root: Path) -> Board:
    if board := _built_in(name):
        return board
    if not is_python(name):
        raise RorError(
            f"There is no board named {name!r:.60}. Choose from {', '.join(BOARDS)}, name a Python file that defines "
            "one, or name its project with -p DIR."
        )
    file, variable = split_reference(name)
    members = vars(_module(root / file)).items()
    # A file may import a built-in board to extend it.
    boards = {key: one for key, one in members if isinstance(one, Board) and all(one is not b for b in BOARDS.values())}
    chosen = [one for key, one in boards.items() if variable in ("", key, one.name)]
    if len(chosen) != 1:
        fix = f"Name one of {', '.join(f'{file}:{key}' for key in boards)}" if boards else "Add `BOARD = Board(...)`"
        raise RorError(f"{name} must name one Board, and names {len(chosen)}. {fix}.")
    board = copy(chosen[0])
    board.sources = (root / file,)
    return board


def _module(path: Path) -> ModuleType:
    if not path.is_file():
        raise RorError(f"{path} does not exist. Correct the board's file name.")
    return load_module(path)
