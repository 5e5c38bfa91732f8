"""An image-text model of transformers, such as SigLIP or CLIP. Each of its two towers is loaded when first used."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import transformers
from torch import nn

from ror_assets.errors import RorError
from ror_assets.perception.networks.loading import dtype_of, load, load_processor
from ror_assets.perception.pictures import Image, Vectors, resized
from ror_assets.project.settings.model import NetworkSettings
from ror_assets.vlm.local.checkpoint import Checkpoint, resolve_device

_JOB = "an image-text model"


class PretrainedMatcher:
    def __init__(self, checkpoint: Checkpoint, settings: NetworkSettings) -> None:
        self._checkpoint, self._device, self._dtype = checkpoint, resolve_device(settings), dtype_of(settings)

    @torch.inference_mode()
    def embed_images(self, images: Sequence[Image], side: int) -> Vectors:
        if hasattr(self._processor, "max_num_patches"):
            # NaFlex takes a number of patches, and keeps each picture's shape.
            patches = max(1, side // self._processor.patch_size) ** 2
            pictures = list(map(np.ascontiguousarray, images))
            inputs = self._processor(images=pictures, max_num_patches=patches, return_tensors="pt")
            how = {}
        else:
            squares = [resized(image, side, side) for image in images]
            inputs = self._processor(images=squares, do_resize=False, do_center_crop=False, return_tensors="pt")
            how = {"interpolate_pos_encoding": True}
        return _unit(self._vision.get_image_features(**inputs.to(device=self._device, dtype=self._dtype), **how))

    @torch.inference_mode()
    def embed_sentences(self, sentences: Sequence[str]) -> Vectors:
        # SigLIP reads its last position, and was trained on lower-case text padded to the full length.
        length = self._text.config.text_config.max_position_embeddings
        lowered = [sentence.lower() for sentence in sentences]
        tokens = self._tokenizer(lowered, padding="max_length", max_length=length, truncation=True, return_tensors="pt")
        # Converting the weights instead would read the whole vocabulary, which is half of the file.
        with torch.autocast(torch.device(self._device).type, torch.bfloat16, self._dtype == torch.bfloat16):
            return _unit(self._text.get_text_features(input_ids=tokens["input_ids"].to(self._device)))

    @cached_property
    def _vision(self) -> Any:
        return self._without("text_model").to(self._device, self._dtype)

    @cached_property
    def _text(self) -> Any:
        return self._without("vision_model").to(self._device, torch.float32)

    @cached_property
    def _processor(self) -> Any:
        return load_processor(self._checkpoint, _JOB)

    @cached_property
    def _tokenizer(self) -> Any:
        return transformers.AutoTokenizer.from_pretrained(self._checkpoint.folder, config=self._text.config)

    def _without(self, tower: str) -> Any:
        model = load(self._checkpoint, transformers.AutoModelForZeroShotImageClassification, _JOB)
        if not (hasattr(model, "text_model") and hasattr(model, "vision_model")):
            raise RorError(
                f"The model {self._checkpoint.name} has no separate towers for pictures and text. "
                "Name a SigLIP or a CLIP model as `perception.matcher`."
            )
        delattr(model, tower)
        return model


def _unit(output: Any) -> Vectors:
    return nn.functional.normalize(output.pooler_output.float(), dim=-1).cpu().numpy()
