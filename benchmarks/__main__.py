"""`python -m benchmarks [NAME...]` runs the benchmarks. Its last line is a JSON object of ratios."""

import importlib
import sys
from pathlib import Path

from benchmarks.harness import main

ALL = ("answering", "training", "scoring", "frames", "audit", "significance")


def run(data: Path) -> dict[str, float]:
    if unknown := set(sys.argv[1:]) - set(ALL):
        sys.exit(f"There is no benchmark {', '.join(sorted(unknown))}. Choose from: {', '.join(ALL)}.")
    ratios = {}
    for name in sys.argv[1:] or ALL:
        print(f"\n== {name}", flush=True)
        ratios |= importlib.import_module(f"benchmarks.{name}").run(data)
    return ratios


if __name__ == "__main__":
    main(run)
