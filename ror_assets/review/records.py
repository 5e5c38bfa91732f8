"""A study is the systems under review, frozen as they were read. A vote is about two texts, never about a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from ror_assets.files import digest
from ror_assets.review.wording import meaning, worded

Text = tuple[str, ...]
"""What one system says of one subject: a row of its file, without the id."""


@dataclass(frozen=True)
class Subject:
    """A clip to report on, or a question about a clip."""

    key: str
    video_id: str
    question: str = ""
    has_options: bool = False


@dataclass(frozen=True)
class System:
    name: str
    file: str
    rows: dict[str, tuple[str, ...]]
    """Every row of its file in order, id first, by the key of its subject."""


@dataclass(frozen=True)
class Study:
    kind: Literal["reports", "answers"]
    header: tuple[str, ...]
    systems: tuple[System, ...]
    subjects: tuple[Subject, ...]


@dataclass(frozen=True)
class Pair:
    """Two texts on one subject, in sorted order. Systems that wrote the same text share their pairs."""

    key: str
    subject: Subject
    texts: tuple[Text, Text]


@dataclass(frozen=True)
class Vote:
    rater: str
    pair: str
    preferred: int | None
    """A place in the pair's texts, or None for a tie."""
    left: int
    """The text that was shown as A."""


@dataclass(frozen=True)
class Meeting:
    """Two systems on one subject."""

    a: str
    b: str
    pair: Pair
    place_of_a: int

    @property
    def identical(self) -> bool:
        """Whether a rater would read the same on both sides."""
        subject, (first, second) = self.pair.subject, self.pair.texts
        if first == second or not subject.question:
            return first == second
        return len({meaning(worded(subject.question, subject.has_options, text[0])) for text in (first, second)}) == 1


def meetings(study: Study) -> Iterator[Meeting]:
    for subject in study.subjects:
        present = [
            (system.name, system.rows[subject.key][1:]) for system in study.systems if subject.key in system.rows
        ]
        for (a, text_a), (b, text_b) in combinations(present, 2):
            texts = (min(text_a, text_b), max(text_a, text_b))
            pair = Pair(digest(subject.key, subject.question, texts), subject, texts)
            yield Meeting(a, b, pair, texts.index(text_a))
