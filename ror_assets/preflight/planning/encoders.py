"""Stand-ins for the networks that read text and write none. They note their work, and make up their numbers."""

import random
from collections.abc import Callable, Sequence

from rapidfuzz import fuzz

from ror_assets.files import seed_for
from ror_assets.preflight.planning.demand import EncoderDemand, text_tokens
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.settings.model import NetworkSettings
from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.reasoning.claims.reader import Entailment, ModelReader
from ror_assets.scoring.bertscore import BertScore

Record = Callable[..., EncoderDemand]
"""Starts the record of the asset that is running. It takes the fields of `EncoderDemand` that follow `asset`."""


class StandInScorer:
    def __init__(self, record: Record, settings: ScoringSettings) -> None:
        network = NetworkSettings(name=settings.bertscore_model, device=settings.device)
        self._demand = record(network, lambda stores: BertScore(None, settings))
        self._seen: set[str] = set()

    def f1(self, candidates: Sequence[str], references: Sequence[str]) -> list[float]:
        new = {*candidates, *references} - self._seen
        self._seen |= new
        few = candidates[:4], references[:4]
        first = sum(map(text_tokens, new.intersection([*few[0], *few[1]])))
        self._demand.add(first, lambda real: real.f1(*few))
        self._demand.tokens += sum(map(text_tokens, new)) - first
        return [fuzz.ratio(*pair) / 100 if all(pair) else 0.0 for pair in zip(candidates, references, strict=True)]


class StandInReader:
    def __init__(self, record: Record, settings: FactSettings, read: set[tuple[str, str]]) -> None:
        """`read` gathers the pairs that are stored by then, and which later assets need not read again."""
        self._encoder, self._classifier = (
            record(NetworkSettings(name=name, device=settings.device), lambda stores: ModelReader(settings, stores))
            for name in (settings.embedding_model, settings.entailment_model)
        )
        self._seen: set[str] = set()
        self._read = read

    def nearness(self, text: str, others: Sequence[str]) -> list[float]:
        new = {text, *others} - self._seen
        self._seen |= new
        self._encoder.add(sum(map(text_tokens, new)), lambda real: real.nearness(text, others))
        return [fuzz.token_set_ratio(text, other) / 100 for other in others]

    def entailment(self, premises: Sequence[str], claim: str) -> list[Entailment]:
        new = {(premise, claim) for premise in premises} - self._read
        self._read |= new
        self._classifier.add(
            sum(text_tokens("".join(pair)) for pair in new), lambda real: real.entailment(premises, claim)
        )
        shares = [random.Random(seed_for(premise, claim)).random() for premise in premises]
        return [Entailment(share, 1 - share) for share in shares]
