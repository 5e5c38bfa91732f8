"""The parts that families build their training layers from. Hidden states are shaped (tokens, width)."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention
from transformers.models.qwen3_5.modeling_qwen3_5 import apply_rotary_pos_emb

from ror_assets.vlm.local.families.cpu_attention import AfterPrefix

State = tuple[Tensor, Tensor]
"""What a prefix leaves in a layer: keys and values, or in linear attention its last inputs and the recurrent state."""


@dataclass(frozen=True)
class Packing:
    """Sequences that lie end to end, without padding."""

    lengths: list[int]
    rotation: tuple[Tensor, Tensor]
    leaves_state: bool


def project(linear: Any, inputs: Tensor) -> Tensor:
    """A LoRA layer in three products. PEFT's own forward adds passes over the output and an fp32 copy of the input."""
    (name,) = linear.active_adapters
    down, up = (factor[name].weight.to(inputs.dtype) for factor in (linear.lora_A, linear.lora_B))
    return torch.addmm(linear.base_layer(inputs), (inputs @ down.T) * linear.scaling[name], up.T)


def heads(linear: Any, hidden: Tensor, width: int) -> Tensor:
    """A projection, shaped (1, tokens, heads, width)."""
    return project(linear, hidden).view(1, len(hidden), -1, width)


def attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, past: State | None, packing: Packing
) -> tuple[Tensor, State]:
    """Rotates the heads, and lets each sequence attend to `past` and to itself."""
    query, key, value = (part.transpose(1, 2) for part in (query, key, value))
    # Qwen3.5's rotation covers as much of a head as the angles do, so it is also every other family's.
    query, key = apply_rotary_pos_emb(query, key, *packing.rotation)
    sequences = zip(*(part.split(packing.lengths, 2) for part in (query, key, value)), strict=True)
    outputs = [_attend_one(q, k, v, past, module.scaling)[0].transpose(0, 1).flatten(1) for q, k, v in sequences]
    return torch.cat(outputs), (key, value)


def _attend_one(query: Tensor, key: Tensor, value: Tensor, past: State | None, scale: float) -> Tensor:
    if query.is_cpu and query.dtype != torch.float32:
        # On a CPU the bf16 kernel is no faster, and on short sequences its backward pass takes three times as long.
        past = past and (past[0].float(), past[1].float())
        return _attend_one(query.float(), key.float(), value.float(), past, scale).to(query.dtype)
    if past is not None:
        if query.is_cpu:
            return AfterPrefix.apply(scale, query, *past, key, value)
        key, value = torch.cat([past[0], key], 2), torch.cat([past[1], value], 2)
    mask = causal_lower_right(query.shape[2], key.shape[2])
    return scaled_dot_product_attention(query, key, value, mask, scale=scale, enable_gqa=True)
