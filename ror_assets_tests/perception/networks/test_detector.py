"""Each family of detectors, on tiny random weights."""

import numpy as np
import pytest
import torch
import transformers as tf
from transformers.models.detr.modeling_detr import DetrFrozenBatchNorm2d

from ror_assets.errors import RorError
from ror_assets.perception.networks.detector import fold_frozen_norms
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.networks.protocols import LIKELY
from ror_assets.perception.records import Box
from ror_assets.project.settings.model import NetworkSettings
from ror_assets.project.stores import Stores

LABELS = {"id2label": {0: "car", 1: "toaster"}, "label2id": {"car": 0, "toaster": 1}}
DECODER = {"d_model": 32, "decoder_layers": 2, "decoder_ffn_dim": 32, "num_queries": 6, **LABELS}
STAGES = {"embedding_size": 8, "hidden_sizes": [8, 8, 8, 8], "depths": [1, 1, 1, 1]}
HYBRID = {"encoder_in_channels": [8] * 3, "encoder_hidden_dim": 32, "encoder_ffn_dim": 32, **DECODER}
HYBRID |= {"decoder_in_channels": [32] * 3, "anchor_image_size": [96, 96]}
SQUARE = {"size": {"height": 96, "width": 96}}


def detr():
    backbone = tf.ResNetConfig(**STAGES, out_indices=[4])
    config = tf.DetrConfig(backbone_config=backbone, encoder_layers=1, encoder_ffn_dim=32, **DECODER)
    return tf.DetrForObjectDetection(config), tf.DetrImageProcessor()


def rt_detr_v2():
    config = tf.RTDetrV2Config(backbone_config=tf.RTDetrResNetConfig(**STAGES, out_indices=[2, 3, 4]), **HYBRID)
    return tf.RTDetrV2ForObjectDetection(config), tf.RTDetrImageProcessor(**SQUARE)


def d_fine():
    widths = dict.fromkeys(("stage_in_channels", "stage_mid_channels", "stage_out_channels"), [8] * 4)
    backbone = tf.HGNetV2Config(**STAGES, **widths, stem_channels=[3, 8, 8], out_indices=[2, 3, 4])
    config = tf.DFineConfig(backbone_config=backbone, **HYBRID)
    return tf.DFineForObjectDetection(config), tf.RTDetrImageProcessor(**SQUARE)


def rf_detr():
    backbone = tf.RfDetrDinov2Config(hidden_size=24, num_hidden_layers=2, out_indices=[2])
    config = tf.RfDetrConfig(backbone_config=backbone, group_detr=1, **DECODER)
    return tf.RfDetrForObjectDetection(config), tf.RfDetrImageProcessor()


def eyes_with(family, folder, precision="fp32", logits=(0.0, -9.0, 0.0)):
    """Whatever it sees, the detector gives these logits: by default, even odds of a car."""
    torch.manual_seed(0)
    model, processor = family()
    for name, layer in model.named_modules():
        if isinstance(layer, torch.nn.Linear) and "class_" in name:
            layer.weight.data.zero_()
            layer.bias.data = torch.tensor(logits[: layer.out_features])
    model.save_pretrained(folder / "model")
    processor.save_pretrained(folder / "model")
    settings = NetworkSettings(name=str(folder / "model"), precision=precision, device="cpu")
    return Eyes(settings, settings, Stores(folder))


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize(("family", "score"), [(detr, 0.5), (rt_detr_v2, LIKELY), (d_fine, LIKELY), (rf_detr, LIKELY)])
def test_a_detector_takes_any_picture_and_scores_on_the_shared_scale(family, score, precision, tmp_path):
    eyes, within = eyes_with(family, tmp_path, precision), Box(0.5, 0.25, 1, 0.75)
    for height, width, size in [(181, 333, 210), (333, 75, 150), (9, 7, 100)]:
        image = np.random.default_rng(0).integers(0, 255, (height, width, 3), np.uint8)
        found = eyes.detect_in(image, size, within)
        assert [one.kind for one in found] == ["car"] * 6
        assert [one.score for one in found] == pytest.approx([score] * 6, abs=0.03)
        assert all(one.box.shared_area(within) == pytest.approx(one.box.area) for one in found)


def test_a_detector_that_knows_no_road_user_is_refused(tmp_path):
    def kitchen():
        model, processor = detr()
        model.config.id2label, model.config.label2id = {0: "fork", 1: "toaster"}, {"fork": 0, "toaster": 1}
        return model, processor

    with pytest.raises(RorError, match="knows no road user"):
        eyes_with(kitchen, tmp_path).detect_in(np.zeros((64, 64, 3), np.uint8), 64)


def test_folding_the_norms_changes_no_output():
    torch.manual_seed(0)
    norm = DetrFrozenBatchNorm2d(4)
    for buffer in norm.buffers():
        buffer.uniform_(0.5, 2)
    model, pixels = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3, bias=False), norm), torch.randn(1, 3, 8, 8)
    plain = model(pixels)
    fold_frozen_norms(model)
    assert isinstance(model[1], torch.nn.Identity)
    torch.testing.assert_close(model(pixels), plain, atol=1e-5, rtol=1e-5)
