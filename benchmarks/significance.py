"""The time that a comparison takes, overall and by task, with 10,000 resamples. ROR_BENCH_SIZE=smoke shrinks it."""

import os
import random
import time
from pathlib import Path

from benchmarks.harness import main, measure
from ror_assets.dataset.tasks import TASKS
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.significance import compare

_RESAMPLES = 10_000


def _seconds(items: int, per_video: int) -> float:
    chance, tasks = random.Random(0), list(TASKS)
    a, b = (
        [
            ItemScore(system, "holdout", str(n), str(n // per_video), tasks[n % len(tasks)], chance.random())
            for n in range(items)
        ]
        for system in "ab"
    )
    started = time.perf_counter()
    compare(a, b, _RESAMPLES, 0)
    return time.perf_counter() - started


def run(data: Path) -> dict[str, float]:
    items = 120 if os.environ.get("ROR_BENCH_SIZE") == "smoke" else 5000
    print(f"{_RESAMPLES:,} resamples of {items:,} items\n{'items a video':>13}{'seconds':>9}{'peak MiB':>10}")
    found = {}
    for name, per_video in {"significance_seconds": 12, "significance_seconds_one_item_a_video": 1}.items():
        taken = measure(_seconds, items, per_video)
        print(f"{per_video:>13}{taken.value:>9.2f}{taken.peak_mib:>10.0f}")
        found[name] = taken.value
    return found


if __name__ == "__main__":
    main(run)
