"""How measured facts are shown to models, and how claims are checked against them."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveInt, model_validator

from ror_assets.project.settings.section import Section

Sees = Literal["frames", "facts", "both"]

_TOKENS_WITH_OWN_FACTS = 768


class FactSettings(Section):
    speed_only = frozenset({"device"})
    added_later = {"captions": False, "kept": None}

    file: Path | None = Field(None, exclude=True)
    """Facts of your own: a CSV of `video_id` and `text`, and optionally `start`, `end` and `confidence`."""
    captions: bool = False
    """Also take a caption of every few frames as facts, made as `incidents.captions` says."""
    kept: Path | None = Field(None, exclude=True)
    """Set by an upgrade: the facts that models were shown of each video then, so that their stored replies still fit.
    The observer, the checks and new videos get today's facts."""
    tokens: PositiveInt = 192
    """About the most tokens that a clip's facts take in a prompt; 768 by default with a `file` or `captions`.
    Events are kept first, then the surest facts."""
    sure: float = Field(0.85, gt=0.5, le=1)
    """The confidence from which a fact can reject a trace, flag a gold answer or overrule a specialist."""
    entailment_model: str = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
    """Reads whether a fact entails or contradicts a claim: a Hugging Face NLI model's id, or a folder."""
    embedding_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """Finds the facts that a claim is about: a mean-pooled sentence encoder's id, or a folder."""
    device: str = "auto"
    """Where those two run: `auto`, `cpu` or a torch device such as `cuda:1`."""

    @model_validator(mode="before")
    @classmethod
    def _room_for_prose(cls, values: Any) -> Any:
        has_own = isinstance(values, dict) and (values.get("file") or values.get("captions"))
        return {"tokens": _TOKENS_WITH_OWN_FACTS} | values if has_own else values

    def output_settings(self) -> dict[str, Any]:
        """The file counts by what it holds, through the facts that are read from it, and not by its name."""
        return {name: value for name, value in super().output_settings().items() if name != "file"}
