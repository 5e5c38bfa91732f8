from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ror_assets.cli.output import BoardOption, JsonFlag, ProjectOption, gap_cells, print_json, print_table, stdout

if TYPE_CHECKING:
    from ror_assets.dataset.tasks import Task

_FAULTS = ("blank_answers", "unreadable_intervals", "unreadable_choices")


def compare(
    gold: Annotated[Path, typer.Argument(help="Annotations with answers: a file or a folder.")],
    a: Annotated[Path, typer.Argument(help="The submission to beat.")],
    b: Annotated[Path, typer.Argument(help="The challenger.")],
    more: Annotated[
        list[Path] | None, typer.Argument(help="More submissions. All are then ranked in one table.")
    ] = None,
    resamples: Annotated[int, typer.Option(min=100, max=1_000_000, help="Resamples of the videos.")] = 10_000,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the resampling.")] = 0,
    allow_missing: Annotated[bool, typer.Option("--allow-missing", help="Score only the items in both.")] = False,
    project: ProjectOption = Path(),
    as_json: JsonFlag = False,
    board: BoardOption = None,
) -> None:
    """Say whether submission B beats A, overall and by task, or whether the difference is noise; or rank many."""
    from ror_assets.api import scoring
    from ror_assets.boards.loading import find_board
    from ror_assets.scoring.significance import ENOUGH_VIDEOS

    found = scoring.compare(
        gold,
        a,
        b,
        *(more or []),
        board=board,
        resamples=resamples,
        seed=seed,
        allow_missing=allow_missing,
        project=project,
    )
    if as_json:
        print_json(found)
        return
    if more:
        _show_ranking(found)
    else:
        _show_pair(found, find_board(board, project).tasks)
    stdout.print(f"Videos, with each group as one: {found['videos']}. A verdict takes {ENOUGH_VIDEOS}.")
    for name, own in (found["systems"] if more else {"A": found["a"], "B": found["b"]}).items():
        if faults := [f"{own[fault]} {fault.replace('_', ' ')}" for fault in _FAULTS if own[fault]]:
            stdout.print(f"{name} has {', '.join(faults)}.")


def _show_pair(found: dict[str, Any], tasks: Mapping[str, "Task"]) -> None:
    rows = [(task, tasks[task].metric_name, gap) for task, gap in found["by_task"].items()]
    rows.append((found["metric"], found["metric"], found))
    print_table(
        ("Task", "A", "B", "B - A", "95% interval", "p"),
        ((label, f"{found['a'][name]:.3f}", f"{found['b'][name]:.3f}", *_cells(gap)) for label, name, gap in rows),
    )
    stdout.print(f"B against A: {found['verdict']}.")
    if found["noise_floor"] is not None:
        stdout.print(f"Noise floor: {found['noise_floor']:.4f}. Tasks' p-values are Holm-corrected; * is a clear gap.")


def _show_ranking(found: dict[str, Any]) -> None:
    systems, metric = found["systems"], found["metric"]
    rows = ((name, own[metric], *(_cells(own["to_best"]) if own["to_best"] else ())) for name, own in systems.items())
    print_table(("Submission", metric, "To best", "95% interval", "p"), rows)
    stdout.print(f"The intervals and p allow for comparing {len(systems)} files; * is a clear gap.")


def _cells(gap: dict[str, Any]) -> tuple[str, str, str]:
    difference, interval, p_value = gap_cells(gap["difference"], gap["low"], gap["high"], gap["p_holm"])
    return difference, interval, p_value + ("*" if gap["verdict"] in ("better", "worse") else "")
