"""CPU time on one thread, beside that of another checkout, such as an earlier release.

Watching is timed with the networks loaded. The short clip is a whole `ror report`, from empty stores.
"""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.incidents import runs
from benchmarks.incidents.clips import Clip
from ror_assets.video.frames import wanted_images
from ror_assets.video.records import Video

_HERE = Path(__file__).parents[2]
_SECONDS, _SHORT = 90, 3
# It runs in the other checkout too, whose modules may lie elsewhere.
_WATCH = """
import sys, time
from pathlib import Path
try:
    from ror_assets.perception.clips import ClipWatcher
    from ror_assets.perception.networks.eyes import Eyes
except ImportError:
    from ror_assets.perception.eyes import Eyes
    from ror_assets.perception.watcher import Watcher as ClipWatcher
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores
from ror_assets.video.probe import probe

settings, stores = PerceptionSettings(), Stores(Path(sys.argv[1]))
watcher = ClipWatcher(settings, stores, Eyes(settings.matcher, settings.detector, stores))
for group in sys.argv[2:]:
    videos, started = [probe(Path(path)) for path in group.splitlines()], time.process_time()
    list(watcher.watch_all(videos))
    print("took", time.process_time() - started)
"""


def speed(clips: Sequence[Clip], other: Path, folder: Path) -> list[tuple[str, str, str, str, str]]:
    """Rows of the work, decoding alone, the other checkout, this one, and how many times less this one takes."""
    calm = [clip for clip in clips if clip.part in ("calm", "street-qa")]
    groups = {
        "A second of a calm fixed camera": _sample([clip for clip in calm if not clip.is_dashcam], _SECONDS),
        "A second of a dashcam": _sample([clip for clip in calm if clip.is_dashcam], _SECONDS / 3),
    }
    crashes = [clip.video for clip in clips if clip.part == "crashes" and not clip.is_dashcam]
    short = min(crashes, key=lambda video: abs(video.duration - _SHORT))
    # A crash and a drive load both networks, and every sentence.
    warm_up = [short, next(clip.video for clip in clips if clip.part == "crashes" and clip.is_dashcam)]
    trees = {"other": other.resolve(), "this": _HERE}
    times = [_watching(tree, folder / name, [warm_up, *groups.values()])[1:] for name, tree in trees.items()]
    rows = []
    for (work, videos), then, now in zip(groups.items(), *times, strict=True):
        each = (
            f"{1000 * one / sum(video.duration for video in videos):.0f} ms" for one in (_decoding(videos), then, now)
        )
        rows.append((work, *each, f"{then / now:.1f}"))
    then, now = (runs.report([short.path], folder / f"{name} report", tree).cpu_seconds for name, tree in trees.items())
    return [*rows, ("`ror report` on a crash of 3 s", "", f"{then:.1f} s", f"{now:.1f} s", f"{then / now:.1f}")]


def _sample(clips: Sequence[Clip], seconds: float) -> list[Video]:
    """One clip of each camera, spread over all of them."""
    videos = list({clip.scene: clip.video for clip in clips}.values())
    return videos[:: max(1, round(sum(video.duration for video in videos) / seconds))]


def _watching(tree: Path, stores: Path, groups: Sequence[Sequence[Video]]) -> list[float]:
    paths = ("\n".join(str(video.path) for video in group) for group in groups)
    environment = os.environ | {"PYTHONPATH": str(tree), "OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    said = subprocess.check_output([sys.executable, "-c", _WATCH, stores, *paths], cwd=tree, env=environment, text=True)
    return [float(line.split()[1]) for line in said.splitlines() if line.startswith("took")]


def _decoding(videos: Sequence[Video]) -> float:
    started = time.process_time()
    for video in videos:
        list(wanted_images(video, lambda time: False, video.width, video.height))
    return time.process_time() - started
