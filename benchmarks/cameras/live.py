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
from fractions import Fraction
from functools import cache
from itertools import chain, cycle, islice
from pathlib import Path
from typing import NamedTuple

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
CALM_BETWEEN_CRASHES = 12
SAME_SECONDS = 1.5
SECONDS_TO_SETTLE = 15


def playlist(data: Path, number: int, cameras: int) -> Iterator[Path]:
    calm = cycle(sorted((data / "crashes" / "calm").glob("fixed_*"))[number::cameras])
    before = 1 + number * CALM_BETWEEN_CRASHES // cameras
    for crash in cycle(sorted((data / "crashes" / "whole").iterdir())[number::cameras]):
        yield from islice(calm, before)
        yield crash
        before = CALM_BETWEEN_CRASHES


@cache
def encoded(clip: Path) -> list[tuple[bytes, bool]]:
    """Each frame's packet, as a camera would send it, and whether it is a keyframe."""
    video, encoder = probe(clip), av.CodecContext.create("libx264", "w")
    encoder.options = {"preset": "superfast", "g": str(RATE * KEYFRAME_SECONDS), "bf": "0"}
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = *SIZE, "yuv420p", Fraction(1, RATE)
    encoder.framerate = Fraction(RATE)
    wanted = nearest(timeline_of(video).times, np.arange(0, video.duration, 1 / RATE))
    frames, repeats = np.unique(wanted, return_counts=True)
    images = zip(stream_images(video, frames.tolist(), *SIZE), repeats, strict=True)
    shown = (av.VideoFrame.from_ndarray(np.ascontiguousarray(one), "rgb24") for one, n in images for _ in range(n))
    return [(bytes(packet), packet.is_keyframe) for frame in chain(shown, [None]) for packet in encoder.encode(frame)]


def write_reel(path: Path, clips: Iterator[Path], seconds: float) -> None:
    path.parent.mkdir(parents=True)
    with av.open(str(path), "w") as container:
        stream = container.add_mux_stream("h264", RATE, width=SIZE[0], height=SIZE[1])
        packets = islice(chain.from_iterable(map(encoded, clips)), round(seconds * RATE))
        for number, (content, is_keyframe) in enumerate(packets):
            packet = av.Packet(content)
            packet.pts, packet.dts, packet.duration, packet.time_base = number, number, 1, Fraction(1, RATE)
            packet.is_keyframe, packet.stream = is_keyframe, stream
            container.mux(packet)


def usage(process: subprocess.Popen) -> tuple[float, float]:
    """CPU seconds so far, and MiB now."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    cpu = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return cpu, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def play(folder: Path, reels: dict[str, Path], seconds: float, webhook: Webhook) -> tuple[dict[str, float], np.ndarray]:
    """When each camera began, and for each second the usage of `ror watch` and how far it was behind."""
    log = IncidentLog(folder / "live")

    def is_ready() -> bool:
        with log.open() as transaction:
            return len(heard(transaction)) == len(reels)

    def behind() -> float:
        with log.open() as transaction:
            watched = [one for one in heard(transaction).values() if one.watched_to and not one.problem]
        return max((one.reported_at - one.watched_to for one in watched), default=0)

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
            samples.append((*usage(process), behind()))
            time.sleep(1)
        for camera, played in zip(cameras.values(), playing, strict=True):
            camera.close()
            played.result()
        time.sleep(SECONDS_TO_SETTLE)
        samples.append((*usage(process), 0))
    return {name: camera.began for name, camera in cameras.items()}, np.array(samples)


class Found(NamedTuple):
    camera_id: str
    second: float
    """Of its reel."""
    kind: str
    situation: str
    confidence: float
    event_id: str

    def is_among(self, others: list["Found"]) -> bool:
        alike = (one for one in others if (one.camera_id, one.situation) == (self.camera_id, self.situation))
        return any(abs(one.second - self.second) <= SAME_SECONDS for one in alike)


def events(project: Path, began: dict[str, float] | None = None) -> list[Found]:
    found = []
    with IncidentLog(project).open() as transaction:
        for entry in transaction.entries():
            its, start = entry.details, transaction.recording(entry.video_digest).started_at
            second = round(its.contact + (start.timestamp() - began[its.camera_id] if began and start else 0), 2)
            found.append(Found(its.camera_id, second, its.kind, its.situation, entry.confidence, entry.event_id))
    return sorted(found)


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
    crashes = [one for one in live if one.kind == "accident"]
    delays = [received[one.event_id] - began[one.camera_id] - one.second for one in crashes]
    print("Only `ror report`:", *(one for one in files if not one.is_among(live)), sep="\n  ")
    print("Only `ror watch`:", *(one for one in live if not one.is_among(files)), sep="\n  ")
    print("Seconds from each contact to the webhook:", *np.round(sorted(delays), 1))
    cpu_seconds = samples[-1, 0] - samples[0, 0]
    quarters = np.array_split(samples[:, 1], 4)
    return {
        "events_of_report": len(files),
        "events_of_watch": len(live),
        "in_both": sum(one.is_among(live) for one in files),
        "alerts": len(webhook.taken),
        "most_seconds_behind": samples[:, 2].max(),
        "gaps_from_shedding": len(shed),
        "median_seconds_to_webhook": float(np.median(delays or [np.nan])),
        "most_seconds_to_webhook": max(delays, default=np.nan),
        "mib_in_second_quarter": quarters[1].max(),
        "mib_in_last_quarter": quarters[3].max(),
        "cpu_ms_per_camera_second": 1000 * cpu_seconds / (count * seconds),
        "cameras_per_core": count * seconds / cpu_seconds,
    }


if __name__ == "__main__":
    main(run)
