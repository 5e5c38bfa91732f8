"""The state of things that steps read and that are no assets: the user's files and model folders."""

import os
from collections.abc import Iterator
from pathlib import Path

from ror_assets.project.layout import Project

Listing = dict[str, tuple[int, int]]


def listing(project: Project, *paths: Path | None) -> Listing:
    """The size and modification time of each file at or under these paths."""
    found = {}
    for file in (file for path in paths if path for file in _files(project, path)):
        try:
            status = file.stat()
        except OSError:
            continue
        found[str(file)] = (status.st_size, status.st_mtime_ns)
    return found


def _files(project: Project, path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    # A project may lie inside the folder that it reads, and its own results must not count as new input.
    skipped = {os.path.realpath(own) for own in project.own_paths}
    for folder, children, names in os.walk(path, followlinks=True):
        skipped.add(os.path.realpath(folder))
        for entries in (children, names):
            visible = [name for name in entries if not name.startswith(".")]
            entries[:] = [name for name in visible if os.path.realpath(Path(folder, name)) not in skipped]
        yield from (Path(folder, name) for name in names)


def model_files(project: Project, *keys: str) -> Listing:
    """The weights of those models that are folders. A hub model is named by its id and `revision`."""
    return _folders(project, *(project.recipe.models[key].name for key in keys))


def scorer_files(project: Project) -> Listing:
    return _folders(project, project.recipe.scoring.bertscore_model)


def _folders(project: Project, *names: str) -> Listing:
    return listing(project, *(Path(name) for name in names if Path(name).is_absolute()))


def registry_state(project: Project) -> object:
    """Which MLflow registry is in use. Another one does not hold what was registered before."""
    return os.environ.get("MLFLOW_TRACKING_URI"), project.recipe.promotion.name
