"""One clip's prefix, prefilled once for all its prompts."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from ror_assets.video.records import Clip
from ror_assets.vlm.local.chat import Ids, common_length
from ror_assets.vlm.local.features import Prefix
from ror_assets.vlm.local.network import Network
from ror_assets.vlm.local.past import Past
from ror_assets.vlm.local.runs import Runs

_SHORT_SUFFIX = 96


class PrefixCache:
    """Nothing is computed until it is needed. The latest suffixes are kept, as later rounds often continue them."""

    def __init__(self, network: Network, clip: Clip | None, prefix: Prefix) -> None:
        self.prefix = prefix
        self._network, self._clip = network, clip
        self._suffixes: dict[Ids, Past] = {}
        self._thinking: PrefixCache | None = None

    def in_mode(self, thinking: bool) -> "PrefixCache":
        """This one, unless the template opens a conversation in another way when the model is to think."""
        if not (thinking and self._network.chat.opens_by_mode):
            return self
        if self._thinking is None:
            prefix = self._network.thinking_prefix(self.prefix, self._clip)
            self._thinking = PrefixCache(self._network, self._clip, prefix)
        return self._thinking

    @cached_property
    def past(self) -> Past:
        """A copy: a fused layer's keys and values are views, which would keep its queries in memory too."""
        _, past = self._network.run(*self._network.embed_prefix(self.prefix))
        return past.tokens(0, past.length)

    @property
    def lengths(self) -> list[int]:
        """In tokens, of the prefix and of each suffix that is kept."""
        return [len(self.prefix.ids), *map(len, self._suffixes)]

    def logits(self, suffix: Ids, last: int) -> Tensor:
        """The logits after each of the suffix's `last` tokens."""
        return self._network.head(self._prefill(suffix, last)[0])

    def prefill_all(self, suffixes: Sequence[Ids]) -> list[tuple[Tensor, Past]]:
        """Each suffix's last hidden state, and what it adds to the prefix.

        A long suffix goes alone, so that the next can reuse the words they begin with. Short ones go together.
        """
        done: dict[Ids, tuple[Tensor, Past]] = {}
        short: dict[Ids, Past] = {}
        for suffix in dict.fromkeys(suffixes):
            known, length = self._longest_known(suffix[:-1])
            if self._network.is_hybrid or len(suffix) - length > _SHORT_SUFFIX:
                done[suffix] = self._prefill(suffix, last=1)
            else:
                short[suffix] = self._past_of(known, length)
        if short:
            done |= self._prefill_together(short)
        return [done[suffix] for suffix in suffixes]

    def remember(self, ids: Ids, past: Past) -> None:
        others = [(known, kept) for known, kept in self._suffixes.items() if known != ids[: len(known)]]
        self._suffixes = dict([*others, (ids, past)][-2 * self._network.settings.batch_size :])

    def forget_suffixes(self) -> None:
        self._suffixes = {}

    def _prefill(self, suffix: Ids, last: int) -> tuple[Tensor, Past]:
        shared, known = self.past, self._past_of(*self._longest_known(suffix[:-last]))
        embeddings, positions = self._network.embed_suffix(self.prefix, suffix[known.length :], skipped=known.length)
        hidden, past = self._network.run(embeddings, positions, shared.then(known))
        own = past.tokens(shared.length, past.length)
        self.remember(suffix, own)
        return hidden[0, -last:], own

    def _prefill_together(self, known: dict[Ids, Past]) -> dict[Ids, tuple[Tensor, Past]]:
        network, shared = self._network, self.past
        pieces = [network.embed_suffix(self.prefix, ids[past.length :], past.length) for ids, past in known.items()]
        embeddings, positions = zip(*pieces, strict=True)
        lengths = [len(ids) - past.length for ids, past in known.items()]
        cache = Runs(shared, list(known.values()), lengths, like=embeddings[0])
        hidden = network.through_layers(torch.cat(embeddings, 1), torch.cat(positions, -1), cache, None, rows=cache)
        for ids, own in zip(known, cache.own, strict=True):
            self.remember(ids, own)
        runs = hidden[0].split(lengths)
        return {ids: (run[-1:], own) for ids, run, own in zip(known, runs, cache.own, strict=True)}

    def _longest_known(self, ids: Ids) -> tuple[Ids, int]:
        """The kept suffix that `ids` can reuse most of, and how many tokens that is."""
        usable = [(known, common_length(known, ids)) for known in self._suffixes]
        if self._network.is_hybrid:  # Linear attention's state is the last token's, so a suffix cannot be cut short.
            usable = [(known, length) for known, length in usable if length == len(known)]
        return max(usable, key=lambda match: match[1], default=((), 0))

    def _past_of(self, known: Ids, length: int) -> Past:
        return self._suffixes[known].tokens(0, length) if length else Past()
