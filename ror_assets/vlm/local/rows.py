"""Decodes many rows in step over one copy of their shared prefix."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from ror_assets.vlm.local.past import Fork, Past
from ror_assets.vlm.local.runs import Runs

ATTENTION = "shared_prefix"
_SPARE_COLUMNS = 64


def attention(module: Any, query: Tensor, *arguments: Any, rows: "Rows | Runs | None" = None, **options: Any) -> Any:
    """Ordinary attention, unless the pass names a cache that attends by itself."""
    if rows is None:
        return sdpa_attention_forward(module, query, *arguments, **options)
    return rows.attend(module.layer_idx, query * options["scaling"]), None


AttentionInterface.register(ATTENTION, attention)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)


class Rows(Fork):
    """The cache of a batch that gains one token a row at each step.

    Each row's own keys and values end at the same column of a buffer with room to grow, and the unused columns
    before them are masked. Linear attention never meets that padding: its states are taken after each row's
    unpadded pass, and stacked.
    """

    def __init__(self, shared: Past, own: Sequence[Past]) -> None:
        convolution = {layer: torch.cat([past.convolution[layer] for past in own]) for layer in own[0].convolution}
        recurrent = {layer: torch.cat([past.recurrent[layer] for past in own]) for layer in own[0].recurrent}
        super().__init__(Past(convolution=convolution, recurrent=recurrent))
        self._shared = shared
        self._end = max(past.length for past in own)
        self._starts = [self._end - past.length for past in own]
        self._capacity = self._end + _SPARE_COLUMNS
        for layer in own[0].keys:
            self.keys[layer] = self._buffer([past.keys[layer] for past in own])
            self.values[layer] = self._buffer([past.values[layer] for past in own])

    def advance(self) -> None:
        """Make room for the next token of each row."""
        self.past = Past(convolution=self.convolution, recurrent=self.recurrent)
        if self._end == self._capacity:
            added = max(_SPARE_COLUMNS, self._capacity // 4)
            self._capacity += added
            for buffers in (self.keys, self.values):
                for layer in buffers:
                    buffers[layer] = torch.nn.functional.pad(buffers[layer], (0, 0, 0, added))
        self._end += 1
        self._columns = slice(min(self._starts), self._end)
        like = next(iter(self.keys.values()))
        unused = torch.arange(self._columns.start, self._end) < torch.tensor(self._starts)[:, None]
        self._mask = torch.where(unused, -torch.inf, 0.0).to(like)[:, None, None]

    def update(self, keys: Tensor, values: Tensor, layer: int, **_: Any) -> tuple[Tensor, Tensor]:
        self.keys[layer][:, :, self._end - 1 : self._end] = keys
        self.values[layer][:, :, self._end - 1 : self._end] = values
        return keys, values

    def attend(self, layer: int, query: Tensor) -> Tensor:
        """One softmax over the shared keys and each row's own. All rows meet the shared keys in one product."""
        keys, values = self.keys[layer][:, :, self._columns], self.values[layer][:, :, self._columns]
        rows, heads, _, width = keys.shape
        query = query.reshape(rows, heads, -1, width)
        scores = (query @ keys.mT).add_(self._mask)
        shared = self._shared.length
        if not shared:
            return scores.softmax(-1) @ values
        by_head = query.transpose(0, 1).reshape(heads, -1, width)
        shared_scores = torch.bmm(by_head, self._shared.keys[layer][0].mT).view(heads, rows, -1, shared)
        weights = torch.cat([shared_scores, scores.transpose(0, 1)], dim=-1).softmax(-1)
        from_shared = torch.bmm(weights.flatten(1, 2)[..., :shared], self._shared.values[layer][0])
        from_own = weights[..., shared:].transpose(0, 1) @ values
        return from_own.add_(from_shared.view(heads, rows, -1, width).transpose(0, 1))

    def own(self, row: int) -> Past:
        """A copy of what one row has added to the shared prefix."""
        columns = slice(self._starts[row], self._end)
        return Past(
            self._end - self._starts[row],
            *(
                {layer: buffer[row : row + 1, :, columns].clone() for layer, buffer in buffers.items()}
                for buffers in (self.keys, self.values)
            ),
            *(
                {layer: state[row : row + 1].clone() for layer, state in states.items()}
                for states in (self.convolution, self.recurrent)
            ),
        )

    def drop(self, row: int) -> None:
        """The last row takes this one's place, so that no other row is copied."""
        last = len(self._starts) - 1
        for tensors in (self.keys, self.values, self.convolution, self.recurrent):
            for layer, tensor in tensors.items():
                if row != last:
                    tensor[row] = tensor[last]
                tensors[layer] = tensor[:last]
        self._starts[row] = self._starts[last]
        self._starts.pop()

    def _buffer(self, own: Sequence[Tensor]) -> Tensor:
        _, heads, _, width = own[0].shape
        buffer = own[0].new_zeros(len(own), heads, self._capacity, width)
        for row, tensor in enumerate(own):
            buffer[row, :, self._starts[row] : self._end] = tensor[0]
        return buffer
