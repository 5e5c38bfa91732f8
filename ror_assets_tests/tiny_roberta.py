"""A random RoBERTa, built offline, that gives BERTScore's real code something quick to run."""

from pathlib import Path

_WORDS = (
    "Yes No the a of in on at and is are to from with while after before as it its car van truck bus road lane street "
    "pedestrian crossing intersection traffic light vehicle video scene left right turns stops moves collides white"
)


def tiny_roberta(folder):
    """Save the model in `folder`, and return the scoring settings that select it."""
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from tokenizers.processors import RobertaProcessing
    from transformers import RobertaConfig, RobertaModel

    folder = Path(folder)
    tokenizer = ByteLevelBPETokenizer()
    marks = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    tokenizer.train_from_iterator([_WORDS], vocab_size=500, min_frequency=1, special_tokens=marks, show_progress=False)
    tokenizer.post_processor = RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    config = RobertaConfig(
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=3,
        num_attention_heads=4,
        max_position_embeddings=514,
        type_vocab_size=1,
        initializer_range=0.2,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = RobertaModel(config)
        # Biases and norms start as zeros and ones, which would hide their being mixed up.
        for parameter in model.parameters():
            if parameter.ndim == 1:
                parameter.data += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text('{"model_max_length": 512}')
    return {"bertscore_model": str(folder), "bertscore_layer": 2, "bertscore_baseline": 0.5}
