"""Runs a language model over several suffixes of one prefix, packed end to end without padding.

transformers' cache cannot do this in training: it is updated in place, so gradient checkpointing drops it. Here a
layer is a pure function of its input and of the state that the prefix left in it, and can be computed again at will.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention.bias import causal_lower_right
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint
from transformers.models.qwen3_5 import modeling_qwen3_5 as qwen

State = tuple[Tensor, Tensor]
"""What a prefix leaves in a layer: keys and values, or in linear attention its last inputs and the recurrent state."""


@dataclass(frozen=True)
class _Packing:
    lengths: list[int]
    rotation: tuple[Tensor, Tensor]
    leaves_state: bool


@dataclass(frozen=True)
class Decoder:
    """Embeddings are shaped (tokens, width), and positions as the model's rotary embedding takes them."""

    model: Any
    """A `LlamaModel` or a `Qwen3_5TextModel`."""
    checkpointing: bool = False

    def prefix(self, embeddings: Tensor, positions: Tensor) -> list[State]:
        packing = _Packing([len(embeddings)], self.model.rotary_emb(embeddings, positions), leaves_state=True)
        hidden, states = embeddings, []
        for layer in self.model.layers:
            hidden, state = self._run(layer, hidden, None, packing)
            states.append(state)
        return states

    def suffixes(self, embeddings: Tensor, positions: Tensor, lengths: list[int], states: Sequence[State]) -> Tensor:
        """The last hidden states. Each suffix sees the prefix, if there are `states`, and never another suffix."""
        packing = _Packing(lengths, self.model.rotary_emb(embeddings, positions), leaves_state=False)
        hidden = embeddings
        for index, layer in enumerate(self.model.layers):
            hidden, _ = self._run(layer, hidden, states[index] if states else None, packing)
        return self.model.norm(hidden)

    def _run(self, *arguments: Any) -> tuple[Tensor, Any]:
        if self.checkpointing and torch.is_grad_enabled():
            return checkpoint(_layer, *arguments, use_reentrant=False, preserve_rng_state=False)
        return _layer(*arguments)


def _layer(layer: Any, hidden: Tensor, past: State | None, packing: _Packing) -> tuple[Tensor, State | None]:
    if hasattr(layer, "linear_attn"):
        mixed, state = _linear_attention(layer.linear_attn, layer.input_layernorm(hidden), past, packing)
    else:
        mixed, state = _attention(layer.self_attn, layer.input_layernorm(hidden), past, packing)
    hidden = hidden + mixed
    mlp, normed = layer.mlp, layer.post_attention_layernorm(hidden)
    inner = mlp.act_fn(_project(mlp.gate_proj, normed)) * _project(mlp.up_proj, normed)
    return hidden + _project(mlp.down_proj, inner), state if packing.leaves_state else None


def _project(linear: Any, inputs: Tensor) -> Tensor:
    """A LoRA layer in three products. PEFT's own forward adds passes over the output and an fp32 copy of the input."""
    (name,) = linear.active_adapters
    down, up = (factor[name].weight.to(inputs.dtype) for factor in (linear.lora_A, linear.lora_B))
    return torch.addmm(linear.base_layer(inputs), (inputs @ down.T) * linear.scaling[name], up.T)


def _attention(module: Any, hidden: Tensor, past: State | None, packing: _Packing) -> tuple[Tensor, State]:
    tokens, gate = len(hidden), None
    query = _project(module.q_proj, hidden)
    key = _project(module.k_proj, hidden).view(1, tokens, -1, module.head_dim)
    value = _project(module.v_proj, hidden).view(1, tokens, -1, module.head_dim).transpose(1, 2)
    if isinstance(module, qwen.Qwen3_5Attention):
        query, gate = query.view(1, tokens, -1, 2 * module.head_dim).chunk(2, dim=-1)
        query, key = module.q_norm(query), module.k_norm(key)
    query = query.view(1, tokens, -1, module.head_dim)
    # Qwen's rotation covers as much of a head as the angles do, so it is also Llama's.
    query, key = qwen.apply_rotary_pos_emb(query.transpose(1, 2), key.transpose(1, 2), *packing.rotation)

    outputs = []
    for queries, keys, values in zip(*(part.split(packing.lengths, 2) for part in (query, key, value)), strict=True):
        if past is not None:
            keys, values = torch.cat([past[0], keys], 2), torch.cat([past[1], values], 2)
        mask = causal_lower_right(queries.shape[2], keys.shape[2])
        seen = functional.scaled_dot_product_attention(
            queries, keys, values, mask, scale=module.scaling, enable_gqa=True
        )
        outputs.append(seen[0].transpose(0, 1).flatten(1))
    mixed = torch.cat(outputs)
    if gate is not None:
        mixed = mixed * gate.reshape(tokens, -1).sigmoid()
    return _project(module.o_proj, mixed), (key, value)


def _linear_attention(module: Any, hidden: Tensor, past: State | None, packing: _Packing) -> tuple[Tensor, State]:
    lengths, reach = packing.lengths, module.conv_kernel_size - 1

    # A recurrence ignores masks, so each suffix gets a row of its own. Padding after its end cannot reach back.
    def rows_of(linear: Any) -> Tensor:
        return pad_sequence(list(_project(linear, hidden).split(lengths)), batch_first=True)

    before = hidden.new_zeros(1, reach, module.conv_dim) if past is None else past[0]
    inputs = torch.cat([before.expand(len(lengths), -1, -1), rows_of(module.in_proj_qkv)], 1)
    convolved = qwen.causal_conv1d_fn(
        inputs.transpose(1, 2), module.conv1d.weight.squeeze(1), module.conv1d.bias, activation=module.activation
    ).transpose(1, 2)[:, reach:]
    query, key, value = convolved.split([module.key_dim, module.key_dim, module.value_dim], -1)
    repeats = module.num_v_heads // module.num_k_heads
    # Despite its name, this calls the flash-linear-attention kernel where that is installed.
    scanned, recurrent = qwen.torch_chunk_gated_delta_rule(
        query.unflatten(-1, (-1, module.head_k_dim)).repeat_interleave(repeats, 2),
        key.unflatten(-1, (-1, module.head_k_dim)).repeat_interleave(repeats, 2),
        value.unflatten(-1, (-1, module.head_v_dim)),
        g=-module.A_log.float().exp() * functional.softplus(rows_of(module.in_proj_a).float() + module.dt_bias),
        beta=rows_of(module.in_proj_b).sigmoid(),
        initial_state=None if past is None else past[1].expand(len(lengths), -1, -1, -1).contiguous(),
        output_final_state=packing.leaves_state,
        use_qk_l2norm_in_kernel=True,
    )
    packed = torch.cat([row[:length] for row, length in zip(scanned, lengths, strict=True)])
    gate = _project(module.in_proj_z, hidden)
    mixed = module.norm(packed.view(-1, module.head_v_dim), gate.view(-1, module.head_v_dim))
    # A copy, as a view would keep all of the prefix's inputs in memory.
    return _project(module.out_proj, mixed.view(len(hidden), -1)), (inputs[:, -reach:].clone(), recurrent)
