"""Files whose headers or timestamps mislead. Frame n of each shows the number n."""

from fractions import Fraction

import av

from ror_assets_tests.video_files import numbered_image, write_video

COUNT, RATE = 48, 10
B_FRAMES = {"x264-params": "keyint=12:min-keyint=12:scenecut=0:bframes=3:b-adapt=0"}
NO_B_FRAMES = {"x264-params": "keyint=12:min-keyint=12:scenecut=0:bframes=0"}
EVEN = [n / RATE for n in range(COUNT)]
UNEVEN = [n * 0.02 if n < 30 else 2 + (n - 30) * 0.3 for n in range(COUNT)]


def video(path, options=B_FRAMES, **settings):
    return write_video(path, COUNT, RATE, options=options, **settings)


def restamped(path, change, options=B_FRAMES, **settings):
    """Copy a video's packets, passing each with its number to `change`, which may return False to drop it."""
    source = video(path.with_name("source.mp4"), options)
    with av.open(source) as original, av.open(path, "w", **settings) as copy:
        stream = copy.add_stream_from_template(original.streams.video[0])
        for number, packet in enumerate(packet for packet in original.demux() if packet.size):
            if change(number, packet) is not False:
                packet.stream = stream
                copy.mux(packet)
    return path


def shift(frames):
    def change(_, packet):
        packet.pts, packet.dts = (stamp + frames * packet.duration for stamp in (packet.pts, packet.dts))

    return change


def stamps_in_coding_order(number, packet):
    packet.pts = packet.dts = number * packet.duration


def step_back(number, packet):
    packet.dts = number
    packet.pts = (100 + number - (40 if number >= 24 else 0)) * packet.duration


def one_stray_stamp(number, packet):
    packet.dts = number
    packet.pts = (100 + number - (60 if number == 20 else 0)) * packet.duration


def all_flagged_as_keyframes(_, packet):
    packet.is_keyframe = True


def joined(path, starts, sizes=((160, 96), (160, 96))):
    """Two transport streams end to end, as `cat` joins them."""
    half = COUNT // 2
    parts = [
        write_video(
            path.with_name(f"part{part}.ts"),
            [numbered_image(part * half + n, *size) for n in range(half)],
            RATE,
            times=[start + n / RATE for n in range(half)],
            options=B_FRAMES,
        )
        for part, (start, size) in enumerate(zip(starts, sizes, strict=True))
    ]
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def with_cover_art(path, frames=COUNT):
    with av.open(path, "w") as container:
        cover = container.add_stream("mjpeg", width=320, height=320, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic.value
        if frames:
            stream = container.add_stream("libx264", RATE, B_FRAMES, width=160, height=96)
        sound = container.add_stream("aac", 8000)
        container.mux(cover.encode(av.VideoFrame.from_ndarray(numbered_image(999, 320, 320), "rgb24")))
        container.mux(cover.encode(None))
        silence = av.AudioFrame("fltp", "stereo", 2048)
        silence.sample_rate = 8000
        for plane in silence.planes:
            plane.update(bytes(plane.buffer_size))
        container.mux(sound.encode(silence) + sound.encode(None))
        for number in range(frames):
            frame = av.VideoFrame.from_ndarray(numbered_image(number), "rgb24")
            frame.pts, frame.time_base = number, Fraction(1, RATE)
            container.mux(stream.encode(frame))
        if frames:
            container.mux(stream.encode(None))
    return path


def x264(params):
    return {"x264-params": f"keyint=12:min-keyint=12:scenecut=0:b-adapt=0:{params}"}


_X265 = {"x265-params": "keyint=12:log-level=none:pools=1", "preset": "ultrafast"}
_MPEG_B = {"bf": "2", "g": "12"}

FILES = {
    "plain.mp4": (video, EVEN),
    "no_b_frames.mp4": (lambda path: video(path, NO_B_FRAMES), EVEN),
    "open_gop.mp4": (lambda path: video(path, x264("bframes=3:open-gop=1")), EVEN),
    "open_gop.ts": (lambda path: video(path, x264("bframes=3:open-gop=1")), EVEN),
    "intra_refresh.mp4": (lambda path: video(path, x264("bframes=0:intra-refresh=1")), EVEN),
    "interlaced.ts": (lambda path: video(path, x264("tff=1")), EVEN),
    "fragmented.mp4": (lambda path: video(path, container_options={"movflags": "frag_keyframe+empty_moov"}), EVEN),
    "plain.mkv": (video, EVEN),
    "plain.flv": (video, EVEN),
    "claims_1000_fps.mkv": (lambda path: write_video(path, COUNT, 1000, times=EVEN, options=B_FRAMES), EVEN),
    "variable_rate.mp4": (lambda path: video(path, times=UNEVEN), UNEVEN),
    "variable_rate.webm": (lambda path: video(path, {"g": "12"}, codec="libvpx-vp9", times=UNEVEN), UNEVEN),
    "vp8.webm": (lambda path: video(path, {"g": "12"}, codec="libvpx"), EVEN),
    "hevc.mp4": (lambda path: video(path, _X265, codec="libx265"), EVEN),
    "mpeg4.mp4": (lambda path: video(path, {"g": "12"}, codec="mpeg4"), EVEN),
    "mpeg4_b_frames.mp4": (lambda path: video(path, _MPEG_B, codec="mpeg4"), EVEN),
    "mpeg4_b_frames.avi": (lambda path: video(path, _MPEG_B, codec="mpeg4"), EVEN),
    "h264_b_frames.avi": (video, EVEN),
    "mjpeg.avi": (lambda path: video(path, None, codec="mjpeg"), EVEN),
    "mpeg2.mpg": (lambda path: video(path, _MPEG_B, codec="mpeg2video"), EVEN),
    "no_timestamps.h264": (video, EVEN),
    "late_start.mp4": (lambda path: restamped(path, shift(70)), EVEN),
    "late_start.ts": (lambda path: restamped(path, shift(70)), EVEN),
    "stamps_in_coding_order.mp4": (lambda path: restamped(path, stamps_in_coding_order), EVEN),
    "steps_back.mkv": (lambda path: restamped(path, step_back, NO_B_FRAMES), EVEN),
    "stray_stamp.mkv": (lambda path: restamped(path, one_stray_stamp, NO_B_FRAMES), EVEN),
    "false_keyframes.mkv": (lambda path: restamped(path, all_flagged_as_keyframes), EVEN),
    "false_keyframes.mp4": (lambda path: restamped(path, all_flagged_as_keyframes), EVEN),
    "clock_reset.ts": (lambda path: joined(path, (1, 1)), EVEN),
    "clock_far_back.ts": (lambda path: joined(path, (500, 1)), EVEN),
    "clock_leaps.ts": (lambda path: joined(path, (1, 500)), EVEN),
    "size_changes.ts": (lambda path: joined(path, (1, 3.4), ((160, 96), (320, 192))), EVEN),
    "cover_art.mp4": (with_cover_art, EVEN),
}
"""For each name, the function that writes the file, and the true time of each frame."""
