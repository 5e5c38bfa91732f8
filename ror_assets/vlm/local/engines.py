"""The two ways to run a network: on a shared prefix, and plainly. They give the same results."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor
from transformers import GenerationConfig, LogitsProcessorList, StoppingCriteriaList

from ror_assets.vlm.local.chat import Ids, common_length
from ror_assets.vlm.local.features import Prefix
from ror_assets.vlm.local.network import Network
from ror_assets.vlm.local.past import Past
from ror_assets.vlm.local.rows import ATTENTION, Rows
from ror_assets.vlm.local.writer import Writer


@dataclass(frozen=True)
class Row:
    prefix: Prefix
    suffix: Ids
    writer: Writer


class Engine(Protocol):
    def write(self, rows: Sequence[Row]) -> None:
        """Run each row until its writer has finished."""

    def logits(self, prefix: Prefix, suffix: Ids, last: int) -> Tensor:
        """The logits after each of the suffix's `last` tokens."""


class SharedEngine:
    """Prefills a prefix once. It also keeps the latest suffixes, as a later round often continues an earlier one."""

    def __init__(self, network: Network) -> None:
        self._network = network
        network.decoder.config._attn_implementation = ATTENTION
        self._prefix: Prefix | None = None
        self._shared = Past()
        self._suffixes: dict[Ids, Past] = {}

    def logits(self, prefix: Prefix, suffix: Ids, last: int) -> Tensor:
        return self._network.head(self._prefill(prefix, suffix, last)[0])

    def write(self, rows: Sequence[Row]) -> None:
        network, rows = self._network, list(rows)
        hidden, cache = self._begin(rows)
        while True:
            for row, logits in zip(rows, network.head(hidden), strict=True):
                row.writer.pick(logits)
            for place in reversed(range(len(rows))):
                if (row := rows[place]).writer.finish:
                    if row.prefix is self._prefix and not cache.recurrent:
                        self._remember((*row.suffix, *row.writer.ids[:-1]), cache.own(place))
                    cache.drop(place)
                    rows[place] = rows[-1]
                    rows.pop()
            if not rows:
                return
            tokens = torch.tensor([row.writer.ids[-1:] for row in rows], device=network.device)
            places = [[row.prefix.next_position + len(row.suffix) + len(row.writer.ids) - 1] for row in rows]
            embeddings = network.model.get_input_embeddings()(tokens)
            cache.advance()
            positions = torch.tensor(places, device=network.device)
            hidden = network.through_layers(embeddings, positions, cache, mask=None, rows=cache)[:, 0]

    def _begin(self, rows: Sequence[Row]) -> tuple[Tensor, Rows]:
        together = all(row.prefix is rows[0].prefix for row in rows)
        hidden, pasts = [], []
        for row in rows:
            last, own = self._prefill(row.prefix, row.suffix, last=1)
            hidden.append(last)
            pasts.append(own if together else self._shared.then(own))
        return torch.cat(hidden), Rows(self._shared if together else Past(), pasts)

    def _prefill(self, prefix: Prefix, suffix: Ids, last: int) -> tuple[Tensor, Past]:
        """The `last` hidden states of a suffix, and what it adds to the prefix."""
        network = self._network
        if prefix is not self._prefix:
            self._prefix, self._shared, self._suffixes = None, Past(), {}
            _, self._shared = network.run(*network.embed_prefix(prefix))
            self._prefix = prefix
        known = self._recall(suffix[:-last])
        embeddings, positions = network.embed_suffix(prefix, suffix[known.length :], skipped=known.length)
        hidden, past = network.run(embeddings, positions, self._shared.then(known))
        own = past.tokens(self._shared.length, past.length)
        self._remember(suffix, own)
        return hidden[0, -last:], own

    def _recall(self, ids: Ids) -> Past:
        """The longest beginning of `ids` that has already been through the layers."""
        length, best = 0, Past()
        for known, past in self._suffixes.items():
            common = common_length(known, ids)
            # Linear attention's state is that of the last token, so only a whole suffix can be continued.
            if common > length and (common == len(known) or not past.recurrent):
                length, best = common, past
        return best.tokens(0, length)

    def _remember(self, ids: Ids, past: Past) -> None:
        others = [(known, kept) for known, kept in self._suffixes.items() if known != ids[: len(known)]]
        self._suffixes = dict([*others, (ids, past)][-2 * self._network.settings.batch_size :])


class PlainEngine:
    """Each prompt goes through transformers on its own."""

    def __init__(self, network: Network) -> None:
        self._network = network
        # The request alone decides how tokens are picked: a model's own defaults may add a repetition penalty.
        network.model.generation_config = GenerationConfig()

    def logits(self, prefix: Prefix, suffix: Ids, last: int) -> Tensor:
        return self._network.model(**self._network.plain_inputs(prefix, suffix), logits_to_keep=last).logits[0, -last:]

    def write(self, rows: Sequence[Row]) -> None:
        for row in rows:
            self._write(row)

    def _write(self, row: Row) -> None:
        def only_the_pick(_: Tensor, logits: Tensor) -> Tensor:
            forced = torch.full_like(logits, -torch.inf)
            forced[0, row.writer.ids[-1] if row.writer.finish else row.writer.pick(logits[0])] = 0
            return forced

        def finished(ids: Tensor, *_: object, **__: object) -> Tensor:
            return torch.tensor([row.writer.finish is not None], device=ids.device)

        self._network.model.generate(
            **self._network.plain_inputs(row.prefix, row.suffix),
            max_new_tokens=row.writer.limit,
            use_cache=True,
            logits_processor=LogitsProcessorList([only_the_pick]),
            stopping_criteria=StoppingCriteriaList([finished]),
        )
