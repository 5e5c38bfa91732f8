"""BERTScore against the bert-score package, on a real submission. ROR_BENCH_SIZE=smoke takes four pairs."""

import os
import tempfile
import time
from itertools import groupby
from pathlib import Path

from benchmarks.harness import main, measure
from ror_assets.project.settings.scoring import ScoringSettings

Pairs = list[tuple[str, str, str]]
"""Each a task, a candidate and a reference."""
Timed = tuple[float, list[float]]
"""The seconds spent once the model is loaded, and the scores."""

_WARM_UP = (["A van stops."], ["A car turns."])


def _pairs(data: Path) -> Pairs:
    from ror_assets.dataset.intake import read_annotations
    from ror_assets.dataset.submissions import read_submission
    from ror_assets.dataset.tasks import TASKS

    answers = read_submission(data / "tar/scoring/submission.csv")
    items = [item for item in read_annotations(data / "tar/scoring/references.json") if TASKS[item.task].is_open]
    chosen = items[:4] if os.environ.get("ROR_BENCH_SIZE") == "smoke" else items
    return sorted((item.task, answers[item.item_id], item.answer) for item in chosen)


def _peer(pairs: Pairs) -> Timed:
    """One call for each task, as the official evaluator makes, with the tokenizer that gives its figures."""
    from bert_score import BERTScorer
    from transformers import AutoTokenizer

    from ror_assets.scoring.checkpoint import checkpoint_folder

    settings = ScoringSettings()
    folder = str(checkpoint_folder(settings.bertscore_model))
    scorer = BERTScorer(model_type=folder, num_layers=settings.bertscore_layer)
    scorer._tokenizer = AutoTokenizer.from_pretrained(folder, add_prefix_space=True, model_max_length=512)
    scorer.score(*_WARM_UP)
    started, raw = time.perf_counter(), []
    for _, group in groupby(pairs, key=lambda pair: pair[0]):
        _, candidates, references = map(list, zip(*group, strict=True))
        raw += scorer.score(candidates, references)[2].tolist()
    baseline = settings.bertscore_baseline
    return time.perf_counter() - started, [(value - baseline) / (1 - baseline) for value in raw]


def _product(pairs: Pairs, store: Path, needs_model: bool) -> Timed:
    from ror_assets.scoring.bertscore import BertScore

    scorer = BertScore(store, ScoringSettings())
    if needs_model:
        scorer.f1(*_WARM_UP)
    started = time.perf_counter()
    scores = scorer.f1([pair[1] for pair in pairs], [pair[2] for pair in pairs])
    return time.perf_counter() - started, scores


def _forget_pairs(store: Path) -> None:
    for shard in (store / "pairs").glob("*.json"):
        shard.unlink()


def run(data: Path) -> dict[str, float]:
    pairs = _pairs(data)
    peer = measure(_peer, pairs)
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder)
        sides = {"score_cold": measure(_product, pairs, store, True)}
        # Only the references' embeddings stay, so the submission is new again.
        _forget_pairs(store)
        sides["score_new"] = measure(_product, pairs, store, True)
        sides["score_unchanged"] = measure(_product, pairs, store, False)
    print(f"{len(pairs)} pairs{'whole s':>22}{'scoring s':>11}{'peak MiB':>10}{'largest gap':>13}")
    for name, side in {"bert-score": peer, **sides}.items():
        gap = max(abs(ours - theirs) for ours, theirs in zip(side.value[1], peer.value[1], strict=True))
        print(f"{name:<20}{side.seconds:>10.2f}{side.value[0]:>11.2f}{side.peak_mib:>10.0f}{gap:>13.1e}")
        if gap > 1e-4:
            raise SystemExit(f"{name} does not give bert-score's figures.")
    # The peer's loading never counts, as the product's quicker start is not its scoring.
    return {
        "score_cold": peer.value[0] / sides["score_cold"].value[0],
        "score_new": peer.value[0] / sides["score_new"].value[0],
        "score_unchanged": peer.value[0] / sides["score_unchanged"].seconds,
    }


if __name__ == "__main__":
    main(run)
