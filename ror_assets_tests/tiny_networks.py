"""Random networks, built offline, in the places of the four that measure videos and read facts."""

import transformers as tf

from ror_assets_tests.tiny_models import _save, _tokenizer

_LAYER = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


def tiny_networks(folder):
    """Save them in `folder`, and return the settings that select them."""
    tokenizer = _tokenizer(tf.GPT2Tokenizer, [], "<|endoftext|>")
    ids = {"pad_token_id": tokenizer.pad_token_id, "bos_token_id": None, "eos_token_id": None}
    text = _LAYER | ids | {"vocab_size": len(tokenizer)}

    siglip = tf.SiglipConfig(text_config=text, vision_config=_LAYER | {"image_size": 64})
    matcher = _save(folder / "matcher", tf.SiglipModel, siglip, tf.SiglipImageProcessor())
    tokenizer.save_pretrained(matcher)

    backbone = tf.ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_indices=[4])
    layers = {"encoder_layers": 1, "encoder_ffn_dim": 32, "decoder_layers": 1, "decoder_ffn_dim": 32}
    detr = tf.DetrConfig(backbone_config=backbone, d_model=32, num_queries=4, id2label={0: "car", 1: "bus"}, **layers)
    detector = _save(folder / "detector", tf.DetrForObjectDetection, detr, tf.DetrImageProcessor())

    bert = tf.BertConfig(**text, id2label=dict(enumerate(("entailment", "neutral", "contradiction"))))
    reader = str(_save(folder / "reader", tf.BertForSequenceClassification, bert, tokenizer))
    return {
        "perception": {"matcher": {"name": str(matcher)}, "detector": {"name": str(detector)}},
        "facts": {"entailment_model": reader, "embedding_model": reader},
    }
