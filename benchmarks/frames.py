"""64 frames of a short and of a long video, against the faster of decord and OpenCV.

Every side starts from the file's path in a fresh process, and ends with the same RGB frames in memory. The product's
time includes hashing the file and listing its frames. Imports are left out on all sides.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np

from benchmarks.harness import main, measure

COUNT, WIDTH, HEIGHT, RATE = 64, 512, 288, 30
SHORT_SECONDS, LONG_SECONDS = 10, 600
REPEATS = 3

Outcome = tuple[float, np.ndarray]


def _timed(work: Callable[[], np.ndarray]) -> Outcome:
    started = time.perf_counter()
    images = work()
    seconds = time.perf_counter() - started
    assert images.shape == (COUNT, HEIGHT, WIDTH, 3)
    return seconds, images[:, ::8, ::8].copy()


def _evenly(frames: int) -> list[int]:
    return np.linspace(0, frames - 1, COUNT).round().astype(int).tolist()


def _product(path: Path) -> Outcome:
    from ror_assets.project.settings.frames import FrameSettings
    from ror_assets.video.frames import decode_clip
    from ror_assets.video.probe import probe
    from ror_assets.video.records import Clip

    return _timed(lambda: decode_clip(Clip(probe(path), FrameSettings(count=COUNT, size=WIDTH))).images)


def _decord(path: Path) -> Outcome:
    from decord import VideoReader

    def work() -> np.ndarray:
        reader = VideoReader(str(path), width=WIDTH, height=HEIGHT)
        return reader.get_batch(_evenly(len(reader))).asnumpy()

    return _timed(work)


def _opencv(path: Path, seek: bool) -> Outcome:
    import cv2

    def work() -> np.ndarray:
        capture, position = cv2.VideoCapture(str(path)), 0
        images = np.empty((COUNT, HEIGHT, WIDTH, 3), np.uint8)
        for image, index in zip(images, _evenly(int(capture.get(cv2.CAP_PROP_FRAME_COUNT))), strict=True):
            if seek:
                capture.set(cv2.CAP_PROP_POS_FRAMES, index)
            else:
                for _ in range(index - position):
                    capture.grab()
            cv2.cvtColor(cv2.resize(capture.read()[1], (WIDTH, HEIGHT)), cv2.COLOR_BGR2RGB, image)
            position = index + 1
        return images

    return _timed(work)


_SIDES = {
    "product": _product,
    "decord": _decord,
    "OpenCV, seeking": partial(_opencv, seek=True),
    "OpenCV, reading on": partial(_opencv, seek=False),
}


def _write_short(data: Path, path: Path) -> None:
    """Real dashcam frames, encoded with x264's defaults."""

    def frames_of(source: Path) -> list[av.VideoFrame]:
        with av.open(source) as container:
            return list(container.decode(video=0))

    frames = chain.from_iterable(map(frames_of, sorted((data / "street-qa" / "videos").rglob("*.mp4"))))
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, width=640, height=360)
        stream.thread_type = "FRAME"
        for frame in islice(frames, SHORT_SECONDS * RATE):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.to_ndarray(), "yuv420p")))
        container.mux(stream.encode(None))


def _write_long(short: Path, path: Path, seconds: int) -> None:
    with av.open(short) as source, av.open(path, "w") as container:
        original = source.streams.video[0]
        stream = container.add_stream_from_template(original)
        for start in range(0, seconds, SHORT_SECONDS):
            source.seek(0)
            for packet in source.demux(original):
                if packet.size:
                    packet.pts += int(start / original.time_base)
                    packet.dts += int(start / original.time_base)
                    packet.stream = stream
                    container.mux(packet)


def _compare(name: str, path: Path, repeats: int) -> tuple[float, float]:
    """The faster peer's time over the product's, and the product's peak memory."""
    # The sides take turns, so that a busy moment on the machine does not fall on one of them.
    rounds = [{side: measure(work, path) for side, work in _SIDES.items()} for _ in range(repeats)]
    best = {side: min((taken[side] for taken in rounds), key=lambda one: one.value[0]) for side in _SIDES}
    for side, taken in best.items():
        difference = np.abs(taken.value[1].astype(int) - best["product"].value[1]).mean()
        print(
            f"{name:<13} {side:<19} {taken.value[0]:7.3f} s {taken.peak_mib:6.0f} MiB  pixels off by {difference:.1f}"
        )
    product = best.pop("product")
    return min(taken.value[0] for taken in best.values()) / product.value[0], product.peak_mib


def run(data: Path, long_seconds: int = LONG_SECONDS, repeats: int = REPEATS) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        short, long = Path(folder, "short.mp4"), Path(folder, "long.mp4")
        _write_short(data, short)
        _write_long(short, long, long_seconds)
        short_ratio, short_peak = _compare("frames_short", short, repeats)
        long_ratio, long_peak = _compare("frames_long", long, repeats)
    return {"frames_short": short_ratio, "frames_long": long_ratio, "frames_memory_growth": long_peak / short_peak}


if __name__ == "__main__":
    main(run)
