"""How answers are scored and compared."""

from pydantic import PositiveInt

from ror_assets.project.settings.section import Section


class ScoringSettings(Section):
    resamples: PositiveInt = 10_000
    """Resamples of the videos behind each interval and p-value."""
