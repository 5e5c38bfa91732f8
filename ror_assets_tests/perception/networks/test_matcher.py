"""Each family of image-text models, on tiny random weights."""

import numpy as np
import pytest
import tokenizers
import torch
import transformers as tf

from ror_assets.perception.networks.eyes import Eyes
from ror_assets.project.settings.model import NetworkSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores

TOWER = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
TEXT = {**TOWER, "vocab_size": 4, "max_position_embeddings": 4, "pad_token_id": 0, "bos_token_id": 0, "eos_token_id": 2}
SIZE = {"size": {"height": 64, "width": 64}}
FAMILIES = {
    "siglip": (tf.SiglipConfig, {"image_size": 64}, lambda: tf.SiglipImageProcessor(**SIZE)),
    "naflex": (tf.Siglip2Config, {"num_patches": 16}, lambda: tf.Siglip2ImageProcessor(max_num_patches=16)),
    "clip": (tf.CLIPConfig, {"image_size": 64}, lambda: tf.CLIPImageProcessor(**SIZE, do_center_crop=False)),
}
SENTENCES = ("c", "b")
PICTURE = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)


def saved(family, folder):
    """The whole model, and what it says in the plain way."""
    config, vision, processor = FAMILIES[family]
    torch.manual_seed(0)
    model = tf.AutoModel.from_config(config(text_config=TEXT, vision_config={**TOWER, **vision})).eval()
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"_": 0, "<unk>": 1, "c": 2, "b": 3}, "<unk>"))
    for part in (model, processor(), tf.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="_")):
        part.save_pretrained(folder)
    tokenizer = tf.AutoTokenizer.from_pretrained(folder)
    tokens = tokenizer(list(SENTENCES), padding="max_length", max_length=4, return_tensors="pt")["input_ids"]
    with torch.no_grad():
        said = model(tokens, **processor()(PICTURE, return_tensors="pt"))
    return said.image_embeds[0].numpy(), said.text_embeds.numpy()


def eyes_on(folder, precision="fp32"):
    settings = NetworkSettings(name=str(folder / "model"), precision=precision, device="cpu")
    return Eyes(settings, settings, Stores(folder))


@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-3), ("bf16", 0.03)])
@pytest.mark.parametrize("family", FAMILIES)
def test_each_tower_alone_says_what_the_whole_model_says(family, precision, error, tmp_path):
    picture, sentences = saved(family, tmp_path / "model")
    eyes = eyes_on(tmp_path, precision)
    assert eyes.embed_in(PICTURE, 64) == pytest.approx(picture, abs=error)
    assert eyes.sentences(SENTENCES) == pytest.approx(sentences, abs=error)
    assert np.linalg.norm(eyes.embed_in(PICTURE[:20], 96)) == pytest.approx(1, abs=1e-4)


def test_stored_sentences_need_no_text_tower_and_damaged_ones_are_made_again(tmp_path):
    _, sentences = saved("siglip", tmp_path / "model")
    eyes_on(tmp_path).sentences(SENTENCES)
    eyes = eyes_on(tmp_path)
    eyes.likeness(eyes.embed_in(PICTURE, 64), SENTENCES)
    assert "_text" not in vars(eyes._matcher)
    file, _ = (tmp_path / "sentences").iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert eyes_on(tmp_path).sentences(SENTENCES) == pytest.approx(sentences, abs=1e-3)


@pytest.mark.slow
def test_the_shipped_sentences_are_what_the_default_model_says(tmp_path):
    eyes, sentences = (
        Eyes(PerceptionSettings().matcher, PerceptionSettings().detector, Stores(tmp_path)),
        ("a red vehicle.",),
    )
    shipped = eyes.sentences(sentences)
    assert "_matcher" not in vars(eyes)
    assert shipped == pytest.approx(eyes._matcher.embed_sentences(sentences), abs=0.01)
