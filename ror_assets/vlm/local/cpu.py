"""Lays out the language model's weights for decoding on a CPU, where each step waits on reading them from memory."""

from typing import Any

import psutil
import torch
from torch import Tensor, nn

from ror_assets.vlm.local.loading import import_bitsandbytes
from ror_assets.vlm.local.network import Network

# A weight published in bf16 fits fp16 to within half of fp16's smallest step, which is fp32's own rounding near 1.
_HALF_ERROR = 2.0**-25
_USUAL_ROWS = 16


class HalfLinear(nn.Module):
    """Reads its weights as fp16, and multiplies and adds in fp32."""

    def __init__(self, weight: Tensor, bias: Tensor | None, low_rank: tuple[Tensor, Tensor] | None) -> None:
        super().__init__()
        self._packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
        self._low_rank = low_rank

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = torch.ops.quantized.linear_dynamic_fp16.default(inputs, self._packed)
        if self._low_rank:
            down, up = self._low_rank
            outputs.view(-1, up.shape[1]).addmm_(inputs.reshape(-1, down.shape[0]) @ down, up)
        return outputs


class BlockedLinear(nn.Module):
    """Keeps fp32 weights in oneDNN's blocks. The default product rearranges them on every call."""

    def __init__(self, weight: Tensor, bias: Tensor | None, low_rank: tuple[Tensor, Tensor] | None) -> None:
        super().__init__()
        if low_rank:
            weight = weight.addmm(low_rank[1].T, low_rank[0].T)
        self._packed, self._bias = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS), bias

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.default(inputs, self._packed, self._bias, "none", [], "")


def pack_for_decoding(network: Network) -> None:
    """Swap each linear layer for one that gives the same fp32 result faster. The network cannot train afterwards."""
    usable = torch.backends.mkldnn.is_available() and "fbgemm" in torch.backends.quantized.supported_engines
    if not (usable and network.device.type == "cpu" and network.model.dtype == torch.float32):
        return
    if _unpacked_bytes(network.decoder) > psutil.virtual_memory().available / 2:
        return
    _pack_children(network.decoder.layers)
    network.model.set_output_embeddings(_packed(network.head) or network.head)


def _unpacked_bytes(decoder: nn.Module) -> int:
    """bitsandbytes unpacks a whole 4-bit weight at every step. Doing so once needs this much room."""
    return sum(4 * layer.in_features * layer.out_features for layer in decoder.modules() if _is_4bit(layer))


def _is_4bit(layer: nn.Module) -> bool:
    return type(layer).__name__ == "Linear4bit" and isinstance(layer, nn.Linear)


def _pack_children(parent: nn.Module) -> None:
    for name in [name for name, _ in parent.named_children()]:
        child = getattr(parent, name)
        if packed := _packed(child):
            setattr(parent, name, packed)
        elif not hasattr(child, "base_layer"):
            _pack_children(child)


def _packed(layer: Any) -> nn.Module | None:
    low_rank = None
    if _is_plain_lora(layer):
        (name,) = layer.active_adapters
        down, up = layer.lora_A[name].weight, layer.lora_B[name].weight * layer.scaling[name]
        layer, low_rank = layer.base_layer, (down.T.contiguous(), up.T.contiguous())
    if _is_4bit(layer):
        weight = import_bitsandbytes().functional.dequantize_4bit(layer.weight.data, layer.weight.quant_state).float()
    elif type(layer) is nn.Linear:
        weight = layer.weight.data
    else:
        return None
    fits_half = all(float((part.half() - part).abs().max()) <= _HALF_ERROR for part in weight.split(256))
    return (HalfLinear if fits_half else BlockedLinear)(weight, layer.bias, low_rank)


def _is_plain_lora(layer: Any) -> bool:
    return hasattr(layer, "lora_A") and not layer.lora_variant and not any(layer.lora_bias.values())
