"""One process's place among those that train an adapter together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from accelerate.utils import reduce
from torch import Tensor

Work = TypeVar("Work")


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """The leader shows progress and writes the files."""
        return self.rank == 0

    def share(self, work: Sequence[Work]) -> Sequence[Work]:
        return work[self.rank :: self.size]

    def sum(self, values: Tensor) -> Tensor:
        """Over all processes. Each must call this, also one whose share was empty."""
        return reduce(values, "sum") if self.size > 1 else values
