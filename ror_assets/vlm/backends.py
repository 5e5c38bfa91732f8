"""Opens the back end that a model's settings name."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.vlm.interface import Model
from ror_assets.vlm.reply_store import StoredModel


def backend_for(settings: ModelSettings, stores: Stores, adapter: Path | None) -> Model:
    # Imported late: torch alone adds seconds to every Dagster step.
    if settings.server:
        from ror_assets.vlm.server.model import ServerModel

        return ServerModel(settings, stores, adapter)
    from ror_assets.vlm.local.model import LocalModel

    return LocalModel(settings, stores, adapter)


@contextmanager
def open_model(settings: ModelSettings, stores: Stores, adapter: Path | None = None) -> Iterator[StoredModel]:
    """The model behind the reply store. Its weights load on the first request that the store cannot answer."""
    with closing(StoredModel(backend_for(settings, stores, adapter), stores.replies)) as model:
        yield model
