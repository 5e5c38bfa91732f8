from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ror_assets.cli.output import BoardOption, JsonFlag, ProjectOption, print_json, stdout
from ror_assets.errors import RorError
from ror_assets.progress import console, notice


def validate(
    test: Annotated[Path, typer.Argument(help="The test questions.")],
    submission: Annotated[Path, typer.Argument(help="The submission: for TAR, a CSV of item_index and prediction.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="If it is valid, write it here as the official evaluator needs it."),
    ] = None,
    as_json: JsonFlag = False,
    board: BoardOption = None,
    project: ProjectOption = Path(),
) -> None:
    """Check a submission against its test questions, as the official evaluator would read it."""
    from ror_assets.boards.loading import find_board
    from ror_assets.boards.structure import count_breaks
    from ror_assets.project.config import inputs_in

    chosen, columns = find_board(board, project), inputs_in(project).columns
    if out and (chosen.files.holds_items(test, out, columns) or out.resolve() == submission.resolve()):
        raise RorError(f"{out} is being checked, and would be overwritten. Give --out another file.")
    questions = chosen.read_questions(test, columns=columns)
    check = chosen.files.check_submission(submission, questions)
    warnings = [*check.warnings, *check.remarks]
    answers = {} if check.errors else chosen.files.read_submission(submission, questions)
    tallies = count_breaks(chosen.structure, questions, answers) if answers else {}
    if as_json:
        found = {"valid": not check.errors, "items": len(questions), "errors": check.errors, "warnings": warnings}
        print_json(found | {"structure": {task: asdict(tally) for task, tally in tallies.items()}})
    else:
        for warning in warnings:
            stdout.print(f"Warning: {warning}", style="yellow", soft_wrap=True)
    for error in check.errors:
        console.print(f"Error: {error}", style="red")
    if check.errors:
        raise typer.Exit(1)
    if not as_json:
        stdout.print(f"Valid: all {len(questions):,} questions have a row.")
        for task, tally in tallies.items():
            stdout.print(
                f"{task}: {tally.breaks:,} of {tally.clips:,} clips break the board's structure of {tally} for each.",
                soft_wrap=True,
            )
    if out:
        chosen.files.copy_submission(submission, questions, out)
    elif needs := chosen.files.needs_copy(submission, questions):
        notice(
            f"The official evaluator needs {needs}, which {submission} lacks. "
            f"Add --out clean{chosen.files.suffix}, and upload that copy."
        )
