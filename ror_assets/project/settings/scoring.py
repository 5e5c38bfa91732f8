"""How answers are scored and compared."""

from typing import Any

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from ror_assets.project.settings.section import Section

OFFICIAL_MODEL = "FacebookAI/roberta-large"
OFFICIAL_LAYER = 17
OFFICIAL_BASELINE = 0.83122575
_OFFICIAL = (OFFICIAL_MODEL, "en")


class ScoringSettings(Section):
    speed_only = frozenset({"embeddings_gib", "device"})
    added_later = {"bertscore_language": None}

    resamples: int = Field(10_000, ge=100, le=1_000_000)
    """Resamples of the videos behind each interval and p-value."""
    bertscore_model: str = OFFICIAL_MODEL
    """The text encoder behind BERTScore: a hub name or a folder. Any other than the default makes scores unofficial."""
    bertscore_layer: PositiveInt | None = OFFICIAL_LAYER
    """The layer whose output is matched. With another model or language, the default is bert-score's choice."""
    bertscore_baseline: float | None = Field(OFFICIAL_BASELINE, ge=0, lt=1)
    """The raw F1 that is rescaled to 0. With another model or language, the default is bert-score's figure."""
    embeddings_gib: NonNegativeFloat = 4
    """The cap on stored reference embeddings. A token takes 4 KiB."""
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    """Where BERTScore runs, always in fp32. `auto` takes a CUDA GPU if there is one."""
    bertscore_language: str | None = Field(None, pattern=r"^[a-z]{2,3}(-sci)?$")
    """The answers' language, such as `de` or `zh`, which selects bert-score's model, layer and baseline for it."""

    @model_validator(mode="before")
    @classmethod
    def _official_values_are_for_the_official_model(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        if (values.get("bertscore_model", OFFICIAL_MODEL), values.get("bertscore_language") or "en") != _OFFICIAL:
            values = {"bertscore_layer": None, "bertscore_baseline": None} | values
        return values

    @property
    def is_official(self) -> bool:
        """Whether BERTScore is the benchmark's."""
        chosen = (self.bertscore_model, self.bertscore_language or "en", self.bertscore_layer, self.bertscore_baseline)
        return chosen == (*_OFFICIAL, OFFICIAL_LAYER, OFFICIAL_BASELINE)
