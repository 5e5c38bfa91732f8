"""LoRA on SmolVLM2-256M, against the faster of TRL's SFTTrainer and transformers' Trainer.

Both sides start from the video file with cold stores, and take the same optimiser steps on the same tokens. The times
include loading the model and saving the adapter, and leave out imports. Work grows with the clips on both sides, so
one clip gives the ratio; it only understates it, as the loading is then spread over the least work.
"""

import os
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from sys import stderr
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness import clock, main, measure
from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.intake import read_annotations
from ror_assets.dataset.items import by_video
from ror_assets.dataset.questions import question_text
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.training.lessons import Lesson, Target
from ror_assets.reasoning.training.trainer import train_adapter
from ror_assets.video.frames import decode_clip
from ror_assets.video.library import find_videos
from ror_assets.video.records import Clip
from ror_assets.vlm.local.checkpoint import locate, resolve_device, resolve_precision

MODEL = ModelSettings(name="HuggingFaceTB/SmolVLM2-256M-Video-Instruct")
SETTINGS = TrainingSettings(loss_mean="token", patience=None, learning_rate=2e-4, schedule="constant", warmup=0)
PEERS = ("SFTTrainer", "Trainer")


@dataclass(frozen=True)
class Size:
    frames: FrameSettings
    questions: int
    epochs: int
    trace_words: int


SIZES = {
    "full": Size(FrameSettings(count=8, size=512), 12, 3, 450),
    "smoke": Size(FrameSettings(count=2, size=128), 2, 2, 20),
}


@dataclass(frozen=True)
class Outcome:
    seconds: float
    losses: list[float]


def lessons_from(data: Path, size: Size) -> tuple[Lesson, Lesson]:
    """The first clip's questions with their answers, and with each one's reasoning repeated to a trace's length."""
    video_id, raw = next(iter(by_video(read_annotations(data / "street-qa/train")).items()))
    (video,), _ = find_videos(data / "street-qa/videos", [video_id])
    items = canonicalise(raw, {video_id: video.duration})[: size.questions]
    answers = [Target(question_text(item), item.training_answer) for item in items]
    traces = [
        replace(target, thinking=" ".join(islice(cycle(item.reasoning.split()), size.trace_words)))
        for target, item in zip(answers, items, strict=True)
    ]
    return Lesson(Clip(video, size.frames), tuple(answers)), Lesson(Clip(video, size.frames), tuple(traces))


def _import_libraries() -> None:
    from ror_assets.vlm.local.loading import import_bitsandbytes

    import_bitsandbytes()
    import peft  # noqa: F401
    import transformers.models.smolvlm.modeling_smolvlm
    import transformers.models.smolvlm.processing_smolvlm  # noqa: F401

    import ror_assets.reasoning.training.loop  # noqa: F401


def product(lesson: Lesson, epochs: int) -> Outcome:
    _import_libraries()
    with TemporaryDirectory() as name:
        started = clock()
        settings = SETTINGS.model_copy(update={"epochs": epochs})
        adapter = train_adapter([lesson], [], MODEL, settings, Stores(Path(name)), Path(name) / "adapters", seed=0)
        return Outcome(clock() - started, [loss.value for loss in adapter.train_loss])


def peer(kind: str, lesson: Lesson, epochs: int) -> Outcome:
    """Set up for speed: no checkpointing, no padding, and the video decoded only once."""
    _import_libraries()
    import torch
    from datasets import Dataset
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForImageTextToText, AutoProcessor, Trainer, TrainingArguments
    from trl import SFTConfig, SFTTrainer

    from ror_assets.vlm.local.chat import Chat
    from ror_assets.vlm.local.families.smolvlm import SmolVLM

    with TemporaryDirectory() as name, redirect_stdout(stderr):
        started = clock()
        folder, bf16 = locate(MODEL, Stores(Path(name))).fetch_weights(), resolve_precision(MODEL) == "bf16"
        model = AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.bfloat16 if bf16 else torch.float32)
        chat = Chat(AutoProcessor.from_pretrained(folder))
        family, frames = SmolVLM(model, chat), decode_clip(lesson.clip)

        # TRL's own collator takes no video.
        def collate(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
            target, inputs = lesson.targets[rows[0]["index"]], family.inputs(lesson.clip, frames)
            prefix, lead = chat.cut(inputs["input_ids"][0].tolist())
            prompt = prefix + chat.suffix(prefix, lead, target.prompt, target.thinking is not None)
            reply = chat.target(target.answer, target.thinking)
            ids, labels = torch.tensor([prompt + reply]), torch.tensor([(-100,) * len(prompt) + reply])
            return {**inputs, "input_ids": ids, "attention_mask": torch.ones_like(ids), "labels": labels}

        lora = LoraConfig(r=SETTINGS.lora.rank, lora_alpha=SETTINGS.lora.alpha, target_modules=r".*text_model.*_proj")
        arguments = {
            "output_dir": name,
            "num_train_epochs": epochs,
            "per_device_train_batch_size": 1,
            "gradient_accumulation_steps": len(lesson.targets),
            "learning_rate": SETTINGS.learning_rate,
            "lr_scheduler_type": "constant",
            "activation_checkpointing": False,
            "bf16": bf16,
            "use_cpu": resolve_device(MODEL) == "cpu",
            "remove_unused_columns": False,
            "logging_steps": 1,
            "save_strategy": "no",
            "report_to": "none",
        }
        parts = {
            "model": get_peft_model(model, lora),
            "train_dataset": Dataset.from_dict({"index": list(range(len(lesson.targets)))}),
            "data_collator": collate,
            "processing_class": chat.processor,
        }
        if kind == "SFTTrainer":
            config = SFTConfig(**arguments, max_length=None, dataset_kwargs={"skip_prepare_dataset": True})
            trainer = SFTTrainer(args=config, **parts)
        else:
            trainer = Trainer(args=TrainingArguments(**arguments), **parts)
        trainer.train()
        trainer.model.save_pretrained(name, save_embedding_layers=False)
        losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
        return Outcome(clock() - started, losses)


def run(data: Path) -> dict[str, float]:
    size = SIZES[os.environ.get("ROR_BENCH_SIZE", "full")]
    answers, traces = lessons_from(data, size)
    trial = replace(answers, targets=answers.targets[:2])
    trials = {kind: measure(peer, kind, trial, 1).value.seconds for kind in PEERS}
    fastest = min(trials, key=trials.__getitem__)
    print("Peers on two samples:", ", ".join(f"{kind} {seconds:.1f} s" for kind, seconds in trials.items()))

    ratios = {}
    for name, lesson in (("train", answers), ("train_traces", traces)):
        ours, theirs = measure(product, lesson, size.epochs), measure(peer, fastest, lesson, size.epochs)
        ratios[name] = theirs.value.seconds / ours.value.seconds
        print(f"{name}: {ratios[name]:.1f}x")
        for side, found in (("ror", ours), (fastest, theirs)):
            losses = " ".join(f"{loss:.4f}" for loss in found.value.losses)
            print(f"  {side:<10} {found.value.seconds:7.1f} s {found.peak_mib:6.0f} MiB   loss by epoch: {losses}")
        # Later losses differ a little, as each side draws its own initial LoRA weights.
        if abs(ours.value.losses[0] / theirs.value.losses[0] - 1) > 0.01:
            raise RuntimeError("The two sides start from different losses, so they are not doing the same work.")
    return ratios


if __name__ == "__main__":
    main(run)
