"""Finds the files of BERTScore's model, and names their content."""

from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.files import digest, file_digest
from ror_assets.project.settings.scoring import OFFICIAL_MODEL

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
# Pinned, so that an upload to the hub cannot move the official scores.
_OFFICIAL_REVISION = "722cf37b1afa9454edce342e7895e588b6ff1d59"


def checkpoint_identity(model: str) -> str:
    """Changes whenever the weights do. The official model's is known without its files."""
    if model == OFFICIAL_MODEL:
        return _OFFICIAL_REVISION
    folder = checkpoint_folder(model)
    return digest([file_digest(folder / name) for name in _FILES])


def checkpoint_folder(model: str) -> Path:
    folder = Path(model).expanduser()
    if model == OFFICIAL_MODEL or not folder.is_dir():
        return _download(model)
    if missing := [name for name in _FILES if not (folder / name).is_file()]:
        raise RorError(f"{folder} lacks {', '.join(missing)}. Set scoring.bertscore_model to a saved RoBERTa's folder.")
    return folder


def _download(model: str) -> Path:
    from huggingface_hub import hf_hub_download

    revision = _OFFICIAL_REVISION if model == OFFICIAL_MODEL else None
    try:
        paths = [hf_hub_download(model, name, revision=revision) for name in _FILES]
    except (OSError, ValueError) as error:
        raise RorError(
            f"BERTScore needs {model}, which is neither a folder nor a model that could be downloaded: {error}\n"
            "Check the name and the connection, or copy the model into the Hugging Face cache."
        ) from error
    return Path(paths[-1]).parent
