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
_NEVER_WRAP = 100_000


def edited(text: str, changes: Mapping[Place, Any]) -> str:
    editor = YAML()
    editor.preserve_quotes, editor.width = True, _NEVER_WRAP
    editor.indent(mapping=2, sequence=4, offset=2)
    root = editor.load(text)
    # With no value to hang them on, the editor would drop the comments.
    comments, root = (text.rstrip("\n") + "\n" if text else "", CommentedMap()) if root is None else ("", root)
    for (*above, key), value in changes.items():
        section = _section(root, above, create=value is not REMOVE)
        if value is REMOVE:
            _remove(section, key)
        else:
            # PyYAML reads the file, so it decides what needs quotes: to the editor, `no` and `12:30` are plain text.
            section[key] = editor.load(yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=_NEVER_WRAP))
    written = io.StringIO()
    editor.dump(root, written)
    return comments + written.getvalue()


def _section(root: CommentedMap, keys: list[str], create: bool) -> CommentedMap:
    for key in keys:
        if not isinstance(section := root.get(key), CommentedMap):
            if not create:
                return CommentedMap()
            root[key] = CommentedMap()
        else:
            # An alias elsewhere in the file may stand for the same section, and must not change with it.
            root[key] = section.copy()
            root[key].yaml_set_anchor(None)
        root = root[key]
    return root


def _remove(section: CommentedMap, key: str) -> None:
    """The comments that follow a line belong to it, so they are handed to the next line or to the one before."""
    if key not in section:
        return
    keys, comment = list(section), section.ca.items.pop(key, [None] * 4)[2]
    del section[key]
    if comment and section:
        at = keys.index(key)
        lines = [line.strip().removeprefix("#").strip() for line in comment.value.splitlines() if line.strip()]
        neighbour = keys[at + 1] if at + 1 < len(keys) else keys[at - 1]
        section.yaml_set_comment_before_after_key(neighbour, before="\n".join(lines), indent=section.lc.col or 0)
