"""How to reach an OpenAI-compatible server."""

from ror_assets.project.settings.section import Section


class ServerSettings(Section):
    url: str
    """The API's base address, such as http://127.0.0.1:8000/v1."""
