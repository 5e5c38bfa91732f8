from pathlib import Path
from typing import Annotated

import typer

from ror_assets.cli.output import JsonFlag, RecipeOption


def report(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO_OR_DIR...", exists=True, help="Dashcam clips.")],
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Gets reports.csv and index.html.")],
    heatmaps: Annotated[
        Path | None, typer.Option(metavar="DIR", exists=True, file_okay=False, help="Gaze videos, named as the clips.")
    ] = None,
    recipe: RecipeOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write an incident report on each clip, with no set-up and no training."""
    from ror_assets.cli.results import run_and_show
    from ror_assets.defs.launch import default_assets
    from ror_assets.project.config import point_project

    project = point_project(out, recipe, {"incident_videos": videos, "heatmaps": heatmaps})
    run_and_show(project, default_assets(project, "incidents"), as_json)
