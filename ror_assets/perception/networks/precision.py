"""The precision in which the networks of perception run."""

from typing import Literal

from ror_assets.project.settings.model import ModelSettings
from ror_assets.vlm.local.checkpoint import resolve_precision


def precision_of(settings: ModelSettings) -> Literal["fp32", "bf16"]:
    """`auto` is bf16 also on a CPU that has instructions for it. On any other CPU it would be slower than fp32."""
    if settings.precision != "auto":
        return settings.precision
    import torch

    able = torch.cpu.get_capabilities()
    return "bf16" if able.get("avx512_bf16") or able.get("amx_bf16") else resolve_precision(settings)
