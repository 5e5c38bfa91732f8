"""Keeps each sentence's vector, since a text tower takes longer to load and run than a short clip takes to watch."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np

from ror_assets.files import digest, write_bytes
from ror_assets.perception.pictures import Vectors

SHIPPED = Path(__file__).with_name("sentences.npz")
"""Perception's own sentences under the default matcher. `python -m benchmarks.incidents.sentences` writes it."""


def sentence_key(model: str, sentence: str) -> str:
    """`model` names the weights."""
    return digest(model, sentence)[:32]


def sentence_vectors(
    sentences: Sequence[str], model: str, folder: Path, embed: Callable[[Sequence[str]], Vectors]
) -> Vectors:
    """A row for each sentence. `embed` is given only those that are neither shipped nor in the folder."""
    paths = {one: folder / f"{sentence_key(model, one)}.npy" for one in sentences}
    known = {one: vector for one, path in paths.items() if (vector := _kept(path)) is not None}
    if new := [one for one in paths if one not in known]:
        for one, vector in zip(new, embed(new).astype(np.float16), strict=True):
            np.save(content := BytesIO(), vector)
            write_bytes(paths[one], content.getvalue())
            known[one] = vector
    return np.array([known[one] for one in sentences], np.float32)


def _kept(path: Path) -> Vectors | None:
    if path.stem in _shipped():
        return _shipped()[path.stem]
    # A damaged file is made again.
    with suppress(FileNotFoundError, ValueError, EOFError):
        return np.load(path)
    return None


@cache
def _shipped() -> Mapping[str, Vectors]:
    with np.load(SHIPPED) as file:
        return dict(file)
