"""Paths as callers give them."""

import os
from collections.abc import Iterable
from pathlib import Path

from ror_assets.files import expanded

PathLike = str | os.PathLike[str]


def as_path(given: PathLike) -> Path:
    return expanded(given)


def as_paths(given: PathLike | Iterable[PathLike]) -> list[Path]:
    """One path or many."""
    return [as_path(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]
