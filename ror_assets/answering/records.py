"""What the specialists offer, and what the judge makes of it."""

from dataclasses import dataclass

from ror_assets.dataset.items import Subset
from ror_assets.vlm.interface import Finish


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
