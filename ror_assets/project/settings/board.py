"""A board as ror.yaml describes it: one to start from, and tasks to add or change."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, StringConstraints

from ror_assets.project.settings.section import Section

# A task's name becomes part of column and metric names.
TaskName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError('must be text. YAML reads a bare yes, no, on or off as a switch: write "yes" in quotes')
    return str(value) if isinstance(value, int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]


def _as_yes_or_no(value: Any) -> Any:
    return ("Yes" if value else "No") if isinstance(value, bool) else str(value).capitalize()


class TaskSettings(Section):
    added_later = {"each_clip": None}

    answer: Literal["yes_no", "letter", "interval", "number", "date", "time", "text"] | None = None
    """The type of its answers. By default `letter` if it has `values`, and otherwise `text`."""
    metric: str | None = None
    """A built-in metric, or a function as `file.py:name`. By default `accuracy`, `miou` or `bertscore_f1`, by type."""
    weight: NonNegativeFloat | None = None
    """Its weight in the leaderboard mean, 1 by default. 0 leaves it out."""
    instruction: str | None = None
    """The line that closes each question as models see it. Each type has a default."""
    judge_rule: str | None = None
    """What separates a right answer from a wrong one, as the judge is told."""
    question: str | None = None
    """Makes the task a field of a form: this is asked about every clip."""
    values: tuple[Text, ...] | None = Field(None, min_length=2, max_length=26)
    """The values that a form's field can take."""
    from_clock: bool | None = None
    """Read this date or time from the clock in the picture, and ask a model only where none is legible."""
    each_clip: tuple[Annotated[Literal["Yes", "No"], BeforeValidator(_as_yes_or_no)], ...] | None = None
    """The answers that every clip has to this yes-or-no task, in any order, such as `[Yes, No]`. `[]` states none."""


class BoardSettings(Section):
    name: str | None = None
    """What `--board` and the reports call it."""
    extends: str | None = None
    """The board to start from: `tar`, `psi-vqa`, `fetv` or a Python file. Without it, `tasks` are the only tasks."""
    tasks: dict[TaskName, TaskSettings] = Field(default_factory=dict)
    """Tasks to add, or settings to change in those of `extends`."""


BoardChoice = Annotated[
    BoardSettings, BeforeValidator(lambda value: {"extends": value} if isinstance(value, str) else value)
]
