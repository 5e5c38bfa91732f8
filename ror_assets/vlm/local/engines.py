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
from ror_assets.vlm.local.runs import Runs
from ror_assets.vlm.local.writer import Writer

_SHORT_SUFFIX = 96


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
        self._is_hybrid = any(hasattr(layer, "linear_attn") for layer in network.decoder.layers)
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
                    if row.prefix is self._prefix and not self._is_hybrid:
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
        """Each row's last hidden state, and the cache to decode from."""
        if all(row.prefix is rows[0].prefix for row in rows):
            hidden, pasts = zip(*self._prefill_all(rows[0].prefix, [row.suffix for row in rows]), strict=True)
            return torch.cat(hidden), Rows(self._shared, pasts)
        # Rows of different clips have nothing to share, so each carries its own prefix.
        lasts, wholes = [], []
        for row in rows:
            last, own = self._prefill(row.prefix, row.suffix, last=1)
            lasts.append(last)
            wholes.append(self._shared.then(own))
        return torch.cat(lasts), Rows(Past(), wholes)

    def _watch(self, prefix: Prefix) -> None:
        if prefix is not self._prefix:
            self._prefix, self._shared, self._suffixes = None, Past(), {}
            _, self._shared = self._network.run(*self._network.embed_prefix(prefix))
            self._prefix = prefix

    def _prefill(self, prefix: Prefix, suffix: Ids, last: int) -> tuple[Tensor, Past]:
        """The `last` hidden states of a suffix, and what it adds to the prefix."""
        self._watch(prefix)
        known = self._past_of(*self._longest_known(suffix[:-last]))
        embeddings, positions = self._network.embed_suffix(prefix, suffix[known.length :], skipped=known.length)
        hidden, past = self._network.run(embeddings, positions, self._shared.then(known))
        own = past.tokens(self._shared.length, past.length)
        self._remember(suffix, own)
        return hidden[0, -last:], own

    def _prefill_all(self, prefix: Prefix, suffixes: Sequence[Ids]) -> list[tuple[Tensor, Past]]:
        """A long suffix goes alone, so that the next can reuse the words they begin with. Short ones go together."""
        self._watch(prefix)
        done: dict[Ids, tuple[Tensor, Past]] = {}
        short: dict[Ids, Past] = {}
        for suffix in dict.fromkeys(suffixes):
            known, length = self._longest_known(suffix[:-1])
            if self._is_hybrid or len(suffix) - length > _SHORT_SUFFIX:
                done[suffix] = self._prefill(prefix, suffix, last=1)
            else:
                short[suffix] = self._past_of(known, length)
        if short:
            done |= self._prefill_together(prefix, short)
        return [done[suffix] for suffix in suffixes]

    def _prefill_together(self, prefix: Prefix, known: dict[Ids, Past]) -> dict[Ids, tuple[Tensor, Past]]:
        network = self._network
        pieces = [network.embed_suffix(prefix, ids[past.length :], past.length) for ids, past in known.items()]
        embeddings, positions = (torch.cat(parts, dim=1) for parts in zip(*pieces, strict=True))
        lengths = [len(ids) - past.length for ids, past in known.items()]
        cache = Runs(self._shared, list(known.values()), lengths, like=embeddings)
        hidden = network.through_layers(embeddings, positions, cache, mask=None, rows=cache)[0].split(lengths)
        for ids, own in zip(known, cache.own, strict=True):
            self._remember(ids, own)
        return {ids: (run[-1:], own) for ids, run, own in zip(known, hidden, cache.own, strict=True)}

    def _longest_known(self, ids: Ids) -> tuple[Ids, int]:
        """The kept suffix that `ids` can reuse most of, and how many tokens that is."""
        usable = [(known, common_length(known, ids)) for known in self._suffixes]
        if self._is_hybrid:  # Linear attention's state is that of the last token, so a suffix cannot be cut short.
            usable = [(known, length) for known, length in usable if length == len(known)]
        return max(usable, key=lambda match: match[1], default=((), 0))

    def _past_of(self, known: Ids, length: int) -> Past:
        return self._suffixes[known].tokens(0, length) if length else Past()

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
