"""Settings and values that a release had and today's has not, and what takes their place."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from ror_assets.project.editing import REMOVE, Place

_ANY = object()


@dataclass(frozen=True)
class Retired:
    patterns: tuple[str, ...]
    why: str
    value: Any = _ANY
    """The one value that is retired, if the setting itself stays."""
    becomes: Any = REMOVE
    renamed: str | None = None


_NEVER_READ = ("server*", "price*", "quantization", "batch_size", "cache_gib", "qwen_vl_frames")
RETIRED = (
    Retired(tuple(f"perception.*.{key}" for key in _NEVER_READ), "it did nothing"),
    Retired(("models.*.qwen_vl_frames",), "it is now `frames_as`", renamed="frames_as"),
    Retired(("traces.style",), "most guided traces were untrue, so they are now `assembled`", "guided", "assembled"),
    Retired(("traces.sentence_tokens",), "guided traces are gone"),
    Retired(
        ("incidents.*.method", "incidents.onset.threshold"),
        "the caption method now always asks for JSON, which takes a capable model",
    ),
)


def retirements(values: Mapping[str, Any], above: Place = ()) -> Iterator[tuple[dict[Place, Any], str]]:
    """For each retired setting among these values, the changes that replace it, and a sentence on them."""
    for key, value in values.items():
        place = (*above, key)
        if one := retirement(place, value):
            renamed = {(*above, one.renamed): value} if one.renamed else {}
            what = f"`{'.'.join(map(str, place))}{'' if one.value is _ANY else f': {value}'}`"
            yield {place: one.becomes, **renamed}, f"{what} is gone: {one.why}."
        elif isinstance(value, dict):
            yield from retirements(value, place)


def retirement(place: tuple[object, ...], value: Any) -> Retired | None:
    name = ".".join(map(str, place))
    named = (one for one in RETIRED if any(fnmatchcase(name, pattern) for pattern in one.patterns))
    return next((one for one in named if one.value is _ANY or one.value == value), None)
