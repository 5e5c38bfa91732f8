"""A board: what is asked, how each answer is scored, and the files that carry both."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any, Literal, get_args

from ror_assets.boards.files import Files, Items, QuestionFiles
from ror_assets.boards.forms import FormFiles
from ror_assets.boards.metrics import METRICS, Answered, CorpusMetric, Likeness, Metric
from ror_assets.boards.structure import Structure
from ror_assets.dataset.answers import as_evaluated, is_blank, outcome
from ror_assets.dataset.items import Item, RawItem
from ror_assets.dataset.tasks import TASKS, Outcome, Task, task_of
from ror_assets.errors import RorError

Figures = Callable[[Mapping[str, float], Mapping[str, Sequence[Answered]], Likeness], dict[str, Any]]
"""From each task's score and answers, the figures that the board's own evaluator prints."""

_INSTRUCTIONS = {
    "yes_no": TASKS["bcq"].instruction,
    "letter": TASKS["mcq"].instruction,
    "interval": TASKS["temporal_localization"].instruction,
    "number": "Answer with a number.",
    "date": "Answer in the format YYYY-MM-DD.",
    "time": "Answer in the format HH:MM:SS.",
}
_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_LETTERED = re.compile(r"\s*\(?[A-Za-z](?:[).:]|\s*\Z)")


def task(name: str, answer: Outcome | Literal["text"] | None = None, metric: str | None = None, **more: Any) -> Task:
    """A task with the usual metric and instruction for its type of answer. `more` are other fields of `Task`."""
    answer = answer or ("letter" if more.get("values") else "text")
    if answer not in (*get_args(Outcome), "text"):
        raise RorError(
            f"The task {name} has the answer type {answer!r}. Choose from: text, {', '.join(_INSTRUCTIONS)}."
        )
    usual = {"text": "bertscore_f1", "interval": "miou"}.get(answer, "accuracy")
    more |= {key: tuple(map(str, more[key])) for key in ("values", "options") if key in more}
    more.setdefault("instruction", _INSTRUCTIONS.get(answer, ""))
    return Task(name, metric or usual, outcome=None if answer == "text" else answer, **more)


@dataclass(init=False)
class Board:
    name: str
    tasks: dict[str, Task]
    metrics: dict[str, Metric]
    """The built-in metrics and the board's own, by the names that tasks give."""
    files: Files
    figures: Figures | None
    structure: Structure
    sources: tuple[Path, ...] = field(compare=False)
    """The user's Python files behind it. Scores are computed again when one changes."""

    def __init__(
        self,
        name: str,
        tasks: Iterable[Task],
        metrics: Mapping[str, Metric] | None = None,
        files: Files | None = None,
        figures: Figures | None = None,
        structure: Structure | None = None,
    ) -> None:
        """Tasks that have a `question` make a form, whose files are `FormFiles()` by default."""
        listed = list(tasks)
        self.name, self.figures, self.sources = name, figures, ()
        self.tasks = {task.name: task for task in listed}
        self.metrics = METRICS | dict(metrics or {})
        self.files = files or (FormFiles() if any(task.question for task in listed) else QuestionFiles())
        self.structure = {name: tuple(answers) for name, answers in (structure or {}).items()}
        problems = [f"{task.name}: {problem}" for task in listed if (problem := self._problem(task))]
        problems += [
            f"its structure names {name}, which is no task." for name in self.structure if name not in self.tasks
        ]
        if len(self.tasks) < len(listed):
            problems.append("two tasks have one name. Rename one.")
        if not any(task.on_leaderboard for task in listed):
            problems.append("it needs a task with a weight above 0.")
        if problems:
            raise RorError("\n  - ".join([f"The board {name} cannot be used:", *problems]))

    def _problem(self, task: Task) -> str | None:
        is_form, stated = isinstance(self.files, FormFiles), self.structure.get(task.name)
        rules = {
            "a task's name must be lower-case letters, digits and underscores, and not `all`.": (
                _NAME.fullmatch(task.name) and task.name != "all"
            ),
            f"the metric {task.metric} is unknown. Choose from: {', '.join(self.metrics)}.": task.metric
            in self.metrics,
            "the board is a form, so each of its tasks needs a `question`.": task.question or not is_form,
            "`question` and `values` belong to a form's fields, and this board reads its questions from files.": (
                is_form or not (task.question or task.values)
            ),
            "a field answered by letter needs 2 to 26 different `values`, and no other field has any.": (
                2 <= len(set(task.values)) == len(task.values) <= 26
                if is_form and task.outcome == "letter"
                else not task.values
            ),
            "`options` must be as many as `values`.": len(task.options) in (0, len(task.values)),
            "macro_f1 needs `values`, or the answer type yes_no.": task.metric != "macro_f1" or task.classes,
            "miou needs the answer type interval.": task.metric != "miou" or task.outcome == "interval",
            "`from_clock` needs the answer type date or time.": not task.from_clock or task.outcome in ("date", "time"),
            "`each_clip` must be two or more of Yes and No, for a task that is answered with those alone.": (
                stated is None
                or (task.is_choice and task.outcome == "yes_no" and len(stated) > 1 and set(stated) <= {"Yes", "No"})
            ),
            "its weight must be 0 or more.": 0 <= task.weight < math.inf,
        }
        return next((rule for rule, holds in rules.items() if not holds), None)

    def read_annotations(self, path: Path, **options: Any) -> list[RawItem]:
        """Questions with their gold answers."""
        return self.files.read_items(path, self.tasks, True, **options)

    def read_questions(self, path: Path, **options: Any) -> list[RawItem]:
        """Questions that may lack answers."""
        return self.files.read_items(path, self.tasks, False, **options)

    def is_readable(self, item: Item | RawItem, text: str) -> bool:
        """Whether the board's evaluator finds an answer in the text."""
        return task_of(item).is_open or as_evaluated(item, text, self.files.letter) is not None

    def gold_answer(self, item: Item | RawItem) -> str:
        """The gold as written, or what it means where a team's own file has two bare times or an option's words."""
        kind = None if task_of(item).is_open else task_of(item).outcome
        # The official parser would read the option "A bus" as A.
        in_words = kind == "letter" and not _LETTERED.match(item.answer)
        if in_words or not self.is_readable(item, item.answer):
            return outcome(item, item.answer) or item.answer
        return item.answer

    def answered(self, items: Items, answers: Mapping[str, str]) -> dict[str, list[Answered]]:
        """By task, each item as its metric is given it. A missing answer counts as blank."""
        by_task: dict[str, list[Answered]] = {}
        for item in items:
            if self.tasks.get(item.task) != task_of(item):
                raise RorError(
                    f"The item {item.item_id} was read for another board than {self.name}, where its task {item.task} "
                    "is missing or differs. Read and score it with the same board."
                )
            given = answers.get(item.item_id, "")
            texts = ("" if is_blank(item, given) else given, self.gold_answer(item))
            by_task.setdefault(item.task, []).append(Answered(item, *(self._read(item, text) for text in texts)))
        return by_task

    def _read(self, item: Item | RawItem, text: str) -> str:
        if task_of(item).is_open or task_of(item).outcome == "interval":
            return text if self.is_readable(item, text) else ""
        return as_evaluated(item, text, self.files.letter) or ""

    def score(self, name: str, answers: Sequence[Answered], likeness: Likeness) -> list[float | None]:
        """A score for each of one task's answers. One whose gold cannot be read has none."""
        return self.score_as(self.tasks[name], answers, likeness)

    def score_as(self, task: Task, answers: Sequence[Answered], likeness: Likeness) -> list[float | None]:
        """As `score`, for any task whose metric the board has."""
        metric = self.metrics[task.metric]
        if isinstance(metric, CorpusMetric):
            scores = list(metric.score(answers, likeness))
        else:
            scores = [(metric(one.answer, one.gold) if one.answer else 0.0) if one.gold else None for one in answers]
        odd = [one for one in scores if not (one is None or (isinstance(one, Real) and math.isfinite(one)))]
        if odd or len(scores) != len(answers):
            gave = f"{odd[0]!r:.40}" if odd else f"{len(scores)} scores for {len(answers)} answers"
            raise RorError(f"The metric {task.metric} gave {gave}. It must give a number for each answer.")
        return [None if score is None else float(score) for score in scores]
