import random

import av
import numpy as np
import pytest

from ror_assets.errors import RorError
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.video import encode, reader
from ror_assets.video.frames import decode_clip
from ror_assets.video.geometry import Display
from ror_assets.video.probe import probe
from ror_assets.video.records import Clip
from ror_assets.video.timeline import decoded_timeline, frame_times, timeline_of
from ror_assets_tests.video import awkward_files as awkward
from ror_assets_tests.video.awkward_files import COUNT, FILES
from ror_assets_tests.video_files import number_of, numbered_image, write_video

ALL = FrameSettings(count=1024)


def numbers(clip):
    return [number_of(image) for image in decode_clip(clip).images]


def plainly_decoded(video):
    display = Display(timeline_of(video).geometry, video.width, video.height)
    with av.open(video.path) as container:
        stream = max(container.streams.video, key=lambda stream: stream.codec_context.name != "mjpeg")
        return np.stack([display.image(frame) for frame in container.decode(stream)])


@pytest.fixture(scope="module", params=FILES)
def misleading(request, tmp_path_factory):
    write, times = FILES[request.param]
    return probe(write(tmp_path_factory.mktemp("video") / request.param)), times


@pytest.fixture
def decoded(monkeypatch):
    """Counts the packets that readers decode, and the frames that come out."""
    counts = {"packets": 0, "frames": 0}

    def counting(stream, packet, decode=reader.decode):
        frames = decode(stream, packet)
        counts["packets"] += 1
        counts["frames"] += len(frames)
        return frames

    monkeypatch.setattr(reader, "decode", counting)
    monkeypatch.setattr("ror_assets.video.container.decode", counting)
    return counts


def test_every_frame_is_found_at_its_true_time(misleading):
    video, times = misleading
    assert (video.frame_count, video.width, video.height) == (COUNT, 160, 96)
    assert frame_times(video) == pytest.approx(times, abs=1e-3)
    assert video.duration == pytest.approx(times[-1] + np.median(np.diff(times)), abs=1e-3)
    assert frame_times(video) == decoded_timeline(video.path).times.tolist()
    assert numbers(Clip(video, ALL)) == list(range(COUNT))


def test_seeking_and_skipping_give_the_pixels_of_plain_decoding(misleading):
    video, _ = misleading
    plain, chance = plainly_decoded(video), random.Random(0)
    choices = [(47,), (11, 12, 13), (35, 2, 35), *(tuple(chance.sample(range(COUNT), n)) for n in (1, 1, 2, 3, 9))]
    for indices in [*choices, *((index,) for index in range(0, COUNT, 5))]:
        assert np.array_equal(decode_clip(Clip(video, ALL, indices)).images, plain[list(indices)]), indices


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_a_late_frame_costs_one_group_of_pictures(tmp_path, decoded, suffix):
    video = probe(write_video(tmp_path / f"a{suffix}", 300, options=awkward.B_FRAMES))
    decoded.update(packets=0, frames=0)
    assert numbers(Clip(video, ALL, (143, 287))) == [143, 287]
    assert decoded["packets"] < 60
    assert decoded["frames"] < 24, "frames that nothing refers to are skipped"


@pytest.mark.parametrize("suffix", [".mp4", ".avi"])
def test_walking_through_a_video_one_frame_a_clip_decodes_it_once(tmp_path, decoded, suffix):
    video = probe(write_video(tmp_path / f"a{suffix}", 120, options={"x264-params": "keyint=999:scenecut=0:b-adapt=0"}))
    decoded.update(packets=0)
    assert [numbers(Clip(video, ALL, (index,)))[0] for index in range(0, 120, 3)] == list(range(0, 120, 3))
    assert decoded["packets"] <= 121


def test_an_edit_list_hides_the_frames_before_it(tmp_path):
    video = probe(awkward.restamped(tmp_path / "trimmed.mp4", awkward.shift(-5)))
    assert numbers(Clip(video, ALL)) == list(range(5, COUNT))
    assert numbers(Clip(video, ALL, (0, 30))) == [5, 35]
    assert frame_times(video)[:2] == [0, 0.1]


@pytest.mark.parametrize("suffix", [".ts", ".mkv"])
def test_a_recording_that_starts_between_keyframes_starts_at_its_first_whole_frame(tmp_path, suffix):
    video = probe(awkward.restamped(tmp_path / f"a{suffix}", lambda number, _: number >= 5, awkward.NO_B_FRAMES))
    assert numbers(Clip(video, ALL)) == list(range(12, COUNT))


@pytest.mark.parametrize("name", ["plain.mkv", "late_start.ts", "fragmented.mp4", "mjpeg.avi"])
@pytest.mark.parametrize("filler", [b"", b"\0"])
def test_an_unfinished_download_gives_the_frames_that_it_has(tmp_path, name, filler):
    path = FILES[name][0](tmp_path / name)
    content = path.read_bytes()
    kept = len(content) * 2 // 3
    path.write_bytes(content[:kept] + filler * (len(content) - kept))
    video = probe(path)
    assert 12 < video.frame_count < COUNT
    assert video.frame_count == len(decoded_timeline(path).times)
    assert numbers(Clip(video, ALL))[:12] == list(range(12))


def test_a_frame_that_does_not_decode_gets_a_stand_in_and_a_notice(tmp_path, capsys):
    def spoil(number, packet):
        if number == 20:
            packet.update(bytes(packet)[:4] + b"\x1f" + bytes(packet)[5:])

    video = probe(awkward.restamped(tmp_path / "a.mp4", spoil, awkward.x264("bframes=0:keyint=1")))
    assert numbers(Clip(video, ALL, (19, 20, 21, 40))) == [19, 21, 21, 40]
    assert "frame 21 stands in for frame 20" in capsys.readouterr().err


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_all_eight_orientations_come_out_upright(tmp_path, turns, mirrored):
    upright = numbered_image(0b1101000101)
    stored = np.rot90(np.fliplr(upright) if mirrored else upright, -turns)
    path = write_video(
        tmp_path / "a.mov", [stored] * 2, prepare=lambda stream: stream.set_display_rotation(90 * turns, mirrored)
    )
    video = probe(path)
    assert (video.width, video.height) == (160, 96)
    assert np.abs(decode_clip(Clip(video, ALL)).images[0].astype(int) - upright).mean() < 8
    assert decode_clip(Clip(video, FrameSettings(size=80))).images.shape == (2, 48, 80, 3)


@pytest.mark.parametrize(("degrees", "size"), [(0, (240, 96)), (90, (96, 240))])
def test_pixels_that_are_not_square_are_stretched(tmp_path, degrees, size):
    path = write_video(
        tmp_path / "a.mp4",
        2,
        options={"x264-params": "sar=3/2"},
        prepare=lambda stream: stream.set_display_rotation(degrees),
    )
    video = probe(path)
    assert (video.width, video.height) == size
    assert decode_clip(Clip(video, ALL)).images.shape[1:3] == size[::-1]


def test_frames_shrink_to_the_longer_side_and_never_grow(tmp_path):
    video = probe(write_video(tmp_path / "a.mp4"))
    assert decode_clip(Clip(video, FrameSettings(count=2, size=40))).images.shape == (2, 24, 40, 3)
    assert decode_clip(Clip(video, FrameSettings(count=2, size=4096))).images.shape == (2, 96, 160, 3)


@pytest.mark.parametrize("size", [33, 50, 101, 128, 160])
@pytest.mark.parametrize("kind", ["bt601.mp4", "bt709.mp4", "full_range.avi"])
def test_colours_are_true_up_to_the_edges_at_any_size(tmp_path, kind, size):
    images, path = [np.full((96, 160, 3), (230, 40, 20), np.uint8)], tmp_path / kind
    if kind == "bt709.mp4":
        encode.write_video(path, images, [0, 1])
    else:
        write_video(path, images, codec="mjpeg" if kind == "full_range.avi" else "libx264")
    assert np.abs(decode_clip(Clip(probe(path), FrameSettings(size=size))).images - np.array((230, 40, 20))).max() <= 5


def test_frames_are_spaced_evenly_in_time_not_in_number(tmp_path):
    times = [n * 0.01 for n in range(40)] + [1, 2, 3, 4]
    clip = Clip(probe(write_video(tmp_path / "a.mkv", len(times), times=times)), FrameSettings(count=5))
    assert decode_clip(clip).times == (0, 1, 2, 3, 4)
    assert numbers(clip) == [0, 40, 41, 42, 43]


def test_the_video_beneath_is_matched_by_time(tmp_path):
    video = probe(write_video(tmp_path / "a.mp4", 20, rate=10))
    heatmap = probe(write_video(tmp_path / "b.mp4", 8, rate=5, size=(80, 48)))
    images = decode_clip(Clip(video, FrameSettings(size=192), (0, 6, 19), heatmap)).images
    assert images.shape == (3, 192, 160, 3)
    assert [(number_of(image[:96]), number_of(image[96:])) for image in images] == [(0, 0), (6, 3), (19, 7)]


def test_a_frame_past_the_end_is_refused(tmp_path):
    with pytest.raises(RorError, match="has frames 0 to 19"):
        decode_clip(Clip(probe(write_video(tmp_path / "a.mp4")), ALL, (20,)))


def test_a_file_replaced_after_it_was_measured_is_noticed(tmp_path):
    video = probe(write_video(tmp_path / "a.mp4"))
    write_video(video.path, 9)
    with pytest.raises(RorError, match="has changed"):
        decode_clip(Clip(video, ALL))
