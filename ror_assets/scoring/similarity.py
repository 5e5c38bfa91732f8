"""How alike two texts are."""

from collections.abc import Sequence
from typing import Protocol


class Similarity(Protocol):
    def f1(self, candidates: Sequence[str], references: Sequence[str]) -> list[float]:
        """Each candidate's likeness to the reference in the same place: 1 if equal, 0 if either is blank."""
        ...
