"""Changes values in a settings file, and keeps its comments, order and quotes."""

import io
from collections.abc import Iterator, Mapping
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedBase, CommentedMap, merge_attrib
from ruamel.yaml.error import CommentMark
from ruamel.yaml.tokens import CommentToken

from ror_assets.project.yaml_file import with_names_quoted

Place = tuple[str, ...]
"""A setting's keys, from the top of the file."""

REMOVE = object()
"""In place of a value: take the setting out."""
_NULL = "tag:yaml.org,2002:null"
_NEVER_WRAP = 100_000


def edited(text: str, changes: Mapping[Place, Any], comment: str = "") -> str:
    """`comment` is put at the end of each line that is set."""
    root = _editor().load(with_names_quoted(text))
    # With no value to hang them on, the editor would drop the comments.
    start, root = (text.rstrip("\n") + "\n" if text else "", CommentedMap()) if root is None else ("", root)
    for place, value in changes.items():
        if value is REMOVE:
            _remove(root, place)
        else:
            _set(root, place, value, comment)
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
    return next((key for key in section if str(key) == name), _as_written(name))


def _section(section: CommentedMap, names: Place, as_block: bool = False) -> CommentedMap:
    for name in names:
        if as_block:
            section.fa.set_block_style()
        inner = section.get(key := _key(section, name))
        # An alias elsewhere in the file may stand for the same section, and must not change with it.
        section[key] = inner.copy() if isinstance(inner, CommentedMap) else CommentedMap()
        section = section[key]
        section.yaml_set_anchor(None)
    if as_block:
        section.fa.set_block_style()
    return section


def _set(root: CommentedMap, place: Place, value: Any, comment: str) -> None:
    # A line that is marked must hold nothing else, so that it can be deleted.
    section = _section(root, place[:-1], as_block=bool(comment))
    key = _key(section, place[-1])
    lines = _take_comments(section, key) if isinstance(section.get(key), CommentedBase) else []
    section[key] = _as_written(value)
    if lines:
        below = "".join(f"{line}\n" for line in [comment and f"# {comment}", *lines])
        section.ca.items[key] = [None, None, CommentToken(below, CommentMark(0)), None]
    elif comment:
        section.yaml_add_eol_comment(comment, key, column=0)


def _remove(root: CommentedMap, place: Place) -> None:
    """Its comments move to the head of the top section."""
    found: Any = root
    for name in place:
        if not isinstance(found, CommentedMap) or _key(found, name) not in found:
            return
        found = found[_key(found, name)]
    section = _section(root, place[:-1])
    lines = _take_comments(section, key := _key(section, place[-1]))
    if any(key in parent for parent in section.merge):
        # `<<` cannot leave one key out, so the section states the others itself.
        inherited = dict(section)
        delattr(section, merge_attrib)
        section.update(inherited)
    del section[key]
    if lines and root:
        heading = place[0] if place[0] in root else next(iter(root))
        root.yaml_set_comment_before_after_key(heading, before="\n".join(line.strip("# ") for line in lines))


def _take_comments(section: CommentedMap, key: Any) -> list[str]:
    """The lines in and below a value, which the editor takes for the value's own and would drop with it."""
    tokens = {id(token): token for token in _tokens([section.ca.items.pop(key, None), section[key]])}
    ordered = sorted(tokens.values(), key=lambda token: getattr(token.start_mark, "line", 0))
    lines = (line for token in ordered for line in (" " * token.column + token.value).splitlines())
    return [line for line in lines if line.strip()]


def _tokens(node: Any) -> Iterator[CommentToken]:
    if isinstance(node, CommentToken):
        yield node
    if isinstance(node, CommentedBase):
        yield from _tokens([node.ca.comment, node.ca.items, node.ca.end])
    if isinstance(node, dict | list):
        for inner in node.values() if isinstance(node, dict) else node:
            yield from _tokens(inner)
