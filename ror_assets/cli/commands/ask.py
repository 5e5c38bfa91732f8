from pathlib import Path
from typing import Annotated

import typer

from ror_assets.cli.output import JsonFlag, ProjectOption, print_json, stdout


def ask(
    video: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A video file.")],
    questions: Annotated[list[str], typer.Argument(help="Each in its own quotes.")],
    project: ProjectOption = Path(),
    as_json: JsonFlag = False,
) -> None:
    """Answer questions about a video with the champion, showing the evidence."""
    from ror_assets.answering import system
    from ror_assets.project.config import load_project
    from ror_assets.registry.systems import fetch_champion

    loaded = load_project(project)
    bundle = fetch_champion(loaded)
    answers = system.ask(bundle.manifest.system, bundle.folder, loaded.stores, video, questions)
    if as_json:
        print_json({"answers": answers})
        return
    for answer in answers:
        stdout.print(answer.question, style="bold")
        stdout.print(f"  {answer.answer}\n  Given by {answer.given_by}.")
        if answer.disagree:
            stdout.print("  The specialists disagree:", style="yellow")
            stdout.print("\n".join(f"    {name}: {text}" for name, text in answer.candidates.items()))
        if answer.evidence:
            stdout.print("\n    ".join(["  Evidence:", *answer.evidence]))
        stdout.print()
