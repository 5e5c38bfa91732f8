"""Reads a settings file, refusing what YAML would silently misread."""

from pathlib import Path
from typing import Any

import yaml

from ror_assets.errors import RorError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 20_000
_NEED_NO_QUOTES = ("tag:yaml.org,2002:str", "tag:yaml.org,2002:merge")


def read_settings(path: Path) -> dict[str, Any]:
    return parse_settings(path, read_text(path))


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise RorError(f"{path} is larger than {MAX_BYTES // 1024} KiB, the limit for a settings file.")
    try:
        # PyYAML's reader keeps a byte-order mark, and ends the text with a NUL.
        return yaml.reader.Reader(path.read_bytes()).prefix(MAX_BYTES).strip("\ufeff\0")
    except yaml.YAMLError:
        raise RorError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def parse_settings(path: Path, text: str) -> dict[str, Any]:
    try:
        _check_nodes(path, yaml.compose(text, yaml.SafeLoader))
        values = yaml.safe_load(with_names_quoted(text))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise RorError(
            f"{path}, line {line}: not valid YAML ({error.problem}). Indent with spaces, write `key: value`, "
            "and put a value that holds a colon or a backslash in single quotes."
        ) from None
    except RecursionError:
        raise RorError(f"{path} is nested more than {MAX_DEPTH} levels deep.") from None
    except ValueError as error:
        raise RorError(f"{path}: a value cannot be read ({error}). Put it in quotes if it is text.") from None
    if values is None:
        return {}
    if not isinstance(values, dict):
        raise RorError(f"{path} must hold `key: value` lines, with a space after each colon.")
    return values


def with_names_quoted(text: str) -> str:
    """A camera's name is text as it is written. YAML would read 010 as 8, and `no` as false."""
    root = yaml.compose(text, yaml.SafeLoader) if "cameras" in text else None
    sections = root.value if isinstance(root, yaml.MappingNode) else []
    cameras = (node for key, node in sections if key.value == "cameras" and isinstance(node, yaml.MappingNode))
    for name, _ in reversed([pair for node in cameras for pair in node.value]):
        start, end = name.start_mark.index, name.end_mark.index
        if name.tag not in _NEED_NO_QUOTES and text[start:end] == name.value:
            text = f"{text[:start]}'{name.value}'{text[end:]}"
    return text


def _check_nodes(path: Path, root: yaml.Node | None) -> None:
    """Walks aliases as the values they stand for, so that the limits hold for what would be loaded."""
    pending, seen = [(root, 0)], 0
    while pending:
        node, depth = pending.pop()
        seen += 1
        if depth > MAX_DEPTH or seen > MAX_VALUES:
            raise RorError(f"{path} is nested more than {MAX_DEPTH} levels deep or holds over {MAX_VALUES:,} values.")
        if isinstance(node, yaml.SequenceNode):
            pending += [(child, depth + 1) for child in node.value]
        elif isinstance(node, yaml.MappingNode):
            _check_keys(path, node)
            pending += [(child, depth + 1) for pair in node.value for child in pair]


def _check_keys(path: Path, mapping: yaml.MappingNode) -> None:
    lines: dict[str, int] = {}
    for key, _ in mapping.value:
        if not isinstance(key, yaml.ScalarNode):
            continue
        line = key.start_mark.line + 1
        if key.value in lines:
            raise RorError(
                f"{path}, line {line}: `{key.value}` is already set on line {lines[key.value]}. Merge the two."
            )
        lines[key.value] = line
