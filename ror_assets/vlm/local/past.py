"""What the layers remember of the tokens so far, and a cache that continues it without changing it."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor


@dataclass(frozen=True)
class Past:
    """Each mapping is by layer. A layer has either keys and values, or the two states of linear attention."""

    length: int = 0
    keys: dict[int, Tensor] = field(default_factory=dict)
    values: dict[int, Tensor] = field(default_factory=dict)
    convolution: dict[int, Tensor] = field(default_factory=dict)
    recurrent: dict[int, Tensor] = field(default_factory=dict)

    def tokens(self, start: int, end: int) -> "Past":
        """A copy of these tokens' keys and values. Linear attention's states cannot be cut: they stay the last."""
        keys, values = (
            {layer: tensor[:, :, start:end].clone() for layer, tensor in tensors.items()}
            for tensors in (self.keys, self.values)
        )
        return Past(end - start, keys, values, self.convolution, self.recurrent)

    def then(self, later: "Past") -> "Past":
        if not (self.length and later.length):
            return later if later.length else self
        keys, values = (
            {layer: torch.cat([first[layer], second[layer]], dim=2) for layer in first}
            for first, second in ((self.keys, later.keys), (self.values, later.values))
        )
        return Past(self.length + later.length, keys, values, later.convolution, later.recurrent)


def causal_mask(earlier: int, tokens: int, like: Tensor) -> Tensor:
    """Lets each of `tokens` see all the `earlier` ones, those before it and itself."""
    return like.new_full((tokens, earlier + tokens), -torch.inf).triu(earlier + 1)[None, None]


class Fork:
    """Stands in for transformers' cache during one pass.

    That cache updates linear attention's states in place. This one writes to no tensor, so any number of forks can
    continue one `Past` without a copy, and gradients flow back through it.
    """

    is_compileable = False

    def __init__(self, past: Past) -> None:
        self.past = past
        self.keys, self.values = dict(past.keys), dict(past.values)
        self.convolution, self.recurrent = dict(past.convolution), dict(past.recurrent)

    def after(self, tokens: int) -> Past:
        return Past(self.past.length + tokens, self.keys, self.values, self.convolution, self.recurrent)

    def update(self, keys: Tensor, values: Tensor, layer: int, **_: Any) -> tuple[Tensor, Tensor]:
        if layer in self.past.keys:
            keys = torch.cat([self.past.keys[layer], keys], dim=2)
            values = torch.cat([self.past.values[layer], values], dim=2)
        self.keys[layer], self.values[layer] = keys, values
        return keys, values

    def get_conv_state(self, layer: int, **_: Any) -> None:
        """With none, the layer asks `update_conv_state` instead of stepping the state in place."""

    def update_conv_state(self, inputs: Tensor, layer: int, conv_kernel_size: int, **_: Any) -> Tensor:
        if layer in self.past.convolution:
            inputs = torch.cat([self.past.convolution[layer], inputs], dim=-1)
        newest = inputs[..., -conv_kernel_size:]
        self.convolution[layer] = torch.nn.functional.pad(newest, (conv_kernel_size - newest.shape[-1], 0)).clone()
        return inputs

    def get_recurrent_state(self, layer: int, **_: Any) -> Tensor | None:
        return self.past.recurrent.get(layer)

    def update_recurrent_state(self, state: Tensor, layer: int, **_: Any) -> None:
        self.recurrent[layer] = state

    def get_recurrent_states_to_keep(self, layer: int) -> int:
        return 0
