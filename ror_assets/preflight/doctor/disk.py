"""Whether the downloads and the stores fit on their disks."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from huggingface_hub import constants

from ror_assets.preflight.doctor.frame_tokens import clip_tokens
from ror_assets.preflight.doctor.machine import GIB, Machine, gib, place
from ror_assets.preflight.doctor.memory import number_bytes
from ror_assets.preflight.doctor.shapes import Shape
from ror_assets.project.layout import Project
from ror_assets.project.settings.model import ModelSettings
from ror_assets.video.geometry import fit
from ror_assets.video.records import Video
from ror_assets.vlm.server.check import Diagnosis

# The weights, their copy in MLflow, and a checkpoint with AdamW's two moments, all in fp32.
_BYTES_PER_ADAPTER_PARAMETER = 20


def project_bytes(
    project: Project,
    models: Mapping[str, ModelSettings],
    shapes: Mapping[str, Shape],
    videos: Sequence[Video],
    machine: Machine,
) -> float:
    """What the frames, the features and the adapters will add. `shapes` is by key of `models`."""
    recipe, stores = project.recipe, project.stores
    count, size = recipe.frames.count, recipe.frames.size
    frames = sum(3 * count * width * height for width, height in (fit(one.width, one.height, size) for one in videos))
    # Keys that name the same model share its features.
    per_clip = {
        settings.name: clip_tokens(shape, count, size)
        * shape.feature_width
        * number_bytes(settings, place(settings.device, machine))
        for settings, shape in ((models[key], shape) for key, shape in shapes.items() if shape.sees)
    }
    trained = [one for one in recipe.specialists.values() if one.model in shapes and videos]
    adapted = sum(one.training.lora.rank * shapes[one.model].linear_sides for one in trained) * (1 + recipe.refit)
    return (
        _growth(stores.frames, frames, stores.caps.frames_gib)
        + _growth(stores.features, len(videos) * sum(per_clip.values()), stores.caps.features_gib)
        + adapted * _BYTES_PER_ADAPTER_PARAMETER
    )


def _growth(folder: Path, wanted: float, cap_gib: float) -> float:
    used = sum(file.stat().st_size for file in folder.glob("[!.]*") if file.is_file())
    return max(0, min(wanted, cap_gib * GIB) - used)


def check_disks(root: Path, stored: float, downloads: int) -> Iterator[Diagnosis]:
    cache = _existing(Path(constants.HF_HUB_CACHE))
    if downloads:
        free = shutil.disk_usage(cache).free
        message = f"{gib(downloads)} to download into {constants.HF_HUB_CACHE}, where {gib(free)} is free."
        fix = "Free some space, or set HF_HOME to a folder on a larger disk." if downloads > free else ""
        yield Diagnosis("error" if fix else "ok", "disk for models", message, fix)
    if not os.access(root, os.W_OK):
        yield Diagnosis(
            "error", "disk", f"{root} cannot be written to.", "Change its permissions, or move the project."
        )
        return
    free = max(0, shutil.disk_usage(root).free - (downloads if cache.stat().st_dev == root.stat().st_dev else 0))
    message = f"Frames, features and adapters will add about {gib(stored)}, and {gib(free)} is free for them."
    fix = "Lower `stores.features_gib` and `stores.frames_gib`, which costs only time, or free some space."
    yield Diagnosis("error", "disk", message, fix) if stored > free else Diagnosis("ok", "disk", message)


def _existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.absolute().parents) if folder.exists())
