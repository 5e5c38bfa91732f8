"""One try at one item's trace."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from ror_assets.dataset.items import Item
from ror_assets.files import seed_for
from ror_assets.project.settings.traces import TraceSettings
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Batch, Model, Reply, Request, Sampling
from ror_assets.vlm.sampling import as_advised


@dataclass(frozen=True)
class Attempt:
    item: Item
    clip: Clip
    number: int
    """Counted from 1."""
    seed: int
    faults: tuple[str, ...] = ()
    """Why the attempt before was rejected."""

    def again(self, faults: tuple[str, ...]) -> "Attempt":
        return replace(self, number=self.number + 1, faults=faults)

    def decoding(self, request: Request, settings: TraceSettings, advised: Sampling | None = None) -> Request:
        """`advised` is for a reply that thinks. Any other is greedy at first, and then samples or would repeat."""
        seed = seed_for(self.seed, self.item.item_id, self.number, request.start)
        if advised and request.thinking and settings.decoding == "advised":
            return as_advised(replace(request, seed=seed), advised, settings.thinking_budget)
        if self.number == 1:
            return request
        return replace(request, temperature=settings.retry_temperature, top_p=0.9, seed=seed)


def ask_by_clip(model: Model, questions: Sequence[tuple[Clip, Request]]) -> list[Reply]:
    """The replies in order, with each run of requests about one clip sent as one batch."""
    batches = [
        Batch(clip, tuple(request for _, request in run)) for clip, run in groupby(questions, key=lambda pair: pair[0])
    ]
    return [reply for replies in model.generate(batches) for reply in replies]
