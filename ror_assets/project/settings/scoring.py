"""How answers are scored and compared."""

from pydantic import Field, NonNegativeFloat, PositiveInt

from ror_assets.project.settings.section import Section

OFFICIAL_MODEL = "FacebookAI/roberta-large"
_OFFICIAL_LAYER = 17
_OFFICIAL_BASELINE = 0.83122575


class ScoringSettings(Section):
    speed_only = frozenset({"embeddings_gib", "device"})

    resamples: int = Field(10_000, ge=100, le=1_000_000)
    """Resamples of the videos behind each interval and p-value."""
    bertscore_model: str = OFFICIAL_MODEL
    """The RoBERTa behind BERTScore: a hub name or a folder. Any other than the default makes scores unofficial."""
    bertscore_layer: PositiveInt = _OFFICIAL_LAYER
    """The layer whose output is matched. Any other than the default makes scores unofficial."""
    bertscore_baseline: float = Field(_OFFICIAL_BASELINE, ge=0, lt=1)
    """The raw F1 that is rescaled to 0. The default is bert-score's figure for the default model and layer."""
    embeddings_gib: NonNegativeFloat = 4
    """The cap on stored reference embeddings. A token takes 4 KiB."""
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    """Where BERTScore runs, always in fp32. `auto` takes a CUDA GPU if there is one."""

    @property
    def is_official(self) -> bool:
        """Whether BERTScore is the benchmark's."""
        chosen = (self.bertscore_model, self.bertscore_layer, self.bertscore_baseline)
        return chosen == (OFFICIAL_MODEL, _OFFICIAL_LAYER, _OFFICIAL_BASELINE)
