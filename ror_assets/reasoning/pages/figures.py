"""Arranges the bias report and the audit for the page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ror_assets.dataset.audit import Finding
from ror_assets.dataset.tasks import TASKS
from ror_assets.reasoning.pages.significance import OVERALL
from ror_assets.reasoning.records import BiasFigure

_EXAMPLES = 8
_LABELS = {
    "contested_rate": "Items that reach the judge",
    "last_position_rate": "Last candidate wins",
    "last_position_probability": "Probability given to the last",
    "swap_survival": "Same pick in both orders",
    "unreadable_rate": "Unreadable verdicts",
    "flip_rate": "Items where the expected winner is not the best",
    "gain_per_flip": "Score to gain on such an item",
    "oracle_gap_recovered": "Oracle gap recovered",
}
_GAP = "oracle_gap_recovered"
_HEADLINES = {
    "last_position_rate": "A judge without position bias gives 50%",
    "swap_survival": "A coin gives 50%, position alone 0%",
    "flip_rate": "The items on which a judge can gain",
}


def words(name: str) -> str:
    return name.replace("_", " ")


def number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def figure_text(figure: BiasFigure) -> str:
    if figure.value is None:
        return "–"
    if figure.measure == "gain_per_flip":
        return f"{figure.value:+.3f}"
    # A tiny gap makes a huge ratio, which says no more than its sign does.
    if figure.measure == _GAP and not 0 <= round(figure.value, 2) <= 1:
        return "harms" if figure.value < 0 else "over 100%"
    return f"{abs(figure.value):.0%}"


def gap_recovered(figures: Sequence[BiasFigure], policy: str) -> BiasFigure | None:
    found = (one for one in figures if (one.measure, one.task, one.subject) == (_GAP, OVERALL, policy))
    return next((figure for figure in found if figure.value is not None), None)


@dataclass(frozen=True)
class BiasLine:
    label: str
    remark: str
    """How to read a headline figure; empty for the others."""
    by_task: dict[str, BiasFigure]
    """With `all` for every task together."""


@dataclass(frozen=True)
class BiasTable:
    tasks: list[str]
    lines: list[BiasLine]


def bias_table(figures: Sequence[BiasFigure]) -> BiasTable:
    groups: dict[tuple[str, str], dict[str, BiasFigure]] = {}
    for figure in figures:
        groups.setdefault((figure.measure, figure.subject), {})[figure.task] = figure
    present = [figure.task for figure in figures]
    return BiasTable(
        [task for task in dict.fromkeys((OVERALL, *TASKS, *present)) if task in present],
        [
            BiasLine(_label(measure, subject), _HEADLINES.get(measure, ""), by_task)
            for (measure, subject), by_task in groups.items()
            if any(figure.value is not None for figure in by_task.values())
        ],
    )


def _label(measure: str, subject: str) -> str:
    if measure.endswith("_share"):
        return f"Picks of {words(subject)} by {words(measure.removesuffix('_share'))}"
    label = _LABELS.get(measure, words(measure).capitalize())
    return f"{label} by {words(subject)}" if subject else label


@dataclass(frozen=True)
class AuditRule:
    defect: str
    rule: str
    items: int
    examples: list[Finding]


def audit_rules(findings: Sequence[Finding]) -> list[AuditRule]:
    """A line for each rule that fired, grouped by defect, with the commonest first."""
    groups: dict[tuple[str, str], dict[str, Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.defect, finding.rule), {}).setdefault(finding.item_id, finding)
    by_defect: Counter[str] = Counter(finding.defect for finding in findings)
    rules = [AuditRule(*key, len(found), list(found.values())[:_EXAMPLES]) for key, found in groups.items()]
    return sorted(rules, key=lambda rule: (-by_defect[rule.defect], rule.defect, -rule.items))
