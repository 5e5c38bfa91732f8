from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ror_assets.cli.output import BoardOption, JsonFlag, RecipeOption, gap_cells, print_json, print_table, stdout

if TYPE_CHECKING:
    from ror_assets.api.evaluating import Evaluation


def eval(
    questions: Annotated[Path, typer.Argument(help="A file or a folder of questions, with or without answers.")],
    videos: Annotated[Path, typer.Option(metavar="DIR", help="The folder that each video_id is relative to.")],
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Gets report.html and the submissions.")],
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="M...", help="One or more: a Hugging Face id, a folder, or a key of the recipe."),
    ] = None,
    # An option takes one value, so the others in `--model A B` arrive here.
    more_models: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    variants: Annotated[
        Path | None, typer.Option(metavar="YAML", help="Named variants or a grid, of models, frames, prompts and more.")
    ] = None,
    prompts: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Your own system prompt, templates and worked examples.")
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="A trial on N videos.")] = None,
    recipe: RecipeOption = None,
    board: BoardOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Compare models on your questions, with no training: scores, a blind baseline, and a submission for each."""
    from ror_assets.api.evaluating import evaluate
    from ror_assets.cli.results import show_variants

    models = [*(model or []), *(more_models or [])]
    result = evaluate(
        questions, videos, models, out, limit=limit, recipe=recipe, board=board, variants=variants, prompts=prompts
    )
    if as_json:
        print_json(result)
        return
    if result["systems"] and variants:
        show_variants(result["variants"])
    elif result["systems"]:
        _show_scores(result)
    else:
        stdout.print("No question has an answer, so nothing is scored.")
    for warning in result["warnings"]:
        stdout.print(warning, style="yellow")
    for path in result["files"]:
        stdout.print(f"See {path}", soft_wrap=True)


def _show_scores(result: "Evaluation") -> None:
    systems = result["systems"]
    # Models' names are too long to head a column.
    numbers = {name: f"#{number}" for number, name in enumerate(result["submissions"], start=1)}
    short = {name: numbers.get(name, name) for name in systems}
    for name, number in numbers.items():
        stdout.print(f"{number}  {name}", soft_wrap=True)
    metrics = [key for key, value in next(iter(systems.values())).items() if not isinstance(value, dict)]
    rows = [(key, *(own[key] for own in systems.values())) for key in metrics]
    print_table(("Metric", *short.values()), (row for row in rows if isinstance(row[1], float) or any(row[1:])))
    print_table(
        ("Comparison", "Difference", "95% interval", "p", "Verdict"),
        (
            (
                f"{short[gap['system']]} - {short[gap['against']]}",
                *gap_cells(gap["value"], gap["low"], gap["high"], gap["p_holm"]),
                gap["verdict"],
            )
            for gap in result["comparisons"]
        ),
    )
    stdout.print(f"The intervals and p allow for comparing {len(systems)} systems.")
