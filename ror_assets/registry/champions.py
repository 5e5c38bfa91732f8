"""The `champion` alias, and what is noted beside it in the registered model's tags."""

import json
from dataclasses import dataclass

from ror_assets.registry.tracking import Registry

ALIAS = "champion"

_EARLIER, _NOTED, _WITHDRAWN = "earlier_champions", "noted_champion", "champion_withdrawn"
# MLflow limits the length of a tag.
_MOST_REMEMBERED = 500


@dataclass(frozen=True)
class Succession:
    """In each field, None stands for no champion."""

    current: int | None = None
    """Where the alias is."""
    noted: tuple[int | None, ...] = ()
    """Where it was last seen, if it ever was. Anyone may have moved it since, in MLflow."""
    earlier: tuple[int | None, ...] = ()
    """Where it was before each move that has not been undone, oldest first."""
    withdrawn: bool = False
    """A person took the champion away, and nobody has named another."""


def succession(registry: Registry, name: str) -> Succession:
    if (model := registry.model(name)) is None:
        return Succession()
    version = model.aliases.get(ALIAS)
    noted, earlier = (tuple(json.loads(model.tags.get(key, "[]"))) for key in (_NOTED, _EARLIER))
    return Succession(None if version is None else int(version), noted, earlier, model.tags.get(_WITHDRAWN) == "true")


def champion_version(registry: Registry, name: str) -> int | None:
    return succession(registry, name).current


def move_alias(registry: Registry, name: str, version: int | None) -> None:
    if version is None:
        registry.client.delete_registered_model_alias(name, ALIAS)
    else:
        registry.client.set_registered_model_alias(name, ALIAS, str(version))


def note(
    registry: Registry, name: str, champion: int | None, earlier: tuple[int | None, ...], withdrawn: bool = False
) -> None:
    for key, value in {_EARLIER: earlier[-_MOST_REMEMBERED:], _WITHDRAWN: withdrawn, _NOTED: [champion]}.items():
        registry.client.set_registered_model_tag(name, key, json.dumps(value))
