"""Which annotations are used, and for what."""

from pydantic import Field

from ror_assets.project.settings.section import Section


class SplitSettings(Section):
    validation: float = Field(0.1, gt=0, lt=0.5)
    """The share of videos that the judge is fitted on."""
    holdout: float = Field(0.1, gt=0, lt=0.5)
    """The share of videos that only scoring sees."""
