"""Which specialists a question is put to, and whether a model's answer counts as known."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.project.settings.answering import CHECKED, COMBINED, OBSERVE, ONLY, ROUTING
from ror_assets.reasoning.judge.pooling import POOL, Weights
from ror_assets.reasoning.options import letter_and_text, outcomes
from ror_assets.reasoning.records import Candidate, Verdict
from ror_assets.reasoning.specialists.blind import BLIND
from ror_assets.reasoning.specialists.models import Untuned
from ror_assets.reasoning.specialists.protocol import Kit, Specialist
from ror_assets.reasoning.system import System
from ror_assets.templating import render
from ror_assets.vlm.interface import Batch, Choice

# A model that is right less often on validation's closed questions cannot be relied on for others.
_LEAST_ACCURACY = 0.75
_CLOSED_TASKS = ("bcq", "mcq")
_READINGS = (
    "The video shows that this answer is right.",
    "The video shows that this answer is wrong.",
    "The video does not show enough to tell.",
)
_LETTERS = ("A", "B", "C")


def contenders(system: System, item: Item) -> list[str]:
    """The specialists whose answer the system's policy could take, the best on validation first."""
    routes = [route for route in system.routes if route.system != BLIND]
    own = [route for route in routes if route.task == item.task] or routes
    ranked = list(dict.fromkeys(route.system for route in sorted(own, key=lambda route: route.rank)))
    policy, task = system.judge.policy, task_of(item)
    if policy.startswith(ONLY):
        return [policy.removeprefix(ONLY)]
    if policy == COMBINED:
        weights = Weights(system.calibration.weights)
        heard = [name for name in ranked if not task.is_choice or weights.get(item.task, POOL, name, 1.0) > 0]
        return heard or ranked[:1]
    overrules = any(one.task == item.task and one.margin is not None for one in system.calibration.margins)
    if policy == ROUTING or (policy == "calibrated" and not overrules):
        return ranked[:1]
    return ranked if policy == CHECKED else ranked[:2]


def could_know_more(system: System, specialist: Specialist, has_frames: bool, has_prose: bool) -> bool:
    """Whether it could know what the reader of the facts does not."""
    scores = [one.score for one in system.routes if one.system == specialist.name and one.task in _CLOSED_TASKS]
    measured = [score for score in scores if score is not None]
    if specialist.name in (OBSERVE, BLIND) or (measured and fmean(measured) < _LEAST_ACCURACY):
        return False
    if not isinstance(specialist, Untuned):
        return True
    sees_more = (has_frames and specialist.sees != "facts") or (has_prose and specialist.sees != "frames")
    return specialist.sees_video and sees_more


def confidences(
    system: System, kit: Kit, cases: Sequence[tuple[Item, Verdict]], offered: Mapping[tuple[str, str], Candidate]
) -> dict[str, float]:
    """By item: the lesser of the answer's own probability, and its author's that the video shows it.

    A model gives a Yes or a No to any question, however surely. So it is also asked whether the video shows that
    answer, with the options in each of three orders: a liking for a letter then comes to a third.
    """
    found: dict[str, float] = {}
    for specialist in system.specialists:
        own = [(item, verdict) for item, verdict in cases if verdict.winner == specialist.name]
        if not own:
            continue
        shown = _shown(specialist, kit, own) if isinstance(specialist, Untuned) else None
        for at, (item, verdict) in enumerate(own):
            sure = _probability(item, verdict, offered[item.item_id, verdict.winner])
            found[item.item_id] = min(shown[at], 1 if sure is None else sure) if shown else sure or 0.0
    return found


def _probability(item: Item, verdict: Verdict, candidate: Candidate) -> float | None:
    names, said = outcomes(item), outcome(item, verdict.answer)
    is_given = said in names and len(verdict.probabilities) == len(names)
    return verdict.probabilities[names.index(said or "")] if is_given else candidate.confidence


def _shown(specialist: Untuned, kit: Kit, cases: Sequence[tuple[Item, Verdict]]) -> list[float]:
    turns = range(len(_READINGS))

    def choice(item: Item, verdict: Verdict, turn: int) -> Choice:
        is_letter = item.options and verdict.answer in outcomes(item)
        text = render(
            "reasoning/ask/prompts/vouch.jinja",
            question=item.stem,
            answer=letter_and_text(item, verdict.answer).partition(" ")[2] if is_letter else verdict.answer,
            options=[(letter, _READINGS[place - turn]) for place, letter in enumerate(_LETTERS)],
        )
        return Choice(text, _LETTERS)

    clip = (specialist.shown(kit) or {}).get(cases[0][0].video_id)
    batch = Batch(clip, tuple(choice(*case, turn) for case in cases for turn in turns))
    with specialist.opened(kit) as model:
        (results,) = model.choose([batch])
    right = [chances[at % len(turns)] if chances else 0.0 for at, chances in enumerate(results)]
    return [fmean(right[first : first + len(turns)]) for first in range(0, len(right), len(turns))]
