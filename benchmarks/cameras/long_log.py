"""What adding one clip costs for each clip that the project has already. One in ten of those holds a crash.

python -m benchmarks.cameras.long_log [CLIPS]
"""

import sys
import tempfile
import time
from itertools import count, cycle
from pathlib import Path

import ror_assets as ror
from benchmarks.harness import main
from ror_assets.video.encode import write_excerpt
from ror_assets.video.probe import probe

FEW, CALM_FRAMES, CRASH_EVERY, TRIES = 5, 15, 10, 3


def run(data: Path) -> dict[str, float]:
    many, numbers = int(sys.argv[1]) if sys.argv[1:] else 500, count()
    calm = probe(min((data / "crashes" / "calm").glob("fixed_*")))
    crashes = cycle(map(probe, sorted((data / "crashes" / "whole").iterdir())))
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch) / "north", Path(scratch) / "project"

        def add(clips: int, with_crashes: bool) -> float:
            for number in (next(numbers) for _ in range(clips)):
                video = next(crashes) if with_crashes and number % CRASH_EVERY == 0 else calm
                frames = range(CALM_FRAMES if video is calm else video.frame_count)
                write_excerpt(video, frames, path := folder / f"clip_{2 * number}.mp4")
                # Bytes after its end, so that no two are the same file.
                path.write_bytes(path.read_bytes() + (16).to_bytes(4) + b"free" + number.to_bytes(8))
            began = time.process_time()
            ror.report(folder, out, recipe="cpu")
            return time.process_time() - began

        add(FEW, with_crashes=True)
        short = min(add(1, with_crashes=False) for _ in range(TRIES))
        add(many - TRIES, with_crashes=True)
        long = min(add(1, with_crashes=False) for _ in range(TRIES))
    return {"cpu_seconds_short": short, "cpu_seconds_long": long, "ms_per_earlier_clip": 1000 * (long - short) / many}


if __name__ == "__main__":
    main(run)
