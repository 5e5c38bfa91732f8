from pathlib import Path
from typing import Annotated

import typer

from ror_assets.cli.output import ProjectOption, stdout


def export(
    specialist: Annotated[str, typer.Argument(help="A key of the recipe's `specialists`, such as reason.")],
    out: Annotated[Path, typer.Option(help="A new folder.")],
    merge: Annotated[bool, typer.Option("--merge", help="Write a whole model with the adapter merged in.")] = False,
    project: ProjectOption = Path(),
) -> None:
    """Bring a specialist's adapter up to date, write it with a model card, and print how vLLM serves it."""
    from ror_assets.api.projects import open_project
    from ror_assets.progress import console
    from ror_assets.project.config import load_project
    from ror_assets.reasoning.training.exporting import serving_command

    console.print(f"Wrote {open_project(project).export(specialist, out, merge=merge)}. Serve it with:")
    loaded = load_project(project)
    model = loaded.recipe.models[loaded.recipe.specialists[specialist].model]
    stdout.print(serving_command(specialist, out, model, loaded.stores), soft_wrap=True, markup=False)
