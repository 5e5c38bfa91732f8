"""A specialist, and how its adapter is trained."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from ror_assets.project.settings.facts import Sees
from ror_assets.project.settings.section import Section


class LoraSettings(Section):
    rank: PositiveInt = 16
    """The rank of each low-rank update."""
    alpha: PositiveFloat = 32
    """An update is scaled by `alpha / rank`."""
    rslora: bool = False
    """Scale by `alpha / sqrt(rank)` instead (rank-stabilised LoRA)."""
    vision_blocks: NonNegativeInt = 0
    """Also adapt this many of the vision tower's last blocks. Its features can then no longer be stored."""


class TrainingSettings(Section):
    speed_only = frozenset({"tokens_per_pass", "gradient_checkpointing", "checkpoint_minutes", "processes"})
    added_later = {"patience": None}

    epochs: PositiveInt = 5
    """The most times that each target is seen. The learning rate's schedule spans them all."""
    patience: PositiveInt | None = 2
    """Stop after this many epochs without a lower validation loss, and keep the best epoch's adapter. `null` trains
    every epoch and keeps the last."""
    learning_rate: PositiveFloat = 1e-3
    """AdamW's peak learning rate."""
    schedule: Literal["cosine", "linear", "constant"] = "linear"
    """How the learning rate falls after the warm-up."""
    warmup: float = Field(0.05, ge=0, lt=1)
    """The share of the steps over which the learning rate rises."""
    weight_decay: NonNegativeFloat = 0
    """AdamW's weight decay."""
    max_gradient_norm: PositiveFloat = 1
    """A longer gradient is scaled down to this length."""
    clips_per_step: PositiveInt = 1
    """Clips whose gradients are accumulated into one optimiser step, over all processes."""
    targets_per_step: PositiveInt | None = None
    """The most targets that one clip brings to a step; by default all. Fewer give a small dataset more steps."""
    loss_mean: Literal["token", "target"] = "target"
    """`token` weighs every token of a step alike; `target` weighs a one-word answer as much as a long one."""
    lora: LoraSettings = LoraSettings()
    tokens_per_pass: PositiveInt = 512
    """The most prompt and target tokens held in memory beside the clip's. A longer target goes alone."""
    gradient_checkpointing: bool = False
    """Compute each layer again in the backward pass, to save memory. The clip is still shared."""
    checkpoint_minutes: NonNegativeFloat = 2
    """The time between checkpoints; 0 writes one after every step."""
    processes: PositiveInt = 1
    """Processes on this machine that share each step's clips, one to a GPU."""

    @model_validator(mode="after")
    def _every_process_has_a_clip(self) -> Self:
        if self.clips_per_step < self.processes:
            raise ValueError(
                f"{self.processes} processes cannot share {self.clips_per_step} clip(s) a step: "
                f"set clips_per_step to a multiple of {self.processes}"
            )
        return self


class SpecialistSettings(Section):
    added_later = {"sees": "frames", "adapter": None}

    model: str
    """The base model: a key of `models`."""
    target: Literal["trace", "answer"]
    """`trace` learns to think in a TAR-RE trace and then answer; `answer` learns the answers alone."""
    sees_video: bool = True
    """False trains a blind adapter, from the questions alone."""
    training: TrainingSettings = TrainingSettings()
    sees: Sees = "both"
    """What it is shown of each video, in training and in use: `frames`, `facts` or `both`."""
    adapter: Path | None = None
    """The folder of a PEFT LoRA adapter for `model` that was trained elsewhere. Nothing is then trained."""

    @property
    def needs_traces(self) -> bool:
        return self.target == "trace" and self.adapter is None
