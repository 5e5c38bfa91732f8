"""Arranges significance rows as the page's scoreboard and comparisons."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ror_assets.dataset.tasks import TASKS, Task, tasks_of
from ror_assets.reasoning.pages.charts import Axis, axis_over
from ror_assets.reasoning.pages.significance import BLIND, EDITS, JUDGED, OVERALL, SignificanceRow
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.tar import ORACLE

_ROLES = {JUDGED: "submitted", ORACLE: "ceiling", "base": "baseline", BLIND: "baseline"} | dict.fromkeys(EDITS, "edit")


@dataclass(frozen=True)
class ScoreLine:
    """A system's score, or a difference between two systems."""

    role: str
    overall: SignificanceRow
    by_task: dict[str, SignificanceRow]


@dataclass(frozen=True)
class Scoreboard:
    scores: list[ScoreLine]
    """Best first, and then the partial systems."""
    score_axis: Axis
    differences: list[ScoreLine]
    difference_axis: Axis
    tasks: list[Task]
    task_axes: dict[str, Axis]
    unreadable: Counter[tuple[str, str]]
    """Items left out of a mean, by system and task."""
    questions: int
    videos: int
    partial: dict[str, int]
    """How many questions a system answers, if not all. Its mean is over other questions, so it has no rank."""

    def best(self, *roles: str, besides: str = "") -> SignificanceRow | None:
        rows = (line.overall for line in self.scores if line.role in roles)
        return next((row for row in rows if row.system != besides), None)

    def score_of(self, system: str) -> SignificanceRow | None:
        return next((line.overall for line in self.scores if line.overall.system == system), None)

    def lead(self, system: str, against: str) -> SignificanceRow | None:
        leads = (line.overall for line in self.differences)
        return next((lead for lead in leads if (lead.system, lead.against) == (system, against)), None)

    @property
    def subject(self) -> SignificanceRow | None:
        """The system that the page is about: the submitted one, or where nothing was judged, the best model."""
        return self.best("submitted", "model")


def scoreboard(
    rows: Sequence[SignificanceRow],
    scores: Sequence[ItemScore],
    answering: Collection[str],
    outside: Collection[str] = (),
    variants: Collection[str] = (),
) -> Scoreboard:
    """`answering` names the systems that write candidates, which tells specialists from policies."""
    groups: dict[tuple[str, str], dict[str, SignificanceRow]] = {}
    for row in rows:
        groups.setdefault((row.system, row.against), {})[row.task] = row
    holdout = [score for score in scores if score.subset == "holdout"]
    answered = Counter(score.system for score in holdout)
    questions = max(answered.values(), default=0)
    partial = {system: count for system, count in answered.items() if count < questions}

    def role(system: str) -> str:
        if system in partial:
            return "partial"
        if (JUDGED, "") not in groups:
            return "baseline" if system == BLIND else "model"
        named = {"outside": outside, "variant": variants, "specialist": answering}
        return _ROLES.get(system) or next((role for role, names in named.items() if system in names), "policy")

    lines = [ScoreLine(role(system), group.pop(OVERALL), group) for (system, _), group in groups.items()]
    own = sorted(
        (line for line in lines if line.overall.kind == "score"),
        key=lambda line: (
            line.role == "partial",
            -line.overall.value,
            line.role != "ceiling",
            line.role != "submitted",
        ),
    )
    gaps = sorted(
        (line for line in lines if line.overall.kind == "difference"),
        key=lambda line: (line.role != "submitted", line.overall.against in partial, -line.overall.value),
    )
    tasks = [task for name, task in (TASKS | tasks_of(scores)).items() if any(name in line.by_task for line in own)]
    return Scoreboard(
        own,
        axis_over(end for line in own if line.role != "partial" for end in _ends(line.overall)),
        gaps,
        axis_over([0.0, *(end for line in gaps for end in _ends(line.overall))]),
        tasks,
        {
            task.name: axis_over(line.by_task[task.name].value for line in own if task.name in line.by_task)
            for task in tasks
        },
        Counter((score.system, score.task) for score in holdout if score.score is None),
        questions,
        len({score.video_id for score in holdout}),
        partial,
    )


def _ends(row: SignificanceRow) -> tuple[float | None, ...]:
    return row.low, row.value, row.high
