from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from ror_assets.cli.output import BoardOption, JsonFlag, ProjectOption, print_json, print_table, stdout


def audit(
    path: Annotated[Path, typer.Argument(help="Annotations: a JSON, JSON Lines, CSV or Parquet file, or a folder.")],
    videos: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The videos, whose lengths settle times and expose late ones.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="CSV", help="Write every finding to this file.")] = None,
    fixed: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write copies of the files here, with their times repaired.")
    ] = None,
    as_json: JsonFlag = False,
    board: BoardOption = None,
    project: ProjectOption = Path(),
) -> None:
    """Find unseen sources, timestamp faults, unanchored traces, contradictions, and wording that gives answers away."""
    from ror_assets.api import auditing

    result = auditing.audit(path, videos, out=out, fixed=fixed, board=board, project=project)
    if as_json:
        print_json(result)
        return
    items, findings = result["items"], result["findings"]
    stdout.print(f"{items:,} items on {result['videos']:,} videos")
    print_table(
        ("Defect", "Items", "Share"),
        ((defect, f"{count:,}", f"{count / items:.1%}") for defect, count in result["defects"].items()),
    )
    _print_examples(findings)
    _print_shortcuts(result["shortcuts"])
    for task, one in result["structure"].items():
        stdout.print(
            f"{task}: {one['clips'] - one['breaks']:,} of {one['clips']:,} videos have the answers "
            f"{', '.join(one['each_clip'])}. A board can state this as board.tasks.{task}.each_clip."
        )
    if findings:
        stdout.print(
            f"\nEvery finding is in {out}." if out else "\nList every finding with --out findings.csv or --json."
        )
    if fixed:
        stdout.print(
            f"Copied to {fixed}, with the times of {len(result['repaired']):,} items repaired.", soft_wrap=True
        )
    elif any(finding["rule"] in ("colon_decimal", "mixed_spellings") for finding in findings):
        stdout.print("Write copies with the misspelt times repaired: --fixed DIR.")


def _print_examples(findings: Sequence[Mapping[str, str]]) -> None:
    from ror_assets.dataset.limits import excerpt

    examples = {(finding["defect"], finding["rule"]): finding for finding in reversed(findings)}
    for (defect, rule), count in sorted(Counter((finding["defect"], finding["rule"]) for finding in findings).items()):
        example = examples[defect, rule]
        place = f"{example['file']}, {example['place']}" if example["place"] else example["item_id"]
        stdout.print(f"{defect}, {rule}: {count:,}", style="bold")
        stdout.print(f"  {place}: {excerpt(example['words'])}", soft_wrap=True)


def _print_shortcuts(shortcuts: Mapping[str, Mapping[str, Any]]) -> None:
    if not shortcuts:
        return
    rows = ((task, f"{one['items']:,}", one["blind"], one["chance"]) for task, one in shortcuts.items())
    print_table(("Task", "Items", "By wording alone", "Chance"), rows, "\nAccuracy without any video")
    if clues := [(task, clue) for task, one in shortcuts.items() for clue in one["words"]]:
        print_table(
            ("Task", "Words", "Mean", "How often", "Uses"),
            ((task, one["words"], one["means"], f"{one['share']:.0%}", f"{one['uses']:,}") for task, one in clues),
            "\nWords that give answers away",
        )
