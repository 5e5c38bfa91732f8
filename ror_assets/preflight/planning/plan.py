"""A rehearsal, scaled to the whole run and put in requests, tokens, time and money."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ror_assets.preflight.planning.demand import Demand, EncoderDemand, Rehearsal, Scale
from ror_assets.preflight.planning.speed import Estimators, encoding_seconds, loading_seconds


@dataclass(frozen=True)
class Figures:
    requests: int = 0
    stored: int = 0
    """Further requests, whose replies are in the store."""
    prompt_tokens: int = 0
    reply_tokens: int = 0
    training_tokens: int = 0
    seconds: float = 0.0
    cost: float | None = None
    """None where no model has a price."""


@dataclass(frozen=True)
class Plan:
    assets: dict[str, Figures]
    """Those that a run would make, in order."""
    total: Figures
    fresh: list[str]
    notes: list[str]


def plan_from(rehearsal: Rehearsal, paces: Sequence[float] | None = None) -> Plan:
    """`paces` has for each demand its measured time over its estimated time."""
    parts = {name: [Figures(seconds=seconds)] for name, seconds in rehearsal.seconds.items()}
    estimators = Estimators()
    for demand, pace in zip(rehearsal.demands, paces or [1.0] * len(rehearsal.demands), strict=True):
        parts[demand.asset].append(_figures(demand, rehearsal.scale, estimators, pace))
    assets = {name: _total(figures) for name, figures in parts.items()}
    total = _total(list(assets.values()))
    notes = [*rehearsal.notes, *map(_unknown_size, estimators.unknown)]
    served = {one.model.name: one.model for one in rehearsal.demands if isinstance(one, Demand) and one.model.server}
    if served and not paces:
        notes.append("The speed of a server is assumed. `ror doctor --trial` measures it.")
    if total.cost is not None and (unpriced := [name for name, model in served.items() if not model.price]):
        notes.append(f"The cost leaves out {', '.join(unpriced)}: give each a `price`.")
    return Plan(assets, total, rehearsal.fresh, notes)


def _unknown_size(name: str) -> str:
    return f"The size of {name} cannot be learnt, so its time is left out. `ror doctor` says why."


def _figures(demand: Demand | EncoderDemand, scale: Scale, estimators: Estimators, pace: float) -> Figures:
    if isinstance(demand, EncoderDemand):
        shape, tokens = estimators.shape_of(demand.model), demand.tokens * scale.of(demand.asset)
        return Figures(seconds=loading_seconds(shape) + pace * encoding_seconds(demand, shape, tokens))
    estimator, weight = estimators.of(demand.model), partial(scale.of, demand.asset)
    asked, price = demand.asked, demand.model.price
    loads = demand.training or (asked and not demand.model.server)
    seconds = (loading_seconds(estimator.shape) if loads else 0) + pace * estimator.seconds(demand, weight)
    prompt_tokens = round(sum(weight(one.batch.clip) * estimator.prompt_tokens(one) for one in asked))
    reply_tokens = round(sum(weight(one.batch.clip) * sum(one.reply_tokens) for one in asked))
    return Figures(
        round(sum(weight(one.batch.clip) * len(one.batch.requests) for one in asked)),
        round(sum(weight(batch.clip) * len(batch.requests) for batch in demand.stored)),
        prompt_tokens,
        reply_tokens,
        round(estimator.training_tokens(demand, weight)),
        seconds,
        price.of(prompt_tokens, reply_tokens, seconds) if price else None,
    )


def _total(parts: Sequence[Figures]) -> Figures:
    costs = [part.cost for part in parts if part.cost is not None]
    return Figures(
        sum(part.requests for part in parts),
        sum(part.stored for part in parts),
        sum(part.prompt_tokens for part in parts),
        sum(part.reply_tokens for part in parts),
        sum(part.training_tokens for part in parts),
        round(sum(part.seconds for part in parts), 1),
        sum(costs) if costs else None,
    )
