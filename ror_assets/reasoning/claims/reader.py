"""Two small text models: one says how near two sentences are in meaning, the other whether one entails the other."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ror_assets.errors import RorError
from ror_assets.files import digest, folder_digest
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.stores import Stores
from ror_assets.scoring.pair_store import PairStore
from ror_assets.vlm.local.checkpoint import cpu_has_bf16

_BATCH = 16
_MOST_TOKENS = 256


class Entailment(NamedTuple):
    """Two of the three probabilities. The rest is that the premise leaves the claim open."""

    entails: float
    contradicts: float


class Reader(Protocol):
    def nearness(self, text: str, others: Sequence[str]) -> list[float]:
        """The cosine between the text's meaning and each other's. It is blind to negation."""
        ...

    def entailment(self, premises: Sequence[str], claim: str) -> list[Entailment]: ...


class ModelReader:
    """Keeps each finished pair, on disk if it has stores, and loads a model only when it is first needed."""

    def __init__(self, settings: FactSettings, stores: Stores | None = None) -> None:
        self._settings = settings
        self._finished = PairStore(stores.root / "entailment" if stores else None)
        self._vectors: dict[str, NDArray[np.float32]] = {}

    def nearness(self, text: str, others: Sequence[str]) -> list[float]:
        for batch in _batches([one for one in dict.fromkeys((text, *others)) if one not in self._vectors]):
            self._vectors.update(zip(batch, self._embed(batch), strict=True))
        return [float(self._vectors[text] @ self._vectors[other]) for other in others]

    def entailment(self, premises: Sequence[str], claim: str) -> list[Entailment]:
        keys = {
            premise: [digest(self._identity, premise, claim, side) for side in Entailment._fields]
            for premise in premises
        }
        found = {premise: [self._finished.get(key) for key in pair] for premise, pair in keys.items()}
        for batch in _batches([premise for premise, values in found.items() if None in values]):
            for premise, values in zip(batch, self._classify(batch, claim), strict=True):
                found[premise] = list(values)
                for key, value in zip(keys[premise], values, strict=True):
                    self._finished.put(key, value)
        return [Entailment._make(found[premise]) for premise in premises]

    def _embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        tokens, output = self._encoder[1](texts)
        summed = (output.last_hidden_state * tokens.attention_mask[..., None]).sum(dim=1)
        return (summed / summed.norm(dim=1, keepdim=True)).cpu().numpy()

    def _classify(self, premises: Sequence[str], claim: str) -> list[list[float]]:
        config, run = self._classifier
        places = {label.casefold(): place for place, label in config.id2label.items()}
        if not {"entailment", "contradiction"} <= set(places):
            raise RorError(
                f"facts.entailment_model is {self._settings.entailment_model}, whose labels are {', '.join(places)}. "
                "Name an NLI model that has the labels entailment and contradiction."
            )
        _, output = run(premises, [claim] * len(premises))
        return output.logits.float().softmax(dim=1)[:, [places["entailment"], places["contradiction"]]].tolist()

    @cached_property
    def _identity(self) -> str:
        """A folder counts by what it holds, so that new weights in it are asked again."""
        name = self._settings.entailment_model
        return folder_digest(Path(name)) if Path(name).is_dir() else name

    @cached_property
    def _encoder(self) -> tuple[Any, Callable[..., Any]]:
        return self._load("embedding_model", "AutoModel")

    @cached_property
    def _classifier(self) -> tuple[Any, Callable[..., Any]]:
        return self._load("entailment_model", "AutoModelForSequenceClassification", may_halve=True)

    def _load(self, setting: str, auto_class: str, may_halve: bool = False) -> tuple[Any, Callable[..., Any]]:
        """The model's configuration, and a function from texts to their tokens and the model's output."""
        # Imported late: torch alone adds seconds to every Dagster step.
        import torch
        import transformers

        name, device = getattr(self._settings, setting), self._settings.device
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        dtype = torch.bfloat16 if may_halve and device == "cpu" and cpu_has_bf16() else torch.float32
        transformers.logging.disable_progress_bar()
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            model = getattr(transformers, auto_class).from_pretrained(name, dtype=dtype).to(device).eval()
        except (OSError, ValueError) as error:
            raise RorError(
                f"facts.{setting} is {name}, which is neither a model's folder nor one that could be downloaded: "
                f"{error}\nCheck the name and the connection."
            ) from error
        _project_positions_once(model)

        def run(*texts: Sequence[str]) -> tuple[Any, Any]:
            tokens = tokenizer(*texts, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt")
            with torch.inference_mode():
                return tokens.to(device), model(**tokens)

        return model.config, run


def _project_positions_once(model: Any) -> None:
    """DeBERTa projects the same table of positions in each layer of each call, which costs more than a short text."""
    for layer in model.modules():
        if getattr(layer, "share_att_key", False) and (rows := 2 * getattr(layer, "pos_ebd_size", 0)) > _MOST_TOKENS:
            for projection in (layer.query_proj, layer.key_proj):
                projection.forward = _remembering(projection.forward, rows)


def _remembering(project: Callable[[Any], Any], rows: int) -> Callable[[Any], Any]:
    """No text has as many tokens as the table has rows, so its length tells the table from a text."""
    kept: list[Any] = []

    def forward(states: Any) -> Any:
        if states.shape[1] != rows:
            return project(states)
        if not kept:
            kept.append(project(states))
        return kept[0]

    return forward


def _batches(texts: list[str]) -> Iterator[list[str]]:
    return (texts[first : first + _BATCH] for first in range(0, len(texts), _BATCH))
