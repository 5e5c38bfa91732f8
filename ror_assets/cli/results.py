"""Prints what came of a run or a promotion."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ror_assets.cli.output import gap_cells, print_json, print_table, stdout
from ror_assets.registry.promotion import Decision

if TYPE_CHECKING:
    from ror_assets.api.results import RunResult

_COLUMNS = {
    "system": "System",
    "leaderboard_mean": "Leaderboard mean",
    "bcq_accuracy": "Yes/No",
    "mcq_accuracy": "Choice",
    "open_qa_bertscore_f1": "Open QA",
    "temporal_localization_miou": "mIoU",
}


def show_run(result: "RunResult", as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    if rows := result.get("scoreboard"):
        # Only a few tasks fit a terminal: TAR's most telling ones, or the first of another board's.
        first = [key for key in rows[0] if key not in ("mean", "items", "unreadable", "partial")][:5]
        keys = list(_COLUMNS) if _COLUMNS.keys() <= rows[0].keys() else first
        header = [_COLUMNS.get(key, key.replace("_", " ")) for key in keys]
        print_table(header, ([row[key] for key in keys] for row in rows), "\nScores on the holdout")
        if partial := [row["system"] for row in rows if row["partial"]]:
            stdout.print(f"These answered only some items, so their means do not compare: {', '.join(partial)}.")
    if variants := result.get("variants"):
        show_variants(variants)
    for warning in result["warnings"]:
        stdout.print(warning, style="yellow")
    if "promotion" in result:
        show_decision(result["promotion"], as_json=False)
    if "review" in result:
        print_table(list(result["review"]), [list(result["review"].values())], "Blind review")
    if "incidents" in result:
        stdout.print("Incident reports: " + ", ".join(f"{count} {kind}" for kind, count in result["incidents"].items()))
    if scores := result.get("report_scores"):
        for kind in ("incidents", "accidents"):
            counts = scores[kind]
            stdout.print(
                f"  Of {counts['in_references']} {kind} in the references: "
                f"{counts['misses']} missed, with {counts['false_alarms']} false alarms."
            )
    if result["model_requests"]:
        stdout.print(
            f"Models answered {result['model_requests']:,} requests: they read {result['prompt_tokens']:,} tokens, "
            f"and wrote {result['reply_tokens']:,}."
        )
    for path in result["files"]:
        stdout.print(f"See {path}", soft_wrap=True)


def show_variants(rows: Sequence[Mapping[str, Any]]) -> None:
    def cells(row: Mapping[str, Any]) -> tuple[object, ...]:
        differs = (f"{name.rpartition('.')[2]}: {value}" for name, value in row["differs"].items())
        name = "\n".join([row["system"], *(f" {one}" for one in differs)])
        gap = gap_cells(row["gap"], row["low"], row["high"], row["p_holm"])[:2] if row["verdict"] else ("", "")
        clear = "*" if row["verdict"] == "worse" else ""
        seconds = "-" if row["seconds"] is None else f"{row['seconds']:,.0f} s"
        return name, row["score"], gap[0] + clear, gap[1], f"{row['prompt_tokens'] + row['reply_tokens']:,}", seconds

    print_table(("System", "Score", "To best", "95% interval", "Tokens", "Time"), map(cells, rows))
    if any(row["verdict"] for row in rows):
        too_few = any(row["verdict"] == "too few to tell" for row in rows)
        verdict = "There are too few videos to tell them apart." if too_few else "* is clearly behind the best."
        stdout.print(f"The intervals allow for comparing {len(rows)} systems. {verdict}")


def show_decision(decision: Decision, as_json: bool) -> None:
    if as_json:
        print_json(decision)
        return
    champion = "There is no champion." if decision.after is None else f"The champion is version {decision.after}."
    stdout.print(f"Version {decision.version}: {decision.outcome}. {decision.reason} {champion}")
    if decision.sureness:
        stdout.print(decision.sureness)
    if decision.warning:
        stdout.print(f"Warning: {decision.warning}", style="yellow")
    if decision.holdout_uses > 1:
        stdout.print(f"These holdout videos have now settled {decision.holdout_uses} comparisons.")
