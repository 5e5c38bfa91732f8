"""A project's format: the version of what its folder stores."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ror_assets.errors import RorError
from ror_assets.files import write_text
from ror_assets.project.layout import FORMAT, FORMAT_FILE


def format_of(path: Path, values: Mapping[str, Any]) -> int:
    """The format of the ror.yaml at `path`, which holds these values. With no `format` line, that of the last run."""
    version = values["format"] if "format" in values else last_run_format(path.parent) or FORMAT
    if not str(version).isdecimal() or int(str(version)) < 1:
        raise RorError(f"{path}: `format` must be a whole number such as {FORMAT}, but it is {version!r:.40}.")
    if int(str(version)) > FORMAT:
        raise RorError(
            f"{path} is in format {version}, which is newer than this release reads ({FORMAT}). "
            "Upgrade reason-or-recite. Nothing was changed."
        )
    return int(str(version))


def last_run_format(root: Path) -> str | None:
    """None if nothing has run. Runs of format 1 left no note of theirs."""
    if (root / FORMAT_FILE).is_file():
        return (root / FORMAT_FILE).read_text().strip()
    return "1" if any((root / name).is_dir() for name in (".ror/stamps", "tables", "adapters")) else None


def note_format(root: Path) -> None:
    """Call this before a run writes anything."""
    if last_run_format(root) != str(FORMAT):
        write_text(root / FORMAT_FILE, f"{FORMAT}\n")
