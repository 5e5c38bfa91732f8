from pathlib import Path
from typing import Annotated

import typer

from ror_assets.cli.output import BoardOption, RecipeOption, stdout
from ror_assets.errors import RorError


def init(
    folder: Annotated[Path, typer.Argument(help="The new project's folder.")],
    annotations: Annotated[Path | None, typer.Option(metavar="PATH", exists=True, help="A file or a folder.")] = None,
    videos: Annotated[Path | None, typer.Option(metavar="DIR", file_okay=False, help="The annotated videos.")] = None,
    test: Annotated[Path | None, typer.Option(metavar="FILE", exists=True, help="Questions to answer.")] = None,
    incidents: Annotated[Path | None, typer.Option(metavar="DIR", exists=True, help="Clips to report on.")] = None,
    facts: Annotated[
        Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Your own facts about the videos.")
    ] = None,
    recipe: RecipeOption = None,
    board: BoardOption = None,
) -> None:
    """Start a project for annotated videos, for incident reports, or for both."""
    from shlex import quote

    from ror_assets.boards.loading import board_setting
    from ror_assets.progress import notice
    from ror_assets.project.config import create_project, point_project
    from ror_assets.reasoning.claims.own_facts import FactFile
    from ror_assets.reasoning.claims.sheet import roles_seeing_frames

    if test and not annotations:
        raise RorError("--test needs --annotations: the specialists that answer it are trained on them.")
    if videos and not videos.exists():
        notice(f"{videos} does not exist yet. The audit and the splits run without it.")
    values = {"annotations": annotations, "videos": videos, "test": test, "incident_videos": incidents}
    own = facts and {"file": FactFile(facts).path}
    project = create_project(folder, recipe, values | {"board": board and board_setting(board, folder), "facts": own})
    if facts and annotations and not videos and roles_seeing_frames(project.recipe):
        sees = {"sees": "facts"}
        specialists = {name: dict(sees) for name in project.recipe.specialists}
        roles = {"specialists": specialists} | {role: dict(sees) for role in ("traces", "audit", "judge")}
        project = point_project(folder, None, roles)
        notice("With no --videos, every role is shown the facts in place of frames.")
    stdout.print(f"Wrote {project.root / 'ror.yaml'} with the recipe {project.recipe_name}.", soft_wrap=True)
    first = "" if annotations or incidents else "name `annotations` or `incident_videos` there, then "
    stdout.print(f"Next: {first}ror run -p {quote(str(folder))}", soft_wrap=True)
