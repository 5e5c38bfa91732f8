"""Loads weights, in full or in 4 bits, and puts an adapter on them."""

import importlib
import logging
import re
import sys
import warnings
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError, safe_open
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

from ror_assets.errors import RorError
from ror_assets.project.settings.model import ModelSettings
from ror_assets.vlm.local.checkpoint import Checkpoint, resolve_device, resolve_precision

VISION_MODULES = r"(?:.*\.)?(?:visual|vision_model|vision_tower|connector|multi_modal_projector)"
"""Matches the name of the vision tower, or of its projection into the language model."""

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}


def import_bitsandbytes() -> Any:
    """Call this before importing peft, which imports bitsandbytes too.

    On some CPUs bitsandbytes downloads and runs a kernel from the hub as it is imported, unless `kernels` is missing.
    """
    if "bitsandbytes" not in sys.modules:
        logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)
        kernels = sys.modules.pop("kernels", None)
        sys.modules["kernels"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("bitsandbytes")
        finally:
            del sys.modules["kernels"]
            if kernels:
                sys.modules["kernels"] = kernels
    return sys.modules["bitsandbytes"]


def load_pretrained(checkpoint: Checkpoint, settings: ModelSettings) -> tuple[Any, Any]:
    """The frozen model and its processor, which for a text-only model is its tokenizer."""
    device, dtype = _device(settings), _DTYPES[resolve_precision(settings)]
    template = checkpoint.chat_template
    folder = checkpoint.fetch_weights()
    transformers.logging.disable_progress_bar()
    quantization = {"quantization_config": _nf4(dtype)} if settings.quantization else {}
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        sees = config.model_type in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES
        # Qwen3.5 also loads as a causal LM, but under other key names, which its adapters would not match.
        model_class = transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
        processor_class = transformers.AutoProcessor if sees else transformers.AutoTokenizer
        processor = processor_class.from_pretrained(folder, trust_remote_code=False)
        model, report = model_class.from_pretrained(
            folder,
            dtype=dtype,
            device_map={"": device},
            trust_remote_code=False,
            output_loading_info=True,
            **quantization,
        )
    except (OSError, ValueError, SafetensorError) as error:
        reason = str(error).strip().splitlines()[0]
        raise RorError(f"The model {checkpoint.name} could not be loaded from {folder}: {reason}") from error
    except torch.OutOfMemoryError as error:
        smaller = "name a smaller model" if settings.quantization else "set its quantization to nf4"
        raise RorError(
            f"The weights of {checkpoint.name} do not fit in the free memory of {device}. "
            f"Stop what else holds that memory, or {smaller}."
        ) from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    processor.chat_template = processor.chat_template or template  # Some models keep it with the tokenizer alone.
    if missing := sorted(report["missing_keys"]):
        raise RorError(f"{folder} lacks {len(missing)} of the model's weights, such as {missing[0]}. Fetch it again.")
    for module in model.modules():
        if hasattr(module, "support_avx512bf16_for_cpu"):
            # Otherwise the first pass without gradients repacks the weight, and later gradients are silently wrong.
            module.support_avx512bf16_for_cpu = False
    return model.eval().requires_grad_(False), processor


def adapter_keys(adapter: Path) -> list[str]:
    try:
        with safe_open(adapter / "adapter_model.safetensors", framework="pt") as file:
            return list(file.keys())
    except (OSError, SafetensorError) as error:
        raise RorError(f"{adapter} holds no readable adapter_model.safetensors. Train the adapter again.") from error


def adapts_vision(adapter: Path) -> bool:
    return any(re.match(rf"{VISION_MODULES}\.", key) for key in adapter_keys(adapter))


def attach_adapter(model: Any, adapter: Path, name: str) -> Any:
    """Put a saved adapter's layers into `model`, and return PEFT's wrapper."""
    import_bitsandbytes()
    from peft import PeftModel, get_peft_model_state_dict

    saved = adapter_keys(adapter)
    misfit = f"The adapter in {adapter} does not fit the model {name}"
    fix = "Use the base model that it was trained on, loaded with the same class."
    try:
        with warnings.catch_warnings():
            # PEFT only warns of keys that match nothing, and then the adapter does nothing.
            warnings.filterwarnings("ignore", message=".*missing adapter keys")
            wrapped = PeftModel.from_pretrained(model, str(adapter), torch_device=str(model.device))
    except (ValueError, RuntimeError) as error:
        raise RorError(f"{misfit}: {' '.join(str(error).split())[:300]}\n{fix}") from error
    used = get_peft_model_state_dict(wrapped, save_embedding_layers=False)
    if unused := sorted(set(saved) - set(used)):
        raise RorError(f"{misfit}: {len(unused)} of its {len(saved)} keys match nothing, such as {unused[0]}. {fix}")
    if random := sorted(key for key in used.keys() - set(saved) if "lora_B" in key and used[key].any()):
        raise RorError(f"{misfit}: it has no weights for {len(random)} layers that it names, such as {random[0]}.")
    return wrapped


def _device(settings: ModelSettings) -> torch.device:
    name = resolve_device(settings)
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise RorError(
            f"The device {name} of the model {settings.name} cannot be used here. Set it to auto."
        ) from error


def _nf4(dtype: torch.dtype) -> Any:
    import_bitsandbytes()
    return transformers.BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_compute_dtype=dtype,
        # An unquantised tower gives the same features as the base model's, so the two share them.
        llm_int8_skip_modules=[VISION_MODULES, "lm_head"],
    )
