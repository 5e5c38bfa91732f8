"""An object detector of transformers, with the picture sizes that it takes and the meaning of its scores."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
import transformers
from torch import nn

from ror_assets.errors import RorError
from ror_assets.perception.networks.loading import dtype_of, load, load_processor
from ror_assets.perception.networks.protocols import FAINT, LIKELY, PLAUSIBLE, SURE
from ror_assets.perception.pictures import Image, resized
from ror_assets.perception.records import Box, Detection, Kind
from ror_assets.project.settings.model import NetworkSettings
from ror_assets.vlm.local.checkpoint import Checkpoint, resolve_device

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
_JOB = "an object detector"
_SHORTEST_SIDE = 32
_STRIDE = 32
_SHARED_SCALE = (0, FAINT, PLAUSIBLE, LIKELY, SURE, 1)
"""It is that of a softmax over the classes and "no object", as in DETR."""
_SIGMOID_SCALE = (0, 0.2, 0.3, 0.5, 0.7, 1)
"""The same steps where each class has a sigmoid. It is trained towards the box's overlap, so it seldom nears 1."""


class PretrainedDetector:
    def __init__(self, checkpoint: Checkpoint, settings: NetworkSettings) -> None:
        self._model = load(checkpoint, transformers.AutoModelForObjectDetection, _JOB)
        self._processor = load_processor(checkpoint, _JOB)
        names = self._model.config.id2label
        self._kinds = {number: _KINDS[name.lower()] for number, name in names.items() if name.lower() in _KINDS}
        if not self._kinds:
            raise RorError(f"The detector {settings.name} knows no road user. Name one that was trained on COCO.")
        fold_frozen_norms(self._model)
        self._model.to(resolve_device(settings), dtype_of(settings), memory_format=torch.channels_last)

    @torch.inference_mode()
    def detect(self, image: Image, size: int) -> list[Detection]:
        shown = resized(image, *self._input_size(image.shape[1], image.shape[0], size))
        pixels = self._processor(images=shown, do_resize=False, do_pad=False, return_tensors="pt")["pixel_values"]
        output = self._model(
            pixel_values=pixels.to(self._model.device, self._model.dtype, memory_format=torch.channels_last)
        )
        output.logits, output.pred_boxes = output.logits.float(), output.pred_boxes.float()
        has_no_object = output.logits.shape[-1] > self._model.config.num_labels
        scale = _SHARED_SCALE if has_no_object else _SIGMOID_SCALE
        (found,) = self._processor.post_process_object_detection(output, scale[1])
        scores = np.interp(found["scores"].tolist(), scale, _SHARED_SCALE).tolist()
        rows = zip(found["labels"].tolist(), scores, found["boxes"].clip(0, 1).tolist(), strict=True)
        return [Detection(self._kinds[label], score, Box(*box)) for label, score, box in rows if label in self._kinds]

    def _input_size(self, width: int, height: int, size: int) -> tuple[int, int]:
        config, trained = self._model.config, self._processor.size
        backbone: Any = getattr(config, "backbone_config", None)
        if hasattr(backbone, "num_windows"):
            # RF-DETR cuts the picture into windows of whole patches, and mixes up the sides of any but a square.
            side = _multiple(trained.get("height") or size, backbone.patch_size * backbone.num_windows)
            return side, side
        if trained.get("height"):
            # RT-DETR and D-FINE were trained on every picture squeezed to one size, and may hold anchors for it.
            return _multiple(trained["width"], _STRIDE), _multiple(trained["height"], _STRIDE)
        scale = size / (height * width) ** 0.5
        return max(_SHORTEST_SIDE, round(width * scale)), max(_SHORTEST_SIDE, round(height * scale))


def _multiple(length: int, step: int) -> int:
    return max(1, round(length / step)) * step


def fold_frozen_norms(model: nn.Module) -> None:
    """Move each frozen batch norm into the convolution before it, which saves two passes over every feature map."""
    for parent in list(model.modules()):
        for (_, conv), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and type(norm).__name__.endswith("FrozenBatchNorm2d"):
                conv.weight, conv.bias = nn.utils.fuse_conv_bn_weights(
                    conv.weight, conv.bias, norm.running_mean, norm.running_var, 1e-5, norm.weight, norm.bias
                )
                setattr(parent, name, nn.Identity())
