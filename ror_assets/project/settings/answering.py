"""How candidates are made, picked and edited."""

from ror_assets.project.settings.section import Section


class AnsweringSettings(Section):
    pass


class JudgeSettings(Section):
    model: str
    """A key of `models`."""


class GroundingSettings(Section):
    pass
