"""All that the observer keeps of the training set: answers to recurring questions, with their videos' facts."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ror_assets.dataset.answers import outcome, plain_words
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.dataset.timestamps import canonical_times
from ror_assets.files import digest
from ror_assets.perception.records import Fact
from ror_assets.reasoning.claims.own_facts import TOLD

# With fewer, an answer is one video's story and not the annotators' habit.
_LEAST_VIDEOS = 3
# A link between one fact and one answer is settled long before this.
_MOST_CASES = 200
_TIME = re.compile(r"<[\d.]+ seconds>")


@dataclass(frozen=True)
class Case:
    """A training item."""

    video_id: str
    task: str
    question: str
    """With canonical times."""
    options: tuple[str, ...]
    outcome: str
    """`Yes`, `No`, a letter or an interval; empty where the task has none."""
    text: str
    """An open answer, with canonical times."""
    duration: float

    @property
    def wording(self) -> str:
        return wording(self.question)

    @property
    def asked_times(self) -> list[float]:
        return canonical_times(self.question)


@dataclass(frozen=True)
class Casebook:
    cases: tuple[Case, ...] = ()
    facts: tuple[Fact, ...] = ()


def wording(question: str) -> str:
    return plain_words(_TIME.sub("", question))


def write_casebook(items: Sequence[Item], facts: Iterable[Fact], durations: Mapping[str, float]) -> Casebook:
    """Intervals are kept whatever their question: how they lie around a measured event carries over.

    Of a video with facts in prose nothing else is kept: prose is read anew, and is answered in its own words.
    """
    facts = list(facts)
    in_prose = {fact.video_id for fact in facts if fact.topic == TOLD}
    groups: dict[tuple[str, str], list[Case]] = {}
    for item in sorted(items, key=lambda item: digest(item.video_id, item.item_id)):
        task = task_of(item)
        gold = outcome(item, item.training_answer) or ""
        is_wanted = task.outcome == "interval" or item.video_id not in in_prose
        if is_wanted and item.video_id in durations and (gold or not task.outcome):
            text = item.canonical_answer if task.is_open else ""
            about = (item.video_id, item.task, item.canonical_stem, item.canonical_options)
            case = Case(*about, gold, text, durations[item.video_id])
            groups.setdefault((item.task, "" if task.outcome == "interval" else case.wording), []).append(case)
    cases = [
        case
        for _, group in sorted(groups.items())
        if len({case.video_id for case in group}) >= _LEAST_VIDEOS
        for case in group[:_MOST_CASES]
    ]
    videos = {case.video_id for case in cases}
    return Casebook(tuple(cases), tuple(fact for fact in facts if fact.video_id in videos))
