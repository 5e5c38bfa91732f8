from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ror_assets.cli.output import ProjectOption
from ror_assets.errors import RorError


class Queue(StrEnum):
    cpu = "cpu"
    gpu = "gpu"


def worker(
    project: ProjectOption = Path(),
    queue: Annotated[
        list[Queue] | None,
        typer.Option(case_sensitive=False, help="Take only model steps (gpu), or only the rest. By default, both."),
    ] = None,
) -> None:
    """Run the project's steps as `ror run` sends them, one at a time. Start one worker for each GPU."""
    from ror_assets.defs.cluster import require_cluster
    from ror_assets.project.config import load_project
    from ror_assets.project.layout import CONFIG_FILE

    loaded = load_project(project)
    if loaded.recipe.execution.engine != "celery":
        raise RorError(f"{loaded.root / CONFIG_FILE} sends no steps to workers. Set `execution: {{engine: celery}}`.")
    require_cluster()

    from ror_assets.defs.celery_worker import serve_steps

    raise typer.Exit(serve_steps(loaded, [kind.value for kind in Queue if not queue or kind in queue]))
