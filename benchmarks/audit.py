"""Time and memory of reading, auditing, repairing and splitting TAR's annotations, at 1 and 10 times their size."""

import json
import tempfile
import time
from pathlib import Path

from benchmarks.harness import main, measure
from ror_assets.dataset.audit import audit
from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.intake import read_annotations
from ror_assets.dataset.splits import assign_splits
from ror_assets.project.settings.data import SplitSettings

GROWTH = 10


def _write_copies(source: Path, folder: Path, copies: int, items_per_file: int | None) -> Path:
    """The same files, each with its items repeated under new video names that share no source."""
    folder.mkdir()
    for file in sorted(source.glob("*.json")):
        document = json.loads(file.read_text(encoding="utf-8"))
        document["items"] = [
            item | {"video_id": f"{item['video_id']}/{copy}.mp4"}
            for copy in range(copies)
            for item in document["items"][:items_per_file]
        ]
        (folder / file.name).write_text(json.dumps(document), encoding="utf-8")
    return folder


def _prepare(folder: Path) -> tuple[int, float]:
    started = time.process_time()
    raw = read_annotations(folder)
    findings, items = audit(raw, {}), canonicalise(raw, {})
    splits = assign_splits({item.video_id for item in items}, (), {}, (), SplitSettings(), seed=0)
    assert findings
    assert splits
    return len(items), time.process_time() - started


def _idle() -> None:
    """What the interpreter and the imports take, which does not grow with the input."""


def run(data: Path, items_per_file: int | None = None) -> dict[str, float]:
    idle = measure(_idle).peak_mib
    costs = []
    print(f"{'items':>8} {'CPU s':>8} {'MiB above idle':>15}")
    with tempfile.TemporaryDirectory() as scratch:
        for copies in (1, GROWTH):
            result = measure(
                _prepare, _write_copies(data / "tar/train", Path(scratch, str(copies)), copies, items_per_file)
            )
            items, seconds = result.value
            costs.append((seconds, result.peak_mib - idle))
            print(f"{items:>8,} {seconds:>8.1f} {result.peak_mib - idle:>15.0f}")
    (small_seconds, small_mib), (large_seconds, large_mib) = costs
    return {
        "audit_time_growth_at_10x": large_seconds / small_seconds,
        "audit_memory_growth_at_10x": large_mib / small_mib,
    }


if __name__ == "__main__":
    main(run)
