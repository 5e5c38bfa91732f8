"""Finds the files of BERTScore's model, and names their content."""

from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.files import digest, expanded, file_digest
from ror_assets.project.settings.scoring import OFFICIAL_MODEL

_OFFICIAL_FILES = ("config.json", "tokenizer.json", "model.safetensors")
# Pinned, so that an upload to the hub cannot move the official scores.
_OFFICIAL_REVISION = "722cf37b1afa9454edce342e7895e588b6ff1d59"
_TEXT_FILES = ("config.json", "tokenizer*.json", "special_tokens_map.json", "vocab.*", "merges.txt", "*.model")
_WEIGHTS = ("model*.safetensors*", "pytorch_model*.bin*")


def checkpoint_identity(model: str) -> str:
    """Changes whenever the weights do. The official model's is known without its files."""
    if model == OFFICIAL_MODEL:
        return _OFFICIAL_REVISION
    folder = checkpoint_folder(model)
    return digest([file_digest(path) for pattern in (*_TEXT_FILES, *_WEIGHTS) for path in sorted(folder.glob(pattern))])


def checkpoint_folder(model: str) -> Path:
    folder = expanded(model)
    if model == OFFICIAL_MODEL or not folder.is_dir():
        folder = _download(model)
    if not (folder / "config.json").is_file() or not _has_weights(folder):
        raise RorError(f"{folder} lacks config.json or weights. Set scoring.bertscore_model to a saved text encoder.")
    return folder


def _has_weights(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _WEIGHTS)


def _download(model: str) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        if model == OFFICIAL_MODEL:
            paths = [hf_hub_download(model, name, revision=_OFFICIAL_REVISION) for name in _OFFICIAL_FILES]
            return Path(paths[-1]).parent
        # Most models have their weights in several formats, and one is enough.
        for weights in _WEIGHTS:
            folder = Path(snapshot_download(model, allow_patterns=[*_TEXT_FILES, weights]))
            if _has_weights(folder):
                break
    except (OSError, ValueError) as error:
        raise RorError(
            f"BERTScore needs {model}, which is neither a folder nor a model that could be downloaded: {error}\n"
            "Check the name and the connection, or copy the model into the Hugging Face cache."
        ) from error
    return folder
