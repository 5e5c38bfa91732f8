"""Disk space for what can be computed again."""

from pydantic import NonNegativeFloat

from ror_assets.project.settings.section import Section


class StoreSettings(Section):
    speed_only = frozenset({"frames_gib", "features_gib"})

    frames_gib: NonNegativeFloat = 10
    """The cap on decoded frames."""
    features_gib: NonNegativeFloat = 20
    """The cap on vision features."""
