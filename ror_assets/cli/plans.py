"""Prints a plan."""

from dataclasses import asdict
from typing import Any

from ror_assets.cli.output import print_table, stdout
from ror_assets.preflight.planning.plan import Figures, Plan
from ror_assets.progress import duration

_SECONDS_WORTH_A_ROW = 5
_COLUMNS = {
    "requests": "Requests",
    "stored": "Stored",
    "prompt_tokens": "Tokens read",
    "reply_tokens": "Written",
    "training_tokens": "Trained on",
}


def as_document(plan: Plan) -> dict[str, Any]:
    return {**asdict(plan.total), "assets": plan.assets, "fresh": plan.fresh, "notes": plan.notes}


def show_plan(plan: Plan) -> None:
    if not plan.assets:
        stdout.print(f"All {len(plan.fresh)} assets are up to date, so a run would do nothing.")
        return
    columns = {key: title for key, title in _COLUMNS.items() if key == "requests" or getattr(plan.total, key)}
    priced = plan.total.cost is not None

    def row(name: str, figures: Figures) -> list[str]:
        counts = (f"{count:,}" if (count := getattr(figures, key)) else "" for key in columns)
        cost = "" if figures.cost is None else f"{figures.cost:,.2f}"
        return [name, *counts, duration(figures.seconds), *[cost] * priced]

    shown = {
        name: one
        for name, one in plan.assets.items()
        if one.requests or one.stored or one.training_tokens or one.seconds >= _SECONDS_WORTH_A_ROW
    }
    rows = [row(name, figures) for name, figures in shown.items()]
    if others := [one.seconds for name, one in plan.assets.items() if name not in shown]:
        rows.append(row(f"{len(others)} more", Figures(seconds=sum(others))))
    print_table(["Asset", *columns.values(), "Time", *["Cost"] * priced], [*rows, row("All", plan.total)])
    stdout.print(f"{len(plan.assets)} assets to make, and {len(plan.fresh)} up to date.")
    for note in plan.notes:
        stdout.print(note, style="yellow", soft_wrap=True)
