"""All that is measured while a recording is watched, besides its events. A live stream keeps none of it."""

from dataclasses import dataclass, field
from typing import TypeVar

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Cut:
    time: float


@dataclass(frozen=True)
class Detail:
    """The picture shows something that can be followed."""


@dataclass
class Journal:
    keeps: bool = True
    _entries: list[object] = field(default_factory=list)

    def note(self, *entries: object) -> None:
        if self.keeps:
            self._entries += entries

    def of(self, kind: type[Entry]) -> list[Entry]:
        return [entry for entry in self._entries if isinstance(entry, kind)]
