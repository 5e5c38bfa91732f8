"""A system that answers about one video after another, without loading its models again for each."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ror_assets.dataset.items import RawItem
from ror_assets.files import digest
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.senses import KeptSenses
from ror_assets.reasoning.system import Answer, System, ask_items
from ror_assets.scoring.bertscore import BertScore
from ror_assets.video.records import Video
from ror_assets.vlm import backends
from ror_assets.vlm.interface import Model
from ror_assets.vlm.reply_store import StoredModel


class Session:
    """With `keep_loaded`, the specialists and the judge are in memory together. Without it they take turns."""

    def __init__(self, system: System, folder: Path, stores: Stores, keep_loaded: bool = True) -> None:
        self._system, self._folder, self._stores, self._keep_loaded = system, folder, stores, keep_loaded
        self._similarity = BertScore(stores.embeddings, system.scoring) if keep_loaded else None
        self._senses = KeptSenses(stores) if keep_loaded else None
        self._models: dict[str, Model] = {}

    def ask(self, video: Video, items: Sequence[RawItem]) -> list[Answer]:
        return ask_items(
            self._system, self._folder, self._stores, video, items, self._similarity, self._open, self._senses
        )

    def close(self) -> None:
        while self._models:
            self._models.popitem()[1].close()

    @contextmanager
    def _open(self, settings: ModelSettings, adapter: Path | None) -> Iterator[StoredModel]:
        key = digest(settings, adapter)
        backend = self._models.pop(key, None) or backends.backend_for(settings, self._stores, adapter)
        model = StoredModel(backend, self._stores.replies)
        try:
            yield model
            # A back end counts its failures for as long as it is open, and they would spoil the next video.
            if self._keep_loaded and not model.failed:
                self._models[key] = backend
        finally:
            if key not in self._models:
                backend.close()
