"""Changes values in a settings file, and keeps its comments, order and quotes."""

import io
from collections.abc import Mapping
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

Place = tuple[str, ...]
"""A setting's keys, from the top of the file."""

REMOVE = object()
"""In place of a value: take the setting out."""
_NULL = "tag:yaml.org,2002:null"
_NEVER_WRAP = 100_000


def edited(text: str, changes: Mapping[Place, Any], comment: str = "") -> str:
    """`comment` is put at the end of each line that is set."""
    root = _editor().load(text)
    # With no value to hang them on, the editor would drop the comments.
    start, root = (text.rstrip("\n") + "\n" if text else "", CommentedMap()) if root is None else ("", root)
    for place, value in changes.items():
        if value is REMOVE:
            _remove(root, place)
            continue
        section = _section(root, place[:-1])
        section[key := _key(section, place[-1])] = _as_written(value)
        if comment:
            section.yaml_add_eol_comment(comment, key, column=0)
    written = io.StringIO()
    _editor().dump(root, written)
    return start + written.getvalue()


def _editor() -> YAML:
    editor = YAML()
    editor.preserve_quotes, editor.width = True, _NEVER_WRAP
    editor.representer.add_representer(type(None), lambda writer, _: writer.represent_scalar(_NULL, "null"))
    editor.indent(mapping=2, sequence=4, offset=2)
    return editor


def _as_written(value: Any) -> Any:
    """PyYAML reads the file, so it decides what needs quotes: to the editor, `no` and `12:30` are plain text."""
    return _editor().load(yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=_NEVER_WRAP))[0]


def _key(section: CommentedMap, name: str) -> Any:
    """The key as the file has it, which may be a number."""
    return next((key for key in section if str(key) == name), None) or _as_written(name)


def _section(section: CommentedMap, names: Place) -> CommentedMap:
    for name in names:
        inner = section.get(key := _key(section, name))
        # An alias elsewhere in the file may stand for the same section, and must not change with it.
        section[key] = inner.copy() if isinstance(inner, CommentedMap) else CommentedMap()
        section = section[key]
        section.yaml_set_anchor(None)
    return section


def _remove(root: CommentedMap, place: Place) -> None:
    """The editor takes the comments below a line for its own, so they move to the head of the top section."""
    found: Any = root
    for name in place:
        if not isinstance(found, CommentedMap) or _key(found, name) not in found:
            return
        found = found[_key(found, name)]
    section = _section(root, place[:-1])
    comment = section.ca.items.pop(key := _key(section, place[-1]), [None] * 4)[2]
    del section[key]
    if comment and root and (lines := [line.strip("# ") for line in comment.value.splitlines() if line.strip()]):
        heading = place[0] if place[0] in root else next(iter(root))
        root.yaml_set_comment_before_after_key(heading, before="\n".join(lines))
