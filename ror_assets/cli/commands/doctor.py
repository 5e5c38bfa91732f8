from collections.abc import Iterator
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ror_assets.cli.output import JsonFlag, ProjectOption, RecipeOption, print_json, stdout
from ror_assets.errors import RorError
from ror_assets.progress import notice

if TYPE_CHECKING:
    from ror_assets.project.layout import Project
    from ror_assets.vlm.server.check import Diagnosis

_STYLES = {"ok": None, "warning": "yellow", "error": "red"}
_MARGIN = " " * 9


def doctor(
    project: ProjectOption = Path(),
    recipe: RecipeOption = None,
    trial: Annotated[
        bool, typer.Option("--trial", help="Also run every role on one clip for real, and project the whole run.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check that this machine can run the project's recipe, or another: devices, memory, disk, videos and servers."""
    from ror_assets.preflight.doctor.target import project_to_examine

    examined = project_to_examine(project, recipe)
    diagnoses, tried = _shown(_diagnoses(examined), as_json), {}
    if trial:
        tried = _try(examined, diagnoses, as_json)
    errors, warnings = (sum(diagnosis.level == level for diagnosis in diagnoses) for level in ("error", "warning"))
    if as_json:
        print_json({"ok": not errors, "recipe": examined.recipe_name, "findings": diagnoses, **tried})
    else:
        stdout.print(f"\nRecipe {examined.recipe_name}: {errors} error(s), {warnings} warning(s).", soft_wrap=True)
    if errors:
        raise typer.Exit(1)


def _shown(diagnoses: Iterator["Diagnosis"], as_json: bool) -> list["Diagnosis"]:
    """Prints each as it comes, as some take minutes."""
    found = []
    for diagnosis in diagnoses:
        found.append(diagnosis)
        if not as_json:
            text = f"{diagnosis.subject}: {diagnosis.message}" + (f"\nFix: {diagnosis.fix}" if diagnosis.fix else "")
            line = f"{diagnosis.level:<{len(_MARGIN)}}{indent(text, _MARGIN).lstrip()}"
            stdout.print(line, style=_STYLES[diagnosis.level], soft_wrap=True)
    return found


def _try(project: "Project", diagnoses: list["Diagnosis"], as_json: bool) -> dict[str, Any]:
    """Adds the trial's findings to `diagnoses`."""
    from ror_assets.cli.plans import as_document, show_plan
    from ror_assets.defs.trying import Trying

    if any(diagnosis.level == "error" for diagnosis in diagnoses):
        notice("There is no trial until these errors are put right.")
        return {"trial": [], "plan": None}
    trying = Trying(project)
    diagnoses += _shown(trying.diagnoses(), as_json)
    if trying.plan and not as_json:
        stdout.print("\nThe whole run from scratch, at the measured speeds:")
        show_plan(trying.plan)
    return {"trial": trying.measurements, "plan": trying.plan and as_document(trying.plan)}


def _diagnoses(project: "Project") -> Iterator["Diagnosis"]:
    from ror_assets.defs.cluster import require_cluster
    from ror_assets.preflight.doctor.examination import examine
    from ror_assets.preflight.doctor.machine import this_machine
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
