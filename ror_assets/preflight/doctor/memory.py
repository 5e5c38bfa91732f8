"""The memory that a role needs: arithmetic on the model's shape, never a measurement."""

import math

from ror_assets.preflight.doctor.frame_tokens import clip_tokens
from ror_assets.preflight.doctor.machine import GIB
from ror_assets.preflight.doctor.roles import Role
from ror_assets.preflight.doctor.shapes import Shape
from ror_assets.project.settings.model import ModelSettings

_NF4_BYTES = 0.5 + 4 / 64  # Four bits, and an fp32 scale for each block of 64.
_ADAMW_BYTES = 16  # A weight, its gradient and two moments, in fp32.
_RUNTIME_BYTES = GIB  # Libraries, CUDA's context and workspaces.


def number_bytes(settings: ModelSettings, device: str) -> int:
    return 4 if settings.precision == "fp32" or (settings.precision == "auto" and device == "cpu") else 2


def weight_bytes(shape: Shape, settings: ModelSettings, device: str) -> float:
    shrunk = shape.linear if settings.quantization else 0
    return shrunk * _NF4_BYTES + (shape.parameters - shrunk) * number_bytes(settings, device)


def peak_bytes(shape: Shape, settings: ModelSettings, device: str, role: Role) -> float:
    text, width = shape.text, number_bytes(settings, device)
    hidden, layers = text.get("hidden_size", 0), text.get("num_hidden_layers", 0)
    heads = text.get("num_attention_heads") or 1
    kinds = text.get("layer_types") or ["full_attention"] * layers
    linear_layers = kinds.count("linear_attention")
    head_size = text.get("head_dim") or hidden // heads
    cache_per_token = 2 * (layers - linear_layers) * (text.get("num_key_value_heads") or heads) * head_size * width
    # What one layer keeps of one token: its projections, its norms in fp32, and the MLP's four wide tensors.
    layer_per_token = (16 * hidden + 4 * text.get("intermediate_size", 4 * hidden)) * width
    clip = clip_tokens(shape, role.frames, role.size, settings.frames_as)
    if training := role.training:
        own = max(training.tokens_per_pass, role.tokens)
        kept = hidden * width if training.gradient_checkpointing else layer_per_token
        working = (clip + own) * (layers * kept + 2 * layer_per_token + 2 * cache_per_token)
        working += own * text.get("vocab_size", 0) * 4 + training.lora.rank * shape.linear_sides * _ADAMW_BYTES
    else:
        sides = ("linear_num_value_heads", "linear_key_head_dim", "linear_value_head_dim")
        state = linear_layers * math.prod(text.get(side, 0) for side in sides) * 4
        rows = role.rows or settings.batch_size
        working = (clip + role.tokens) * layer_per_token + clip * cache_per_token
        working += rows * (role.tokens * cache_per_token + 2 * state)
    return weight_bytes(shape, settings, device) + working + _RUNTIME_BYTES
