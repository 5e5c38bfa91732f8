"""Plays real clips as live RTSP cameras to `ror watch`. Needs Linux, and mediamtx on PATH.

python -m benchmarks.cameras.live [MINUTES [CAMERAS]]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np

import ror_assets as ror
from benchmarks.harness import main
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.log.watching import gaps, heard
from ror_assets.video.frames import stream_images
from ror_assets.video.probe import probe
from ror_assets.video.sampling import nearest
from ror_assets.video.timeline import timeline_of
from ror_assets_tests.incidents.live.servers import LOGIN, Publisher, Webhook, rtsp_server, wait_for

RATE, SIZE, KEYFRAME_SECONDS = 15, (640, 360), 1
CALM_BETWEEN_CRASHES = 3
SAME_SECONDS = 1.5
SECONDS_TO_SETTLE = 15


def playlist(data: Path, number: int, cameras: int) -> Iterator[Path]:
    calm = cycle(sorted((data / "crashes" / "calm").glob("fixed_*"))[number::cameras])
    for crash in cycle(sorted((data / "crashes" / "whole").iterdir())[number::cameras]):
        yield from islice(calm, CALM_BETWEEN_CRASHES)
        yield crash


def write_reel(path: Path, clips: Iterator[Path], seconds: float) -> None:
    def images() -> Iterator[np.ndarray]:
        for video in map(probe, clips):
            wanted = nearest(timeline_of(video).times, np.arange(0, video.duration, 1 / RATE))
            frames, repeats = np.unique(wanted, return_counts=True)
            for image, count in zip(stream_images(video, frames.tolist(), *SIZE), repeats, strict=True):
                yield from [image] * count

    path.parent.mkdir(parents=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            "libx264", RATE, {"preset": "superfast", "g": str(RATE * KEYFRAME_SECONDS), "bf": "0"}
        )
        stream.width, stream.height = SIZE
        for image in islice(images(), round(seconds * RATE)):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")))
        container.mux(stream.encode(None))


def usage(process: subprocess.Popen) -> tuple[float, float]:
    """CPU seconds so far, and MiB now."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    cpu = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return cpu, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def play(folder: Path, reels: dict[str, Path], seconds: float, webhook: Webhook) -> tuple[dict[str, float], np.ndarray]:
    """When each camera began, and the usage of `ror watch` each second."""
    log = IncidentLog(folder / "live")

    def is_ready() -> bool:
        with log.open() as transaction:
            return len(heard(transaction)) == len(reels)

    with rtsp_server(folder) as server, ExitStack() as stack, ThreadPoolExecutor(len(reels)) as pool:
        sources = [f"{name}=rtsp://{LOGIN}{server}/{name}" for name in reels]
        process = stack.enter_context(
            subprocess.Popen(["ror", "watch", *sources, "-p", log.root, "--webhook", webhook.url])
        )
        stack.callback(process.terminate)
        wait_for(lambda: log.exists() and is_ready(), 600)
        cameras = {name: Publisher(path, f"rtsp://{server}/{name}") for name, path in reels.items()}
        playing, samples = [pool.submit(camera.play_to, seconds) for camera in cameras.values()], []
        while not all(one.done() for one in playing):
            samples.append(usage(process))
            time.sleep(1)
        for camera, played in zip(cameras.values(), playing, strict=True):
            camera.close()
            played.result()
        time.sleep(SECONDS_TO_SETTLE)
        samples.append(usage(process))
    return {name: camera.began for name, camera in cameras.items()}, np.array(samples)


def events(project: Path, began: dict[str, float] | None = None) -> list[tuple[str, str, float, str]]:
    """Each one's camera, kind, second of its reel and id."""
    with IncidentLog(project).open() as transaction:
        entries = [(one, transaction.recording(one.video_digest).started_at) for one in transaction.entries()]
    return [
        (
            one.details.camera_id,
            one.details.kind,
            one.details.contact + (start.timestamp() - began[one.details.camera_id] if began and start else 0),
            one.event_id,
        )
        for one, start in entries
    ]


def run(data: Path) -> dict[str, float]:
    seconds, count = 60 * float(sys.argv[1] if sys.argv[1:] else 20), int(sys.argv[2] if sys.argv[2:] else 4)
    with tempfile.TemporaryDirectory() as scratch, closing(Webhook()) as webhook:
        folder = Path(scratch)
        reels = {f"camera{number}": folder / "reels" / f"camera{number}" / "reel.mp4" for number in range(count)}
        for number, path in enumerate(reels.values()):
            write_reel(path, playlist(data, number, count), seconds)
        began, samples = play(folder, reels, seconds, webhook)
        with IncidentLog(folder / "live").open() as transaction:
            shed = [gap for gap in gaps(transaction) if "keep up" in gap.reason]
        ror.report(folder / "reels", folder / "files", recipe="cpu")
        live, files = events(folder / "live", began), events(folder / "files")

    received = {alert["event_id"]: alert["received"] for alert in webhook.taken}
    delays = [received[name] - began[camera] - at for camera, kind, at, name in live if kind == "accident"]
    agreed = [one for one in files if any(one[:2] == two[:2] and abs(one[2] - two[2]) <= SAME_SECONDS for two in live)]
    print("ror report:", *sorted(one[:3] for one in files), "ror watch:", *sorted(one[:3] for one in live), sep="\n")
    quarters = np.array_split(samples[:, 1], 4)
    return {
        "events_of_report": len(files),
        "events_of_watch": len(live),
        "in_both": len(agreed),
        "gaps_from_shedding": len(shed),
        "median_seconds_to_webhook": float(np.median(delays or [np.nan])),
        "most_seconds_to_webhook": max(delays, default=np.nan),
        "mib_in_second_quarter": quarters[1].max(),
        "mib_in_last_quarter": quarters[3].max(),
        "cameras_per_core": count * seconds / (samples[-1, 0] - samples[0, 0]),
    }


if __name__ == "__main__":
    main(run)
