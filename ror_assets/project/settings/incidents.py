"""How incident reports are written."""

from ror_assets.project.settings.section import Section


class IncidentSettings(Section):
    pass
