from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ror_assets.cli.output import BoardOption, JsonFlag, ProjectOption, print_json, print_table, stdout

if TYPE_CHECKING:
    from ror_assets.scoring.submission import ScoredSubmission


def score(
    gold: Annotated[
        Path, typer.Argument(help="Annotations with answers, reference incident reports, or crash labels.")
    ],
    submission: Annotated[Path, typer.Argument(help="A submission, a CSV of incident reports, or events.csv.")],
    allow_missing: Annotated[bool, typer.Option("--allow-missing", help="Score only the items with a row.")] = False,
    project: ProjectOption = Path(),
    as_json: JsonFlag = False,
    board: BoardOption = None,
) -> None:
    """Score a submission as the official evaluator does."""
    from ror_assets.api import scoring
    from ror_assets.incidents.captions.sheet import is_report_sheet
    from ror_assets.incidents.events.labels import is_event_sheet

    if as_json:
        print_json(scoring.score(gold, submission, board=board, allow_missing=allow_missing, project=project))
    elif board is None and is_event_sheet(submission):
        _show_events(scoring.score(gold, submission, allow_missing=allow_missing))
    elif board is None and is_report_sheet(gold):
        _show_reports(scoring.score(gold, submission, allow_missing=allow_missing))
    else:
        _show_answers(*scoring.scored_files(gold, [submission], board, allow_missing, project))


def _show_events(measures: dict[str, Any]) -> None:
    def cell(value: Any) -> object:
        if not isinstance(value, dict):
            return value
        return f"{value['count']} of {value['of']} ({value['count'] / value['of']:.0%})" if value["of"] else None

    notes = measures.pop("notes")
    print_table(("Measure", "Result"), ((name, cell(value)) for name, value in measures.items()))
    for note in notes:
        stdout.print(note)


def _show_reports(metrics: dict[str, Any]) -> None:
    notes = metrics.pop("notes")
    groups = {name: value if isinstance(value, dict) else {"": value} for name, value in metrics.items()}
    print_table(("Metric", "", "Score"), ((name, *part) for name, group in groups.items() for part in group.items()))
    for note in notes:
        stdout.print(note)


def _show_answers(scored: "ScoredSubmission") -> None:
    from ror_assets.dataset.tasks import tasks_of

    metrics, counts, tasks = scored.metrics(), scored.counts(), tasks_of(scored.scores)
    tallies = {
        tasks[task].metric_name: (t.items, t.blank or "", t.unreadable or "") for task, t in scored.tallies.items()
    }
    print_table(
        ("Metric", "Score", "Items", "Blank", "Unreadable"),
        ((name, value, *tallies.get(name, ())) for name, value in metrics.items() if not isinstance(value, dict)),
    )
    if counts["blank_answers"]:
        stdout.print("A blank answer scores 0 here. The official evaluator stops at a blank open answer.")
    if counts["unreadable_intervals"]:
        stdout.print("Unreadable intervals are left out of their mean, as they are officially, which flatters it.")
