"""A rewritten reasoning trace."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Trace:
    item_id: str
    video_id: str
    task: str
    text: str
    """The five tagged sections; or, if no attempt was accepted, the original trace with canonical times."""
    accepted: bool
    attempts: int
    faults: tuple[str, ...] = ()
    """Why the last attempt was rejected."""


@dataclass(frozen=True)
class TraceFigure:
    """One measure of the traces, before and after rewriting."""

    measure: str
    before: float | None
    after: float | None
