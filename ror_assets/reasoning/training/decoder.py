"""Runs a language model over several suffixes of one prefix, packed end to end without padding.

transformers' cache cannot do this in training: it is updated in place, so gradient checkpointing drops it. Here a
layer is a pure function of its input and of the state that the prefix left in it, and can be computed again at will.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from ror_assets.vlm.local.families import family_of_decoder
from ror_assets.vlm.local.families.layers import Packing, State, project


class Decoder:
    """Embeddings are shaped (tokens, width), and positions as the model's rotary embedding takes them."""

    def __init__(self, model: Any, checkpointing: bool = False) -> None:
        family = family_of_decoder(model.config)
        if family is None:
            raise ValueError(f"No family has the layers of this {model.config.model_type} model.")
        self.model, self.checkpointing, self.family = model, checkpointing, family

    def prefix(self, embeddings: Tensor, positions: Tensor) -> list[State]:
        hidden, *later_features = embeddings.split(self.model.config.hidden_size, dim=-1)
        packing = Packing([len(hidden)], self.model.rotary_emb(hidden, positions), leaves_state=True)
        states = []
        for layer in self.model.layers:
            hidden, state = self._run(layer, hidden, None, packing)
            states.append(state)
            if later_features:
                hidden = hidden + later_features.pop(0)
        return states

    def suffixes(self, embeddings: Tensor, positions: Tensor, lengths: list[int], states: Sequence[State]) -> Tensor:
        """The last hidden states. Each suffix sees the prefix, if there are `states`, and never another suffix."""
        packing = Packing(lengths, self.model.rotary_emb(embeddings, positions), leaves_state=False)
        hidden = embeddings
        for index, layer in enumerate(self.model.layers):
            hidden, _ = self._run(layer, hidden, states[index] if states else None, packing)
        return self.model.norm(hidden)

    def _run(self, *arguments: Any) -> tuple[Tensor, Any]:
        if self.checkpointing and torch.is_grad_enabled():
            return checkpoint(self._layer, *arguments, use_reentrant=False, preserve_rng_state=False)
        return self._layer(*arguments)

    def _layer(self, layer: Any, hidden: Tensor, past: State | None, packing: Packing) -> tuple[Tensor, State | None]:
        mixed, state = self.family.mix(layer, layer.input_layernorm(hidden), past, packing)
        hidden = hidden + mixed
        mlp, normed = layer.mlp, layer.post_attention_layernorm(hidden)
        inner = mlp.act_fn(project(mlp.gate_proj, normed)) * project(mlp.up_proj, normed)
        return hidden + project(mlp.down_proj, inner), state if packing.leaves_state else None
