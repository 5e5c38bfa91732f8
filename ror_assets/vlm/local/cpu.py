"""Rebuilds a language model's layers for answering on a CPU: the same fp32 sums, with less reading and fewer calls."""

from typing import Any

import psutil
import torch
from torch import Tensor, nn

from ror_assets.vlm.local.network import Network
from ror_assets.vlm.local.packing import PackedLinear, can_pack, is_4bit, pack
from ror_assets.vlm.local.rows import attention


def pack_for_decoding(network: Network) -> None:
    """The network cannot train afterwards."""
    usable = torch.backends.mkldnn.is_available() and "fbgemm" in torch.backends.quantized.supported_engines
    if not (usable and network.device.type == "cpu" and network.model.dtype == torch.float32):
        return
    decoder = network.decoder
    # bitsandbytes unpacks a whole 4-bit weight at every step. Doing so once is far faster, where there is room.
    unpacked = sum(4 * layer.in_features * layer.out_features for layer in decoder.modules() if is_4bit(layer))
    if unpacked > psutil.virtual_memory().available / 2:
        return
    is_llama = decoder.config.model_type == "llama"
    if is_llama and all(can_pack(linear) for layer in decoder.layers for linear in _linears(layer)):
        for place in range(len(decoder.layers)):
            decoder.layers[place] = FusedLlamaLayer(decoder.layers[place])
        decoder.rotary_emb.register_forward_hook(_signed_rotation)
    else:
        _pack_children(decoder.layers)
    if can_pack(network.head):
        network.model.set_output_embeddings(PackedLinear(network.head))


class FusedLlamaLayer(nn.Module):
    """At a small model's size, transformers' many small operations take as long as the products between them."""

    is_causal = True

    def __init__(self, layer: Any) -> None:
        super().__init__()
        query, key, value, output, gate, up, down = _linears(layer)
        self.query_key_value, self.output = pack([query, key, value]), pack([output])
        self.gate_up, self.down = pack([gate, up]), pack([down])
        self.activation = layer.mlp.act_fn.forward
        self.scales = layer.input_layernorm.weight.data, layer.post_attention_layernorm.weight.data
        self.epsilon = torch.tensor(layer.input_layernorm.variance_epsilon)
        original = layer.self_attn
        self.layer_idx, self.num_key_value_groups = original.layer_idx, original.num_key_value_groups
        self.width, self.scaling = original.head_dim, original.scaling
        self.heads = original.config.num_attention_heads, original.config.num_key_value_heads

    def forward(
        self,
        hidden: Tensor,
        position_embeddings: tuple[Tensor, Tensor],
        attention_mask: Tensor | None,
        cache: Any,
        rows: Any = None,
    ) -> Tensor:
        size, tokens, _ = hidden.shape
        cosine, signed_sine = position_embeddings
        heads = self.query_key_value(self._norm(hidden, self.scales[0])).view(size, tokens, -1, self.width)
        turning, values = heads.transpose(1, 2).split_with_sizes((sum(self.heads), self.heads[1]), dim=1)
        turned = turning.roll(self.width // 2, -1).mul_(signed_sine).addcmul_(turning, cosine)
        query, keys = turned.split_with_sizes(self.heads, dim=1)
        keys, values = cache.update(keys, values, self.layer_idx)
        attended, _ = attention(self, query, keys, values, attention_mask, rows=rows, scaling=self.scaling)
        hidden = self.output(attended.reshape(size, tokens, -1)).add_(hidden)
        gate, up = self.gate_up(self._norm(hidden, self.scales[1])).chunk(2, dim=-1)
        return self.down(self.activation(gate).mul_(up)).add_(hidden)

    def _norm(self, hidden: Tensor, scale: Tensor) -> Tensor:
        length = torch.linalg.vector_norm(hidden, dim=-1, keepdim=True)
        return hidden.mul(self.epsilon.addcmul(length, length, value=1 / len(scale)).rsqrt_()).mul_(scale)


def _signed_rotation(_: nn.Module, __: object, rotation: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    """Rotating swaps a head's halves and negates one. With the sign in the sine, one roll does it."""
    cosine, sine = rotation
    first, second = sine.chunk(2, dim=-1)
    return cosine[:, None], torch.cat([-first, second], dim=-1)[:, None]


def _linears(layer: Any) -> tuple[nn.Module, ...]:
    heads, mlp = layer.self_attn, layer.mlp
    return heads.q_proj, heads.k_proj, heads.v_proj, heads.o_proj, mlp.gate_proj, mlp.up_proj, mlp.down_proj


def _pack_children(parent: nn.Module) -> None:
    for name, child in list(parent.named_children()):
        if can_pack(child):
            setattr(parent, name, PackedLinear(child))
        elif not hasattr(child, "base_layer"):
            _pack_children(child)
