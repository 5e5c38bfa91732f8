from pathlib import Path
from typing import Annotated

import typer

from ror_assets.cli.output import ProjectOption


def ui(
    project: ProjectOption = Path(),
    port: Annotated[int, typer.Option(min=1, max=65535, help="Dagster's port.")] = 3000,
    mlflow_port: Annotated[int, typer.Option(min=1, max=65535, help="MLflow's port.")] = 5000,
) -> None:
    """Serve Dagster, with its schedule and sensors, and MLflow on 127.0.0.1."""
    from ror_assets.defs.servers import serve
    from ror_assets.project.config import load_project

    serve(load_project(project), port, mlflow_port)
