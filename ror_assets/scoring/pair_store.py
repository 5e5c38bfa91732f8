"""Finished BERTScore pairs on disk: about a million, in 50 MiB, after which the oldest make way."""

import json
from pathlib import Path

from filelock import FileLock

from ror_assets.files import write_text

_PAIRS_PER_SHARD = 4096


class PairStore:
    """Values by hexadecimal key. Processes may share the folder; with no folder, values last as long as the object."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._shards: dict[str, dict[str, float]] = {}

    def get(self, key: str) -> float | None:
        shard, name = _split(key)
        if shard not in self._shards:
            self._shards[shard] = self._read(shard)
        return self._shards[shard].get(name)

    def put(self, key: str, value: float) -> None:
        shard, name = _split(key)
        self._shards.setdefault(shard, {})[name] = value
        if self._folder is None:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / ".lock"):
            stored = self._read(shard) | {name: value}
            write_text(self._folder / f"{shard}.json", json.dumps(dict(list(stored.items())[-_PAIRS_PER_SHARD:])))
        self._shards[shard] |= stored

    def _read(self, shard: str) -> dict[str, float]:
        if self._folder is None:
            return {}
        try:
            return json.loads((self._folder / f"{shard}.json").read_bytes())
        except (FileNotFoundError, ValueError):
            # What a damaged file held is computed again.
            return {}


def _split(key: str) -> tuple[str, str]:
    return key[:2], key[2:26]
