"""The two networks of perception. Both load through the auto classes of transformers, so a recipe can name others."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import torch
import transformers
from torch import nn

from ror_assets.errors import RorError
from ror_assets.perception.pictures import Image, Vectors, resized
from ror_assets.perception.records import Box, Detection, Kind
from ror_assets.project.settings.model import ModelSettings
from ror_assets.vlm.local.checkpoint import Checkpoint, resolve_device, resolve_precision

# The classes of COCO, which nearly all detectors are trained on, and other data sets' words for them.
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("car", "van"), "car"),
    **dict.fromkeys(("truck", "lorry"), "lorry"),
    "bus": "bus",
    **dict.fromkeys(("motorcycle", "motorbike"), "motorcycle"),
    **dict.fromkeys(("bicycle", "cyclist"), "cyclist"),
    **dict.fromkeys(("person", "pedestrian"), "pedestrian"),
    **dict.fromkeys(("dog", "cat", "horse", "sheep", "cow", "bear", "deer", "elephant"), "animal"),
}
_LEAST_SCORE = 0.3


def _load(checkpoint: Checkpoint, settings: ModelSettings, auto_class: Any, job: str) -> tuple[Any, Any]:
    folder = checkpoint.fetch_weights()
    dtype = torch.float32 if resolve_precision(settings) == "fp32" else torch.bfloat16
    transformers.logging.disable_progress_bar()
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        model = auto_class.from_pretrained(folder, dtype=dtype, trust_remote_code=False)
        processor = transformers.AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise RorError(f"The model {settings.name} cannot be loaded as {job}: {str(error).splitlines()[0]}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    return model.to(resolve_device(settings)).eval(), processor


class Matcher:
    """An image-text model, such as SigLIP or CLIP: pictures and sentences that agree get close unit vectors."""

    def __init__(self, checkpoint: Checkpoint, settings: ModelSettings) -> None:
        auto_class = transformers.AutoModelForZeroShotImageClassification
        self._model, self._processor = _load(checkpoint, settings, auto_class, "an image-text model")
        self._folder = checkpoint.folder

    @cached_property
    def _tokenizer(self) -> Any:
        return transformers.AutoTokenizer.from_pretrained(self._folder, config=self._model.config)

    @torch.inference_mode()
    def embed_images(self, images: Sequence[Image], side: int) -> Vectors:
        squares = [resized(image, side, side) for image in images]
        pixels = self._processor(images=squares, do_resize=False, do_center_crop=False, return_tensors="pt")
        pixels = pixels["pixel_values"].to(self._model.device, self._model.dtype)
        return _unit(self._model.get_image_features(pixel_values=pixels, interpolate_pos_encoding=True))

    @torch.inference_mode()
    def embed_sentences(self, sentences: Sequence[str]) -> Vectors:
        # SigLIP reads its last position, and was trained on lower-case text padded to the full length.
        length = self._model.config.text_config.max_position_embeddings
        lowered = [sentence.lower() for sentence in sentences]
        tokens = self._tokenizer(lowered, padding="max_length", max_length=length, truncation=True, return_tensors="pt")
        return _unit(self._model.get_text_features(input_ids=tokens["input_ids"].to(self._model.device)))


def _unit(output: Any) -> Vectors:
    return nn.functional.normalize(output.pooler_output.float(), dim=-1).cpu().numpy()


class Detector:
    """Finds road users in a picture, at the size that it is given."""

    def __init__(self, checkpoint: Checkpoint, settings: ModelSettings) -> None:
        auto_class = transformers.AutoModelForObjectDetection
        self._model, self._processor = _load(checkpoint, settings, auto_class, "an object detector")
        names = self._model.config.id2label
        self._kinds = {number: _KINDS[name.lower()] for number, name in names.items() if name.lower() in _KINDS}
        if not self._kinds:
            raise RorError(f"The detector {settings.name} knows no road user. Name one that was trained on COCO.")
        fold_frozen_norms(self._model)
        self._model.to(memory_format=torch.channels_last)

    @torch.inference_mode()
    def detect(self, image: Image) -> list[Detection]:
        pixels = self._processor(images=np.ascontiguousarray(image), do_resize=False, return_tensors="pt")
        pixels = pixels["pixel_values"].to(self._model.device, self._model.dtype, memory_format=torch.channels_last)
        (found,) = self._processor.post_process_object_detection(self._model(pixel_values=pixels), _LEAST_SCORE)
        rows = zip(found["labels"].tolist(), found["scores"].tolist(), found["boxes"].clip(0, 1).tolist(), strict=True)
        return [Detection(self._kinds[label], score, Box(*box)) for label, score, box in rows if label in self._kinds]


def fold_frozen_norms(model: nn.Module) -> None:
    """Move each frozen batch norm into the convolution before it, which saves two passes over every feature map."""
    for parent in list(model.modules()):
        for (_, conv), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and type(norm).__name__.endswith("FrozenBatchNorm2d"):
                conv.weight, conv.bias = nn.utils.fuse_conv_bn_weights(
                    conv.weight, conv.bias, norm.running_mean, norm.running_var, 1e-5, norm.weight, norm.bias
                )
                setattr(parent, name, nn.Identity())
