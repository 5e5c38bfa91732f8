"""Whole runs of `ror report`, from empty stores: a short clip, or an hour of video."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

import av
import numpy as np
import psutil

from benchmarks.incidents.clips import Clip
from benchmarks.incidents.table import accidents, shown
from ror_assets.incidents.events.labels import Crash, Labelled
from ror_assets.incidents.events.records import Event
from ror_assets.incidents.events.scores import score_events
from ror_assets.tables import read_records
from ror_assets.video.frames import stream_images

_WIDTH, _HEIGHT, _RATE = 480, 360, 15
_SPLICED = 10


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    memory_gib: list[float]
    """Once a second."""


def report(videos: Sequence[Path], out: Path, tree: Path = Path(__file__).parents[2]) -> Run:
    out.mkdir(parents=True)
    (out / "ror.yaml").write_text("recipe: cpu\n")
    started, before, memory = time.perf_counter(), psutil.Process().cpu_times(), []
    command = [sys.executable, "-m", "ror_assets", "report", *map(str, videos), "--out", str(out)]
    with psutil.Popen(
        command, stdout=subprocess.DEVNULL, cwd=tree, env=os.environ | {"PYTHONPATH": str(tree)}
    ) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                memory.append(sum(one.memory_info().rss for one in family) / 1024**3)
            time.sleep(1)
    if process.returncode:
        sys.exit("ror report failed.")
    after = psutil.Process().cpu_times()
    return Run(
        time.perf_counter() - started,
        after.children_user + after.children_system - before.children_user - before.children_system,
        memory,
    )


def long_recording(clips: Sequence[Clip], minutes: float, folder: Path) -> dict[str, str]:
    path, out = folder / "recording.mp4", folder / "recording"
    label = _splice(clips, minutes * 60, path)
    run = report([path], out)
    events = read_records(out / "tables" / "incident_events.parquet", Event)
    result = score_events([label], {label.video: accidents(events)})
    stored = sum(file.stat().st_size for file in (out / "stores").rglob("*") if file.is_file())
    quarters = ", ".join(f"{max(part):.1f}" for part in np.array_split(run.memory_gib, 4))
    return {
        "crashes found": shown(result.found),
        "with the contact within 1 s": shown(result.found_within_1_s),
        "other accidents": str(result.extra_accidents),
        "hazards": str(sum(event.kind == "hazard" for event in events)),
        "time": f"{run.seconds / 60:.1f} min ({run.cpu_seconds / 60:.1f} CPU min)",
        "peak memory in each quarter": f"{quarters} GiB",
        "stores; the video": f"{stored / 1024**2:.0f} MiB; {path.stat().st_size / 1024**2:.0f} MiB",
    }


def _splice(clips: Sequence[Clip], seconds: float, path: Path) -> Labelled:
    """The calm fixed cameras in a loop, with a crash from each of ten other cameras at even distances."""
    fixed = [clip for clip in clips if not clip.is_dashcam]
    calm = cycle(clip for clip in fixed if clip.part == "calm" and clip.video.width > clip.video.height)
    waiting = list({clip.scene: clip for clip in fixed if clip.part == "crashes"}.values())[:_SPLICED]
    crashes: list[Crash] = []
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", _RATE, {"preset": "ultrafast", "crf": "23", "g": "60"})
        stream.width, stream.height, frames = _WIDTH, _HEIGHT, 0
        while (now := frames / _RATE) < seconds:
            clip = waiting.pop() if waiting and now >= (len(crashes) + 0.5) * seconds / _SPLICED else next(calm)
            crashes += [replace(crash, contact=now + crash.contact) for crash in clip.label.crashes]
            for image in _images(clip):
                file.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
                frames += 1
        file.mux(stream.encode())
    return Labelled(path.stem, seconds, tuple(crashes))


def _images(clip: Clip) -> Iterator[np.ndarray]:
    return stream_images(clip.video, range(clip.video.frame_count), _WIDTH, _HEIGHT)
