from pathlib import Path
from typing import Annotated

import typer

from ror_assets.cli.output import JsonFlag, print_json, stdout
from ror_assets.errors import RorError
from ror_assets.progress import console, notice


def validate(
    test: Annotated[Path, typer.Argument(help="The test questions.")],
    submission: Annotated[Path, typer.Argument(help="A CSV file of item_index and prediction.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="If it is valid, write it here as the official evaluator needs it."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check a submission against its test questions, as the official evaluator would read it."""
    from ror_assets.dataset.intake import holds_questions, read_questions
    from ror_assets.dataset.submissions import check_submission, is_plain, read_submission, write_submission

    if out and (holds_questions(test, out) or out.resolve() == submission.resolve()):
        raise RorError(f"{out} is being checked, and would be overwritten. Give --out another file.")
    questions = read_questions(test)
    check = check_submission(questions, submission)
    if as_json:
        print_json(
            {"valid": not check.errors, "items": len(questions), "errors": check.errors, "warnings": check.warnings}
        )
    else:
        for warning in check.warnings:
            stdout.print(f"Warning: {warning}", style="yellow", soft_wrap=True)
    for error in check.errors:
        console.print(f"Error: {error}", style="red")
    if check.errors:
        raise typer.Exit(1)
    if not as_json:
        stdout.print(f"Valid: all {len(questions):,} questions have a row.")
    predictions = read_submission(submission, [item.item_id for item in questions])
    if out:
        write_submission(out, predictions)
    elif not is_plain(submission, predictions):
        notice(
            f"The official evaluator needs commas, exact ids, and item_index,prediction as the first line, which "
            f"{submission} lacks. Add --out clean.csv, and upload that copy."
        )
