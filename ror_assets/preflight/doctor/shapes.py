"""A model's size and shape, from its config and the headers of its weight files."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from huggingface_hub import get_local_safetensors_metadata, get_safetensors_metadata, hf_hub_download
from huggingface_hub import try_to_load_from_cache as cached
from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError, RevisionNotFoundError

from ror_assets.errors import RorError
from ror_assets.files import expanded
from ror_assets.vlm.local.checkpoint import missing_weights

_SECONDS_TO_WAIT = 20
# transformers fuses a layer's experts into one tensor, also where the files hold them apart. NF4 and LoRA skip that.
_NEVER_QUANTISED = re.compile(r"visual|vision|connector|projector|embed|lm_head|\.experts\.")
_SIZE_IN_NAME = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([bm])(?![a-z])", re.IGNORECASE)


class SizeUnknown(Exception):
    """The model may well run: only its size cannot be learnt."""


@dataclass(frozen=True)
class Shape:
    config: dict[str, Any]
    parameters: int
    linear: int
    """The parameters of the language model's linear layers, which NF4 shrinks and LoRA adapts."""
    linear_sides: int
    """The sum of those layers' inputs and outputs. LoRA adds its rank times this many parameters."""
    to_download: int
    """In bytes."""
    source: tuple[str, str | None] | None = None
    """The name and revision under which its processor is found."""
    experts: int = 0
    """The parameters of a mixture of experts."""
    vision: int = 0
    """The parameters of the vision tower."""

    @property
    def active(self) -> float:
        """The parameters that each token of text passes through."""
        experts = (
            self.text.get("num_experts") or self.text.get("num_local_experts") or self.text.get("n_routed_experts")
        )
        return self.linear + self.experts * self.text.get("num_experts_per_tok", 1) / (experts or 1)

    @property
    def text(self) -> dict[str, Any]:
        return self.config.get("text_config") or self.config

    @property
    def feature_width(self) -> int:
        """The numbers that the vision tower gives for each token. Qwen3-VL adds a row from several of its layers."""
        inner = (self.config.get("vision_config") or {}).get("deepstack_visual_indexes") or ()
        return self.text.get("hidden_size", 0) * (1 + len(inner))

    @property
    def sees(self) -> bool:
        return "vision_config" in self.config


def read_shape(name: str, revision: str | None = None, ask_hub: bool = True) -> Shape:
    """RorError where a run would fail too. A cached model needs no network."""
    folder = expanded(name)
    if folder.is_dir():
        return replace(_from_folder(folder), source=(str(folder), None))
    try:
        config = cached(name, "config.json", revision=revision)
    except HFValidationError:
        raise RorError(f"{name} is neither a folder nor a model id.") from None
    if isinstance(config, str) and not missing_weights(Path(config).parent):
        return read_shape(str(Path(config).parent))
    if not ask_hub:
        raise SizeUnknown("it is not cached")
    try:
        path = hf_hub_download(name, "config.json", revision=revision, etag_timeout=_SECONDS_TO_WAIT)
        headers = get_safetensors_metadata(name, revision=revision, timeout=_SECONDS_TO_WAIT)
        return replace(_shape(Path(path), headers, at_hand=False), source=(name, revision))
    except GatedRepoError:
        raise RorError(f"{name} is gated on the hub, and HF_TOKEN gives no access to it.") from None
    except (RepositoryNotFoundError, RevisionNotFoundError):
        raise RorError(f"{name} is not a folder, and the hub shows no such model or revision.") from None
    except Exception as error:  # The hub's client also lets through those of its HTTP library.
        raise SizeUnknown(f"it is not cached, and the hub did not give it ({type(error).__name__})") from error


def shape_from_name(name: str) -> Shape | None:
    """What a name such as Qwen3.5-9B promises. It has no config, so only its weights are counted."""
    size = _SIZE_IN_NAME.search(Path(name).name)
    if size is None:
        return None
    parameters = round(float(size[1]) * (1e9 if size[2] in "bB" else 1e6))
    return Shape({}, parameters, linear=parameters, linear_sides=0, to_download=2 * parameters)


def _from_folder(folder: Path) -> Shape:
    if not (folder / "config.json").is_file():
        raise RorError(f"{folder} has no config.json.")
    try:
        if not missing_weights(folder):
            return _shape(folder / "config.json", get_local_safetensors_metadata(folder), at_hand=True)
    except Exception as error:  # Damaged JSON and damaged headers raise errors of many kinds.
        raise RorError(f"{folder} is damaged: {error}") from error
    if any(folder.glob("pytorch_model*.bin")):
        raise SizeUnknown("its weights are not in safetensors files")
    raise RorError(f"{folder} lacks some or all of its weight files.")


def _shape(config: Path, headers: Any, at_hand: bool) -> Shape:
    tensors = {name: tensor for file in headers.files_metadata.values() for name, tensor in file.tensors.items()}
    linear = [
        tensor for name, tensor in tensors.items() if len(tensor.shape) == 2 and not _NEVER_QUANTISED.search(name)
    ]
    return Shape(
        json.loads(config.read_bytes()),
        parameters=sum(tensor.parameter_count for tensor in tensors.values()),
        linear=sum(tensor.parameter_count for tensor in linear),
        linear_sides=sum(sum(tensor.shape) for tensor in linear),
        to_download=0 if at_hand else sum(end - start for start, end in (one.data_offsets for one in tensors.values())),
        experts=sum(tensor.parameter_count for name, tensor in tensors.items() if ".experts." in name),
        vision=sum(tensor.parameter_count for name, tensor in tensors.items() if re.search("visual|vision", name)),
    )
