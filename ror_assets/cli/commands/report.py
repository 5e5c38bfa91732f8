from pathlib import Path
from typing import Annotated

import typer

from ror_assets.cli.output import JsonFlag, RecipeOption
from ror_assets.errors import RorError


def report(
    videos: Annotated[list[Path], typer.Argument(exists=True, help="Dashcam clips.")],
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
    from ror_assets.project.layout import CONFIG_FILE, INCIDENT_FILES

    if not (out / CONFIG_FILE).exists() and (taken := [name for name in INCIDENT_FILES if (out / name).exists()]):
        raise RorError(f"{out / taken[0]} would be overwritten. Move it, or give --out another folder.")
    project = point_project(out, recipe, {"incident_videos": videos, "heatmaps": heatmaps})
    run_and_show(project, default_assets(project, "incidents"), as_json)
