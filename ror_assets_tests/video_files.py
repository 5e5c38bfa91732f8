"""Small videos for tests. Each frame shows its own number, which survives compression and scaling."""

from fractions import Fraction

import av
import numpy as np

from ror_assets.project.settings.frames import FrameSettings
from ror_assets.video.probe import probe
from ror_assets.video.records import Clip

_BITS = 10


def numbered_image(number, width=160, height=96, seed=0):
    """The top half spells the number in black and white bars. The rest is a moving pattern that the seed colours."""
    y, x = np.mgrid[:height, :width]
    tint = np.random.default_rng(seed).integers(0, 128, 3)
    image = (((x + y + 2 * number) % 64)[..., None] * 2 + tint).astype(np.uint8)
    image[: height // 2] = ((number >> (np.arange(width) * _BITS // width)) & 1)[:, None] * 255
    return image


def number_of(image):
    """The number that an upright frame shows."""
    height, width = image.shape[:2]
    return sum(int(image[height // 4, (2 * bit + 1) * width // (2 * _BITS), 1] > 127) << bit for bit in range(_BITS))


def write_video(
    path, frames=20, rate=10, size=(160, 96), seed=0, *, codec="libx264", times=None, options=None, **extra
):
    """Write a video and return its path. Another seed gives other content, and so another digest.

    `frames` is a count or a list of RGB images, and `times` their seconds if not evenly spaced. `extra` takes
    `format`, `container_options`, and `prepare`, a function that is given the stream before the first frame.
    """
    images = [numbered_image(n, *size, seed) for n in range(frames)] if isinstance(frames, int) else frames
    prepare = extra.pop("prepare", None)
    if codec == "libx264":
        # Without SIMD, so that the bytes do not depend on the CPU.
        options = dict(options or {})
        options["x264-params"] = ":".join(filter(None, ("asm=0", options.get("x264-params"))))
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path.absolute()}", "w", **extra) as container:
        stream = container.add_stream(codec, rate, options)
        stream.height, stream.width = images[0].shape[:2]
        stream.pix_fmt, stream.thread_count = "yuvj420p" if codec == "mjpeg" else "yuv420p", 1
        tick = stream.codec_context.time_base = 1 / Fraction(rate) if times is None else Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for number, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame.pts, frame.time_base = number if times is None else round(times[number] / tick), tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def write_clip(path, count=2, size=128, seed=0, **settings):
    """Write a two-second video, and return the clip of `count` of its frames."""
    return Clip(probe(write_video(path, seed=seed, **settings)), FrameSettings(count=count, size=size))
