"""Writes settings.md from the settings classes: `python docs/settings.py`. A test checks that the two agree."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from ror_assets.project.settings.inputs import Inputs
from ror_assets.project.settings.recipe import Recipe
from ror_assets.project.settings.section import Section

PAGE = Path(__file__).with_suffix(".md")

_OPENING = """\
# Settings

Everything here can be set in `ror.yaml`, or in a [recipe](recipes.md). The defaults are those that hold when the
recipe says nothing. A setting marked *speed* changes no result, so changing it runs nothing again.
`python docs/settings.py` writes this page.
"""


_MOST_NEEDED = (
    "annotations",
    "videos",
    "test",
    "incident_videos",
    "models.NAME.name",
    "models.NAME.server.url",
    "frames.count",
    "frames.size",
    "specialists.NAME.training.epochs",
    "facts.file",
    "incidents.threshold",
    "cameras.NAME.source",
    "cameras.NAME.time_zone",
    "seed",
)


def _section_in(hint: Any) -> tuple[type[Section], str] | None:
    """The section that a field holds, and what follows the field's name in a path to it."""
    if isinstance(hint, type) and issubclass(hint, Section):
        return hint, ""
    step = {dict: ".NAME", tuple: "[]"}.get(get_origin(hint), "")
    return next(((found[0], step) for argument in get_args(hint) if (found := _section_in(argument))), None)


def _rows(kind: type[Section], above: str = "") -> Iterator[str]:
    for name, field in kind.model_fields.items():
        inner = _section_in(field.annotation)
        if field.description or not inner:
            default = field.get_default(call_default_factory=True)
            shown = "required" if field.is_required() else f"`{json.dumps(to_jsonable_python(default))}`"
            text = " ".join((field.description or "").split()).replace("|", "\\|")
            options = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
            if not all(f"`{option}`" in text for option in options):
                text += f" One of {', '.join(f'`{option}`' for option in options)}."
            speed = " (*speed*)" if name in kind.speed_only else ""
            yield f"| `{above}{name}` | {'' if isinstance(default, BaseModel) else shown} | {text}{speed} |"
        if inner:
            yield from _rows(inner[0], f"{above}{name}{inner[1]}.")


def page() -> str:
    rows = {row.split("`")[1]: row for kind in (Inputs, Recipe) for row in _rows(kind)}
    tables = {"What most projects set": [rows.pop(name) for name in _MOST_NEEDED]}
    for name, row in rows.items():
        first = name.split(".")[0]
        owner = Inputs if first in Inputs.model_fields else Recipe
        plain = "Your files" if owner is Inputs else "The whole recipe"
        tables.setdefault(f"`{first}`" if _section_in(owner.model_fields[first].annotation) else plain, []).append(row)
    header = "| Setting | Default | Meaning |\n|---|---|---|\n"
    return _OPENING + "".join(f"\n## {title}\n\n{header}" + "\n".join(rows) + "\n" for title, rows in tables.items())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
