"""The paper's before-and-after figures for rewritten traces."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, median

from rapidfuzz.distance import LCSseq

from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.dataset.timestamps import canonical_times
from ror_assets.reasoning.traces.form import sentences, words
from ror_assets.reasoning.traces.records import Trace, TraceFigure


def rouge_l(text: str, reference: str) -> float:
    """The F1 of the longest common subsequence of words."""
    first, second = words(text), words(reference)
    return 2 * LCSseq.similarity(first, second) / (len(first) + len(second)) if first and second else 0.0


def observations(text: str) -> int:
    """Sentences that are tied to a time."""
    return sum(bool(canonical_times(sentence)) for sentence in sentences(text))


def trace_figures(items: Iterable[Item], traces: Sequence[Trace]) -> list[TraceFigure]:
    """`after` covers all that the reason specialist learns from, the kept originals included."""
    by_id = {item.item_id: item for item in items}
    pairs = [(by_id[trace.item_id], trace) for trace in traces]
    open_pairs = [(item, trace) for item, trace in pairs if task_of(item).is_open]

    def figure(
        name: str,
        among: Sequence[tuple[Item, Trace]],
        centre: Callable[[list[float]], float],
        measure: Callable[[str, Item], float],
    ) -> TraceFigure:
        if not among:
            return TraceFigure(name, None, None)
        before = centre([measure(item.reasoning, item) for item, _ in among])
        return TraceFigure(name, float(before), float(centre([measure(trace.text, item) for item, trace in among])))

    return [
        TraceFigure("share accepted", None, fmean(trace.accepted for trace in traces) if traces else None),
        figure("mean words", pairs, fmean, lambda text, _: len(words(text))),
        figure("median anchored observations", pairs, median, lambda text, _: observations(text)),
        figure("share with no time", pairs, fmean, lambda text, _: not canonical_times(text)),
        figure("ROUGE-L with open answers", open_pairs, fmean, lambda text, item: rouge_l(text, item.canonical_answer)),
    ]
