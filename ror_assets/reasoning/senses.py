"""The networks with which a registered system measures a video and reads claims against the facts."""

from typing import TYPE_CHECKING, Protocol

from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.claims.reader import ModelReader, Reader

if TYPE_CHECKING:
    from ror_assets.perception.networks.eyes import Eyes


class Senses(Protocol):
    def eyes(self, settings: PerceptionSettings) -> "Eyes": ...

    def reader(self, settings: FactSettings) -> Reader: ...


class KeptSenses:
    """Loads each network once, and holds it for the next video."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._eyes: dict[str, Eyes] = {}
        self._readers: dict[FactSettings, Reader] = {}

    def eyes(self, settings: PerceptionSettings) -> "Eyes":
        # Imported late: a system that sees frames alone should not wait for OpenCV.
        from ror_assets.perception.networks.eyes import Eyes

        return self._eyes.setdefault(
            settings.model_dump_json(), Eyes(settings.matcher, settings.detector, self._stores)
        )

    def reader(self, settings: FactSettings) -> Reader:
        return self._readers.setdefault(settings, ModelReader(settings, self._stores))
