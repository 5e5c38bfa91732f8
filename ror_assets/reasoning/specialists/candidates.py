"""A model's candidate for every item."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from ror_assets.dataset.items import by_video
from ror_assets.dataset.tasks import task_of
from ror_assets.files import seed_for
from ror_assets.progress import track
from ror_assets.project.settings.answering import AnsweringSettings
from ror_assets.reasoning.records import Candidate, Subsets
from ror_assets.reasoning.specialists.clock_answers import from_clock
from ror_assets.reasoning.specialists.consensus import consensus
from ror_assets.reasoning.specialists.drafts import Attempt, Draft, Drafter, answer_tokens
from ror_assets.reasoning.specialists.prompting import Query, Style, plain_query, queries_for
from ror_assets.reasoning.specialists.weighing import other_orders
from ror_assets.scoring.similarity import Similarity
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Batch, Model, Reply, Request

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
    drafter = Drafter(style, model, settings)
    candidates = []
    for subset, questions in subsets.items():
        read, items = from_clock(system, subset, questions, clips)
        candidates += read
        plan = [
            [
                attempt
                for query in queries_for(style, asked)
                for attempt in _attempts(drafter, clips.get(video_id), query, seed)
            ]
            for video_id, asked in by_video(items).items()
        ]
        for replied in _first_round(drafter, plan, f"{system} answers ({subset})"):
            by_item: dict[str, list[Draft]] = {}
            for draft in drafter.drafts(replied):
                by_item.setdefault(draft.item.item_id, []).append(draft)
            kept = [consensus(drafts, similarity) for drafts in by_item.values()]
            for best in drafter.weighed(kept):
                about = (system, subset, best.item.item_id, best.item.video_id, best.item.task)
                said = (best.answer, best.trace, best.finish, bool(best.attempt.clip))
                candidates.append(Candidate(*about, *said, best.confidence, best.probabilities))
    return candidates


def _first_round(
    drafter: Drafter, plan: Sequence[Sequence[Attempt]], label: str
) -> Iterable[list[tuple[Attempt, Reply]]]:
    """The replies, in the lots that later rounds follow."""
    model = drafter.model

    def requests(attempts: Sequence[Attempt]) -> tuple[Request, ...]:
        return tuple(one.request for one in attempts if not drafter.needs_no_reply(one.query.items[0]))

    def paired(attempts: Sequence[Attempt], replies: Sequence[Reply]) -> list[tuple[Attempt, Reply]]:
        written = dict(zip(requests(attempts), replies, strict=True))
        return [(one, written.get(one.request, Reply(""))) for one in attempts]

    stream = model.generate(Batch(attempts[0].clip, requests(attempts)) for attempts in plan)
    by_clip = (paired(*clip) for clip in track(zip(plan, stream, strict=True), label, len(plan)))
    # Local weights hold the last clip's prefix, so its later rounds follow at once. A server would idle between them.
    return by_clip if model.abilities.clips_at_once == 1 else [list(chain.from_iterable(by_clip))]


def _attempts(drafter: Drafter, clip: Clip | None, query: Query, seed: int) -> Iterator[Attempt]:
    item, style, settings = query.items[0], drafter.style, drafter.settings
    tokens = 2 * settings.answer_tokens + _SECTION_TAG_TOKENS if query.merged else answer_tokens(item, settings)
    greedy = Request(
        query.prompt,
        max_tokens=tokens + (settings.trace_tokens if style == "trace" else 0),
        seed=seed_for(seed, query.prompt),
        thinking=style == "trace",
        stop=("</summary>",) if query.merged else (),
    )
    yield Attempt(clip, query, greedy)
    if task_of(item).is_open:
        sampled = replace(greedy, temperature=settings.temperature, top_p=settings.top_p)
        for sample in range(1, settings.samples):
            yield Attempt(clip, query, replace(sampled, seed=seed_for(seed, item.video_id, query.prompt, sample)))
    elif not drafter.chooses_by_text:
        for order in other_orders(item, settings.votes):
            permuted = plain_query(style, item, order)
            yield Attempt(clip, permuted, replace(greedy, prompt=permuted.prompt), order)
