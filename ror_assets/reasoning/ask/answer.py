"""What `ror ask`, the Python API and the served model give for a question."""

from dataclasses import dataclass, field

CANT_TELL = "Can't tell"


@dataclass(frozen=True)
class Answer:
    question: str
    task: str
    """The task that the question's wording was taken for."""
    answer: str
    """One that is not known starts with "Can't tell", unless a guess was asked for."""
    known: bool
    """Evidence bears on it."""
    confidence: float
    """The chance that it is right. Where nothing is known, that of a blind guess."""
    given_by: str
    """Empty for "Can't tell"."""
    ground: str
    """`facts`, `false_premise`, `not_known`, or why a specialist's answer was taken: see `Verdict.ground`."""
    evidence: tuple[str, ...] = ()
    """The facts that the answer rests on. If a model gave it: the reasoning specialist's timestamped observations,
    which support its own answer, and that may have lost."""
    disagree: bool = False
    candidates: dict[str, str] = field(default_factory=dict)
    """The answer of each specialist that was run."""
    facts: tuple[str, ...] = ()
    """All the video's facts, each with its confidence."""
