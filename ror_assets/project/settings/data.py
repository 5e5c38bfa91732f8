"""Which annotations are used, and for what."""

from typing import Literal

from pydantic import Field

from ror_assets.project.settings.facts import Sees
from ror_assets.project.settings.section import Section

Defect = Literal["invisible_source", "timestamp", "unanchored", "contradiction"]


class AuditSettings(Section):
    exclude: tuple[Defect, ...] = ()
    """Defect classes whose items are kept out of training. Validation and holdout keep all their items."""
    ask_model: bool = False
    """Also ask a model whether each video supports its gold answers."""
    model: str = "vlm"
    """The key, under `models`, of the model that is asked."""
    sees: Sees = "frames"
    """What that model is shown of each video: `frames`, `facts` or `both`."""
    against_facts: bool = True
    """Also list the gold answers that a sure fact contradicts."""


class SplitSettings(Section):
    validation: float = Field(0.1, gt=0, lt=0.5)
    """The share of videos that the judge is fitted on."""
    holdout: float = Field(0.1, gt=0, lt=0.5)
    """The share of videos that only scoring sees."""
