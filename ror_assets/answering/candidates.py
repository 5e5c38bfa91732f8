"""A model's candidate for every item."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ror_assets.answering.consensus import consensus
from ror_assets.answering.drafts import Attempt, Draft, Drafter, answer_tokens
from ror_assets.answering.options import is_relative
from ror_assets.answering.prompting import Query, Style, plain_query, queries_for
from ror_assets.answering.records import Candidate, Subsets
from ror_assets.dataset.items import Item, by_video
from ror_assets.dataset.tasks import TASKS
from ror_assets.files import seed_for
from ror_assets.progress import track
from ror_assets.project.settings.answering import AnsweringSettings
from ror_assets.scoring.similarity import Similarity
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Batch, Model, Request

_SECTION_TAG_TOKENS = 16


def answer_items(
    system: str,
    style: Style,
    model: Model,
    subsets: Subsets,
    clips: Mapping[str, Clip],
    settings: AnsweringSettings,
    similarity: Similarity,
    seed: int,
) -> list[Candidate]:
    """Items whose video is not in `clips` are answered from the question alone: a blind adapter is given no clips."""
    plan = [
        (subset, clips.get(video_id), _attempts(style, asked, settings, seed))
        for subset, items in subsets.items()
        for video_id, asked in by_video(items).items()
    ]
    stream = model.generate(Batch(clip, tuple(attempt.request for attempt in attempts)) for _, clip, attempts in plan)
    candidates = []
    for (subset, clip, attempts), replies in track(zip(plan, stream, strict=True), f"{system} answers", len(plan)):
        by_item: dict[str, list[Draft]] = {}
        for draft in Drafter(style, model, clip, settings).drafts(attempts, replies):
            by_item.setdefault(draft.item.item_id, []).append(draft)
        for drafts in by_item.values():
            best = consensus(drafts, similarity)
            about = (subset, best.item.item_id, best.item.video_id, best.item.task)
            candidates.append(Candidate(system, *about, best.answer, best.trace, best.finish, clip is not None))
    return candidates


def _attempts(style: Style, items: Sequence[Item], settings: AnsweringSettings, seed: int) -> list[Attempt]:
    return [attempt for query in queries_for(style, items) for attempt in _attempts_at(style, query, settings, seed)]


def _attempts_at(style: Style, query: Query, settings: AnsweringSettings, seed: int) -> Iterator[Attempt]:
    item = query.items[0]
    tokens = 2 * settings.answer_tokens + _SECTION_TAG_TOKENS if query.merged else answer_tokens(item, settings)
    greedy = Request(
        query.prompt,
        max_tokens=tokens + (settings.trace_tokens if style == "trace" else 0),
        seed=seed_for(seed, query.prompt),
        thinking=style == "trace",
        stop=("</summary>",) if query.merged else (),
    )
    yield Attempt(query, greedy)
    if TASKS[item.task].is_open:
        sampled = replace(greedy, temperature=settings.temperature, top_p=settings.top_p)
        for sample in range(1, settings.samples):
            yield Attempt(query, replace(sampled, seed=seed_for(seed, item.video_id, query.prompt, sample)))
    elif TASKS[item.task].outcome == "letter" and not any(map(is_relative, item.options)):
        for order in _orders(len(item.options))[1 : settings.votes]:
            permuted = plain_query(style, item, order)
            yield Attempt(permuted, replace(greedy, prompt=permuted.prompt), order)


def _orders(count: int) -> list[tuple[int, ...]]:
    """Rotations, which show each option once in every place, and then their mirror images."""
    rotations = [tuple((first + step) % count for step in range(count)) for first in range(count)]
    return list(dict.fromkeys([*rotations, *(rotation[::-1] for rotation in rotations)]))
