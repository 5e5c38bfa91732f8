"""How many tokens a clip's frames become, as this package shows them to a model in process."""

import math
from functools import cache
from typing import Any

from ror_assets.preflight.doctor.shapes import Shape
from ror_assets.vlm.local.checkpoint import QWEN_VL

_ASPECT = 9 / 16


def clip_tokens(shape: Shape, frames: int, size: int, frames_as: str = "video") -> int:
    """For frames of 16:9."""
    from ror_assets.vlm.local.families import FAMILIES

    if not (frames and shape.sees):
        return 0
    width, height = size, round(size * _ASPECT)
    kind, vision = shape.config.get("model_type"), shape.config["vision_config"] or {}
    kept_to_images = kind in QWEN_VL and frames_as == "images"
    if kind is None or (kind in FAMILIES and not kept_to_images):
        groups = math.ceil(frames / vision.get("temporal_patch_size", 1))
        return groups * _by_config(shape.config, width, height)
    # Any other model is sent single images, which its processor may cut into tiles.
    measured = _by_processor(*shape.source, width, height) if shape.source else None
    return frames * (measured or _by_config(shape.config, width, height))


@cache
def _by_processor(name: str, revision: str | None, width: int, height: int) -> int | None:
    import numpy as np
    from transformers import AutoProcessor

    try:
        processor = AutoProcessor.from_pretrained(name, revision=revision, trust_remote_code=False)
        turn = [{"role": "user", "content": [{"type": "image"}]}]
        text = processor.apply_chat_template(turn, tokenize=False)
        shown = processor(text=[text], images=[[np.zeros((height, width, 3), np.uint8)]], add_special_tokens=False)
        return len(shown["input_ids"][0]) - len(processor.tokenizer.encode(text, add_special_tokens=False)) + 1
    except Exception:  # Its files may be missing, and each processor fails in a way of its own.
        return None


def _by_config(config: dict[str, Any], width: int, height: int) -> int:
    vision = config["vision_config"] or {}
    patch, tile = _side(vision.get("patch_size") or 16), _side(vision.get("image_size") or width)
    if "spatial_merge_size" in vision:
        side = patch * vision["spatial_merge_size"]
        return math.ceil(width / side) * math.ceil(height / side)
    if config.get("model_type") == "internvl":
        from transformers import GotOcr2ImageProcessor

        tiling = {"crop_to_patches": True, "patch_size": {"height": tile, "width": tile}}
        tiles = GotOcr2ImageProcessor().get_number_of_image_patches(height, width, tiling)
        return tiles * config.get("image_seq_length", 256)
    return math.ceil(min(width, tile) / (patch * config.get("scale_factor", 1))) ** 2


def _side(size: int | list[int]) -> int:
    return size if isinstance(size, int) else max(size)
