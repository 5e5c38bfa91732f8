"""What adding one clip costs for each clip that the project has already. One in ten of those holds a crash.

python -m benchmarks.cameras.long_log [CLIPS]
"""

import sys
import tempfile
import time
from datetime import datetime, timedelta
from itertools import count, cycle
from pathlib import Path

import ror_assets as ror
from benchmarks.harness import main
from ror_assets.video.encode import write_excerpt
from ror_assets.video.probe import probe

FEW, CALM_FRAMES, CRASH_EVERY, TRIES = 5, 30, 10, 3
START = datetime(2026, 3, 14)


def run(data: Path) -> dict[str, float]:
    many, numbers = int(sys.argv[1]) if sys.argv[1:] else 200, count(1)
    crashes = cycle(sorted((data / "crashes" / "whole").iterdir()))
    with tempfile.TemporaryDirectory() as scratch:
        calm = Path(scratch) / "calm.mp4"
        write_excerpt(probe(min((data / "crashes" / "calm").glob("fixed_*"))), range(CALM_FRAMES), calm)

        def add(name: str, clips: int, with_crashes: bool) -> float:
            (folder := Path(scratch) / name).mkdir(exist_ok=True)
            for number in (next(numbers) for _ in range(clips)):
                source = next(crashes) if with_crashes and number % CRASH_EVERY == 0 else calm
                # Bytes after its end, so that no two are the same file.
                content = source.read_bytes() + (16).to_bytes(4) + b"free" + number.to_bytes(8)
                (folder / f"{START + timedelta(minutes=number):%Y%m%d_%H%M%S}.mp4").write_bytes(content)
            began = time.process_time()
            ror.report(folder, folder.with_suffix(".project"), recipe="cpu")
            return time.process_time() - began

        add("short", FEW, with_crashes=True)
        add("long", FEW + many, with_crashes=True)
        # In turns, as a machine's other work changes what a CPU second does.
        tries = [[add(name, 1, with_crashes=False) for name in ("short", "long")] for _ in range(TRIES)]
    short, long = map(min, zip(*tries, strict=True))
    return {"cpu_seconds_short": short, "cpu_seconds_long": long, "ms_per_earlier_clip": 1000 * (long - short) / many}


if __name__ == "__main__":
    main(run)
