"""BERTScore F1 as the benchmark computes it, at the cost of only the texts that are new."""

import io
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ror_assets.files import digest, write_text
from ror_assets.progress import notice, track
from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.scoring.checkpoint import checkpoint_folder, checkpoint_identity

if TYPE_CHECKING:
    from ror_assets.scoring.roberta import Roberta
    from ror_assets.video.store import CappedFolder

Pair = tuple[str, str]
Embedding = NDArray[np.float32]

_PAIRS_PER_STEP = 32
_TOKENS_IN_MEMORY = 16_384


def unofficial_warning(settings: ScoringSettings) -> str | None:
    if settings.is_official:
        return None
    return (
        f"These are not official scores: BERTScore uses layer {settings.bertscore_layer} of "
        f"{settings.bertscore_model} with a baseline of {settings.bertscore_baseline:g}. "
        "Remove the scoring.bertscore_* settings to score as the benchmark does."
    )


class BertScore:
    """Keeps finished pairs and reference embeddings in `folder`, and loads the model only for a new pair."""

    def __init__(self, folder: Path | None, settings: ScoringSettings) -> None:
        self.folder = folder
        self.settings = settings
        self.embedded = 0
        """Texts that went through the model."""
        self._finished: dict[str, float] = {}
        self._recent: dict[str, Embedding] = {}

    def f1(self, candidates: Sequence[str], references: Sequence[str]) -> list[float]:
        pairs = [(one.strip(), other.strip()) for one, other in zip(candidates, references, strict=True)]
        keys = {pair: self._key(*sorted(pair)) for pair in pairs if all(pair) and pair[0] != pair[1]}
        # F1 is symmetric, so a pair and its reverse share a key.
        new = {key: pair for pair, key in keys.items() if not self._recall(key)}
        # Texts on both sides are samples being scored against each other, and will not be references again.
        lasting = {reference for _, reference in keys} - {candidate for candidate, _ in keys}
        self._compute(list(new.items()), lasting)
        baseline = self.settings.bertscore_baseline
        return [
            (self._finished[keys[pair]] - baseline) / (1 - baseline) if pair in keys else float(all(pair))
            for pair in pairs
        ]

    def close(self) -> None:
        """Free the model. It loads again if it is needed."""
        self.__dict__.pop("_model", None)
        self._recent.clear()

    @cached_property
    def _identity(self) -> str:
        if warning := unofficial_warning(self.settings):
            notice(warning)
        return digest(checkpoint_identity(self.settings.bertscore_model), self.settings.bertscore_layer)

    @cached_property
    def _model(self) -> "Roberta":
        folder = checkpoint_folder(self.settings.bertscore_model)
        from ror_assets.scoring.roberta import Roberta

        return Roberta(folder, self.settings.bertscore_layer, self.settings.device)

    @cached_property
    def _references(self) -> "CappedFolder | None":
        if self.folder is None:
            return None
        from ror_assets.video.store import CappedFolder

        return CappedFolder(self.folder / "references", self.settings.embeddings_gib)

    def _key(self, *texts: str) -> str:
        return digest(self._identity, texts)

    def _pair_path(self, key: str) -> Path | None:
        return self.folder and self.folder / "pairs" / key[:2] / key[2:]

    def _recall(self, key: str) -> bool:
        if key not in self._finished and (path := self._pair_path(key)) and path.exists():
            self._finished[key] = float(path.read_bytes())
        return key in self._finished

    def _compute(self, pairs: list[tuple[str, Pair]], lasting: set[str]) -> None:
        steps = [pairs[start : start + _PAIRS_PER_STEP] for start in range(0, len(pairs), _PAIRS_PER_STEP)]
        # Callers that score a few pairs at a time are inside a progress bar of their own.
        for step in track(steps, "BERTScore", len(steps)) if len(steps) > 1 else steps:
            embeddings = self._embed(list(dict.fromkeys(text for _, pair in step for text in pair)), lasting)
            for key, (candidate, reference) in step:
                cosines = embeddings[candidate] @ embeddings[reference].T
                precision = self._average(cosines.max(axis=1), candidate)
                recall = self._average(cosines.max(axis=0), reference)
                self._finished[key] = 2 * precision * recall / (precision + recall) if precision and recall else 0.0
                if path := self._pair_path(key):
                    write_text(path, repr(self._finished[key]))

    def _average(self, best_matches: NDArray[np.float32], text: str) -> float:
        counted = best_matches[self._model.counted(text)]
        return float(counted.mean(dtype=np.float64)) if counted.size else 0.0

    def _embed(self, texts: list[str], lasting: set[str]) -> dict[str, Embedding]:
        store = self._references
        found = {text: self._recent.pop(text) for text in texts if text in self._recent}
        stored = {text: path for text in texts if store and (path := store.get(f"{self._key(text)}.npy"))}
        found |= {text: np.load(path) for text, path in stored.items() if text not in found}
        new = [text for text in texts if text not in found]
        found |= zip(new, self._model.embed(new), strict=True)
        self.embedded += len(new)
        for text in texts:
            if store and text in lasting and text not in stored:
                content = io.BytesIO()
                np.save(content, found[text])
                store.put(f"{self._key(text)}.npy", content.getvalue())
        self._recent |= found
        held = sum(map(len, self._recent.values()))
        while held > _TOKENS_IN_MEMORY:
            held -= len(self._recent.pop(next(iter(self._recent))))
        return found
