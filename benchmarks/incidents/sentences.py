"""Writes the vectors of perception's sentences that ship with the package. Run it after adding or changing one."""

import importlib
import pkgutil
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import astuple, is_dataclass
from pathlib import Path

import numpy as np

from ror_assets import perception
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.networks.sentences import SHIPPED, sentence_key
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores

_CAPTION = re.compile(r"[a-z][^{}]* [^{}]*\.")
"""Sentences for the matcher start in lower case, unlike those for people."""


def perceptions_sentences() -> tuple[str, ...]:
    modules = pkgutil.walk_packages(perception.__path__, f"{perception.__name__}.")
    constants = [
        value for one in modules for name, value in vars(importlib.import_module(one.name)).items() if name.isupper()
    ]
    return tuple(sorted(set(_captions(constants))))


def _captions(value: object) -> Iterator[str]:
    if isinstance(value, str) and _CAPTION.fullmatch(value):
        yield value
    elif isinstance(value, Mapping):
        yield from _captions(list(value.items()))
    elif is_dataclass(value) and not isinstance(value, type):
        yield from _captions(astuple(value))
    elif isinstance(value, tuple | list):
        yield from (caption for part in value for caption in _captions(part))


def main() -> None:
    settings, sentences = PerceptionSettings(), perceptions_sentences()
    with tempfile.TemporaryDirectory() as folder:
        eyes = Eyes(settings.matcher, settings.detector, Stores(Path(folder)))
        keys = [sentence_key(eyes.weights("matcher"), one) for one in sentences]
        np.savez(SHIPPED, **dict(zip(keys, eyes.sentences(sentences).astype(np.float16), strict=True)))
    print(f"Wrote {len(sentences)} sentences to {SHIPPED}.")


if __name__ == "__main__":
    main()
