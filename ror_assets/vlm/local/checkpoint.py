"""Finds a model's files and says what they are, without loading the weights."""

import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from ror_assets.errors import RorError
from ror_assets.files import digest, expanded, file_digest, write_text
from ror_assets.progress import notice
from ror_assets.project.settings.model import ModelSettings, NetworkSettings
from ror_assets.project.stores import Stores

_SMALL_FILES = ["*.json", "*.jinja", "*.txt", "*.model"]
_WEIGHT_FILES = ["model*.safetensors"]
# Raise this when a change to this package changes what a model is shown or how its reply is read.
PROMPT_FORMAT = 1
QWEN_VL = ("qwen2_5_vl", "qwen3_vl")
"""The model types that `frames_as` is for."""


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    content: str
    """The commit on the hub, or the hash of a local folder. Either covers the weights and the chat template."""
    on_hub: bool
    takes_video: bool = False
    """It is one of `QWEN_VL`, and is shown a clip as a video."""
    system: str = ""
    """The system prompt, which changes every reply, adapter and stored prefix."""

    @property
    def identity(self) -> str:
        # The video prompt is written by transformers, and has changed between its releases.
        shown = [*["video"] * self.takes_video, *([{"system": self.system}] if self.system else [])]
        return digest(self.content, version("transformers"), PROMPT_FORMAT, *shown)

    @property
    def chat_template(self) -> str:
        template = _chat_template(self.folder)
        if template is None and self.on_hub:  # An earlier download may have been cut short.
            template = _chat_template(_download(self.name, self.content, _SMALL_FILES))
        if template is None:
            raise RorError(f"The model {self.name} has no chat template. Name an instruction-tuned model.")
        return template

    @property
    def thinks(self) -> bool:
        return "<think>" in self.chat_template or "<|think|>" in self.chat_template

    def fetch_weights(self) -> Path:
        """The folder, with the weights in it."""
        if self.on_hub and (shards := missing_weights(self.folder)):
            notice(f"Downloading the weights of {self.name}.")
            _download(self.name, self.content, [*_SMALL_FILES, *_WEIGHT_FILES, *shards])
        return self.folder


def missing_weights(folder: Path) -> set[str]:
    """The names of the model's safetensors files that the folder lacks."""
    index = folder / "model.safetensors.index.json"
    shards = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ["model.safetensors"]
    return {shard for shard in set(shards) if not (folder / shard).is_file()}


def locate(settings: ModelSettings, stores: Stores) -> Checkpoint:
    """A cached model is used as it is, with no call to the hub: a new commit there must not re-run a project."""
    folder = expanded(settings.name)
    if folder.is_dir():
        if not (folder / "config.json").exists():
            raise RorError(f"{folder} has no config.json. Name a folder written by save_pretrained, or a model id.")
        files = [file for file in folder.iterdir() if file.is_file() and not file.name.startswith(".")]
        content = digest({file.name: _remembered_digest(file, stores.root / "weights") for file in files})
        return Checkpoint(settings.name, folder, content, False, _takes_video(settings, folder), settings.system)
    snapshot = _cached(settings) or _download(settings.name, settings.revision, _SMALL_FILES)
    return Checkpoint(settings.name, snapshot, snapshot.name, True, _takes_video(settings, snapshot), settings.system)


def resolve_device(settings: NetworkSettings) -> str:
    if settings.device != "auto":
        return settings.device
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def resolve_precision(settings: NetworkSettings) -> Literal["fp32", "bf16"]:
    if settings.precision == "fp32" or settings.precision == "bf16":
        return settings.precision
    if resolve_device(settings).startswith("cpu"):
        return "bf16" if settings.precision == "fastest" and cpu_has_bf16() else "fp32"
    return "bf16"


def cpu_has_bf16() -> bool:
    """Whether it multiplies bf16 in hardware. Elsewhere torch emulates that, many times more slowly than fp32."""
    import torch

    return bool(torch.cpu._is_avx512_bf16_supported())


def _takes_video(settings: ModelSettings, folder: Path) -> bool:
    try:
        kind = json.loads((folder / "config.json").read_bytes()).get("model_type")
    except (OSError, ValueError, AttributeError) as error:
        raise RorError(f"{folder / 'config.json'} is not a model's config. Fetch {settings.name} again.") from error
    return kind in QWEN_VL and settings.frames_as == "video"


def _chat_template(folder: Path) -> str | None:
    if (folder / "chat_template.jinja").exists():
        return (folder / "chat_template.jinja").read_text(encoding="utf-8-sig")
    for file in (folder / "chat_template.json", folder / "tokenizer_config.json"):
        if file.exists() and (template := json.loads(file.read_bytes()).get("chat_template")):
            return str(template)
    return None


def _remembered_digest(file: Path, memory: Path) -> str:
    """Hashing a large model takes minutes, so it is done once for each size and time of change."""
    status = file.stat()
    note = memory / digest(str(file.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if not note.exists():
        write_text(note, file_digest(file))
    return note.read_text()


def _cached(settings: ModelSettings) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config, *readers = [
            try_to_load_from_cache(settings.name, file, revision=settings.revision)
            for file in ("config.json", "tokenizer_config.json", "preprocessor_config.json")
        ]
    except ValueError as error:
        raise RorError(f"The model {settings.name} is neither a folder nor a model id. Check its name.") from error
    # A model reads text, pictures or both. With neither file, only its config was ever fetched.
    return Path(config).parent if isinstance(config, str) and any(isinstance(path, str) for path in readers) else None


def _download(name: str, revision: str | None, patterns: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(str(snapshot_download(name, revision=revision, allow_patterns=patterns)))
    except (OSError, ValueError) as error:
        raise RorError(
            f"The model {name} is not a folder, and could not be downloaded: {str(error).strip().splitlines()[0]}\n"
            "Check its name and revision, the network, and HF_TOKEN if the model is gated."
        ) from error
