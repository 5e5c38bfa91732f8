"""What the specialists offer, and what the judge makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ror_assets.dataset.items import Item, Subset
from ror_assets.vlm.interface import Finish

Subsets = Mapping[Subset, Sequence[Item]]
Rubric = Literal["neutral", "guided"]


@dataclass(frozen=True)
class Candidate:
    system: str
    """A specialist's name, `base`, `blind`, or the name of a submission that joined as a candidate."""
    subset: Subset
    item_id: str
    video_id: str
    task: str
    answer: str
    """Fit to submit: no trace, no tag and no canonical time."""
    trace: str = ""
    finish: Finish = "stop"
    saw_video: bool = True
    confidence: float | None = None
    """The specialist's own probability that the answer is right: 0 for a mere guess, None if it gave none."""
    probabilities: tuple[float, ...] = ()
    """Its probability of each of `options.outcomes(item)`, not yet calibrated. Empty if it gave none."""


@dataclass(frozen=True)
class Route:
    """One system's place on one task. Rank 1 is the expected winner, and rank 2 its challenger."""

    task: str
    rank: int
    system: str
    score: float | None
    """The mean validation score; None without one."""


@dataclass(frozen=True)
class Opinion:
    """The judge's reading of two candidates, in one order."""

    rubric: Rubric
    challenger_first: bool
    for_challenger: float | None
    """The probability that the challenger is the better; None when the judge's reply was unreadable."""


@dataclass(frozen=True)
class OptionMatch:
    """An option of an `mcq` question, and the option of its `mcq_openended` twin that says the same."""

    closed_letter: str
    open_letter: str
    by: Literal["text", "model"]


@dataclass(frozen=True)
class Check:
    """What the facts, and its own specialist, say of one candidate."""

    system: str
    support: float
    """The probability that the facts give it; 0.5 where they say nothing."""
    confidence: float | None
    """See `Candidate.confidence`."""
    refuted_by: str = ""
    """A sure fact that contradicts it."""


@dataclass(frozen=True)
class Weighing:
    """How one candidate for an open question stands to the others, and to the facts."""

    system: str
    likeness: tuple[float, ...]
    """Its score by the board's metric if each of the item's weighed candidates, in their order, were the gold."""
    support: float = 0.5
    """See `Check.support`."""


@dataclass(frozen=True)
class Hearing:
    """All that the pre-filter and the judge found about one item. Every policy decides from this, with no model."""

    subset: Subset
    item_id: str
    video_id: str
    task: str
    ranking: tuple[str, ...]
    """The systems that offer a candidate, best on validation first."""
    kept: str
    """The system whose answer stands unless the judge overrules; empty when none is fit to submit."""
    ground: str
    """`contested`, or why the judge was not asked."""
    opinions: tuple[Opinion, ...] = ()
    twin_id: str = ""
    """The `mcq` item that this one follows."""
    matches: tuple[OptionMatch, ...] = ()
    duration: float | None = None
    """The video's length; None when it is unreadable."""
    checks: tuple[Check, ...] = ()
    """For the `checked` policy: the answer that stands, and then its rivals by rank. Empty where all agree."""
    weighings: tuple[Weighing, ...] = ()
    """For the `combined` policy: every usable candidate, unless the answer is a Yes, a No or a letter alone."""

    def for_challenger(self, rubric: Rubric, challenger_first: bool) -> float | None:
        asked = {(opinion.rubric, opinion.challenger_first): opinion.for_challenger for opinion in self.opinions}
        return asked.get((rubric, challenger_first))


@dataclass(frozen=True)
class Margin:
    """When the calibrated judge overrules on one task."""

    task: str
    margin: float | None
    """The log-odds for the challenger, over both orders, past which it wins. None falls back to routing."""
    gain: float
    """What that margin adds to the task's validation score. It was fitted there, so expect less elsewhere."""
    contested: int
    """The validation items that it was fitted on."""


@dataclass(frozen=True)
class Weight:
    """One coefficient of the `combined` policy."""

    task: str
    term: str
    """What it multiplies: see `judge/pooling.py` and `judge/ranking.py`."""
    system: str
    """Empty if it holds for every system."""
    value: float


@dataclass(frozen=True)
class Calibration:
    """What validation taught about the judge."""

    margins: tuple[Margin, ...] = ()
    first_position_lean: float = 0.0
    """The log-odds that the guided judge gives a candidate just for being shown first."""
    skill: float = 0.0
    """By how many standard errors the judge's preferences follow the scores, over all tasks."""
    checked_margins: tuple[Margin, ...] = ()
    """As `margins`, for the `checked` policy's weighing of facts and confidence."""
    objections_stand: bool = True
    """False where replacing refuted answers lowered the validation score."""
    guesses_yield: bool = True
    """False where replacing mere guesses did."""
    weights: tuple[Weight, ...] = ()


@dataclass(frozen=True)
class Verdict:
    """One policy's pick for one item."""

    policy: str
    subset: Subset
    item_id: str
    video_id: str
    task: str
    winner: str
    """The system whose answer is taken."""
    answer: str
    expected: str
    """The system with the best validation score on this task."""
    ground: str
    """What decided it: the pre-filter, the judge, a twin, routing."""
    saw_video: bool = True
    edits: tuple[str, ...] = ()
    """The story's steps that changed the answer, and the grounded edits that added to it."""
    probabilities: tuple[float, ...] = ()
    """Of each of `options.outcomes(item)`: pooled under `combined`, and otherwise the winner's own."""


@dataclass(frozen=True)
class EditTrial:
    """What a grounded edit, or a step of the story, did to the validation answers."""

    edit: str
    edited: int
    gain: float
    """The mean change in score of the answers that it edited."""


@dataclass(frozen=True)
class BiasFigure:
    """One figure of the bias report."""

    measure: str
    task: str
    """A task, or `all`."""
    subject: str
    """The policy or specialist that the figure is about, or empty."""
    value: float | None
    items: int
