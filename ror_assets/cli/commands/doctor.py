from collections.abc import Iterator
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

import typer

from ror_assets.cli.output import JsonFlag, ProjectOption, RecipeOption, print_json, stdout
from ror_assets.errors import RorError

if TYPE_CHECKING:
    from ror_assets.project.layout import Project
    from ror_assets.vlm.server.check import Diagnosis

_STYLES = {"ok": None, "warning": "yellow", "error": "red"}
_MARGIN = " " * 9


def doctor(project: ProjectOption = Path(), recipe: RecipeOption = None, as_json: JsonFlag = False) -> None:
    """Check that this machine can run the project's recipe, or another: devices, memory, disk, videos and servers."""
    from ror_assets.doctor.target import project_to_examine

    examined = project_to_examine(project, recipe)
    diagnoses = []
    for diagnosis in _diagnoses(examined):
        diagnoses.append(diagnosis)
        if not as_json:
            text = f"{diagnosis.subject}: {diagnosis.message}" + (f"\nFix: {diagnosis.fix}" if diagnosis.fix else "")
            line = f"{diagnosis.level:<{len(_MARGIN)}}{indent(text, _MARGIN).lstrip()}"
            stdout.print(line, style=_STYLES[diagnosis.level], soft_wrap=True)
    errors, warnings = (sum(diagnosis.level == level for diagnosis in diagnoses) for level in ("error", "warning"))
    if as_json:
        print_json({"ok": not errors, "recipe": examined.recipe_name, "findings": diagnoses})
    else:
        stdout.print(f"\nRecipe {examined.recipe_name}: {errors} error(s), {warnings} warning(s).", soft_wrap=True)
    if errors:
        raise typer.Exit(1)


def _diagnoses(project: "Project") -> Iterator["Diagnosis"]:
    from ror_assets.defs.cluster import require_cluster
    from ror_assets.doctor.examination import examine
    from ror_assets.doctor.machine import this_machine
    from ror_assets.vlm.server.check import Diagnosis

    yield from examine(project, this_machine())
    if project.recipe.execution.engine == "celery":
        try:
            require_cluster()
        except RorError as error:
            yield Diagnosis("error", "celery", str(error), "Put that right, or set `execution.engine: local`.")
        else:
            yield Diagnosis(
                "ok", "celery", "Redis and PostgreSQL answer. Run `ror doctor` on each worker's machine too."
            )
