"""Puts LoRA layers on a network, saves them, and proves that the saved files do something."""

import re
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from torch import Tensor, nn

from ror_assets.errors import RorError
from ror_assets.files import write_bytes
from ror_assets.project.settings.training import LoraSettings
from ror_assets.reasoning.training.adapters import WEIGHTS
from ror_assets.reasoning.training.lessons import Target
from ror_assets.vlm.local.loading import VISION_MODULES, attach_adapter, import_bitsandbytes
from ror_assets.vlm.local.network import Network

_PROBE_TOKENS = 32


def add_lora(network: Network, settings: LoraSettings, seed: int) -> Any:
    """Change `network.model` in place, and return the PEFT wrapper."""
    import_bitsandbytes()
    from peft import LoraConfig, get_peft_model

    blocks = [*network.decoder.layers, *_last_vision_blocks(network, settings.vision_blocks)]
    linears = {module for block in blocks for module in block.modules() if isinstance(module, nn.Linear)}
    # No dropout: a shared prefix could not draw it anew for each target.
    config = LoraConfig(
        r=settings.rank,
        lora_alpha=settings.alpha,
        use_rslora=settings.rslora,
        target_modules=[name for name, module in network.model.named_modules() if module in linears],
    )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return get_peft_model(network.model, config).eval()


def _last_vision_blocks(network: Network, count: int) -> list[nn.Module]:
    if not count:
        return []
    stacks = [
        module
        for name, module in network.model.named_modules()
        if isinstance(module, nn.ModuleList) and re.match(rf"{VISION_MODULES}\.", name)
    ]
    blocks = list(max(stacks, key=len, default=[]))
    if count > len(blocks):
        raise RorError(
            f"lora.vision_blocks is {count}, but {network.settings.name} has {len(blocks)} vision blocks. Lower it."
        )
    return blocks[-count:]


def save_lora(network: Network, wrapper: Any, folder: Path) -> None:
    """PEFT's two files. Its own `save_pretrained` would add a model card, and ask the hub about the base model."""
    from peft import get_peft_model_state_dict

    config = wrapper.active_peft_config
    config.base_model_name_or_path = network.settings.name
    config.target_modules = sorted(config.target_modules)
    config.inference_mode = True
    config.save_pretrained(str(folder))
    weights = get_peft_model_state_dict(wrapper, save_embedding_layers=False)
    # safetensors' own save_file gives its file mode 0600, whatever the umask.
    write_bytes(folder / WEIGHTS, save({name: weight.cpu() for name, weight in weights.items()}, {"format": "pt"}))


def logit_change(network: Network, wrapper: Any, folder: Path, target: Target) -> float:
    """Take the trained layers off, load `folder` as answering would, and measure how far the logits move."""
    prefix = network.prefix(None)
    ids = network.suffix_ids(prefix, target.prompt, target.thinking is not None)[-_PROBE_TOKENS:]

    @torch.no_grad()
    def logits() -> Tensor:
        return network.model(**network.plain_inputs(prefix, ids), use_cache=False).logits.float()

    wrapper.unload()
    base = logits()
    attach_adapter(network.model, folder, network.settings.name)
    return float((logits() - base).abs().max())
