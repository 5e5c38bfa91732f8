"""A project with the same inputs and recipe as another, whose results land in a folder of its own."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ror_assets.boards.loading import is_python
from ror_assets.files import expanded, write_bytes
from ror_assets.project.layout import Project
from ror_assets.project.settings.operations import ExecutionSettings
from ror_assets.project.settings.section import Section


def side_project(project: Project, folder: Path, shared: Path) -> Project:
    """It starts from copies of the project's ledgers, and runs in one process. `shared` is in the project's stores."""
    recipe = _anchored(project.recipe, project.root).model_copy(update={"execution": ExecutionSettings()})
    side = replace(project, root=folder, inputs=_anchored(project.inputs, project.root), recipe=recipe, beside=project)
    link = folder / shared.relative_to(project.root)
    for needed in (shared, link.parent):
        needed.mkdir(parents=True, exist_ok=True)
    if not link.exists():
        # Relative, so that it holds when the project moves.
        link.symlink_to(os.path.relpath(shared.resolve(), link.parent.resolve()), target_is_directory=True)
    for theirs, ours in ((project.ledger, side.ledger), (project.clip_ledger, side.clip_ledger)):
        if theirs.exists() and not ours.exists():
            write_bytes(ours, theirs.read_bytes())
    return side


def _anchored(value: Any, root: Path) -> Any:
    """Settings whose files are named in full."""
    if isinstance(value, Section):
        return value.model_copy(update={name: _anchored(entry, root) for name, entry in value})
    if isinstance(value, dict):
        return {key: _anchored(entry, root) for key, entry in value.items()}
    if isinstance(value, tuple):
        return tuple(_anchored(entry, root) for entry in value)
    if isinstance(value, Path):
        return root / expanded(value)
    return str(root / expanded(value)) if isinstance(value, str) and is_python(value) else value
