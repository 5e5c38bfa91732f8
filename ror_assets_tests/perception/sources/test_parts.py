from dataclasses import astuple

import av
import cv2
import numpy as np
import pytest

from ror_assets.perception.records import Box, Course, Occurrence, Spot, Waypoint
from ror_assets.perception.sources.files import frames_of, parts_of, streams_of
from ror_assets.perception.sources.parts import find_parts, occurrence_within
from ror_assets.video.probe import probe
from ror_assets_tests.perception.films import texture


def picture(seed, width=320, height=240):
    return np.dstack([texture(seed, width, height, 60, 190).astype(np.uint8)] * 3)


def padded(image, top=0, bottom=0, left=0, right=0, colour=0):
    return np.pad(image, ((top, bottom), (left, right), (0, 0)), constant_values=colour)


def grid(*rows):
    return np.vstack([np.hstack(row) for row in rows])


def parts(image):
    """After compression, which smears every edge."""
    _, data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 80])
    return np.array([astuple(box) for box in find_parts([cv2.imdecode(data, cv2.IMREAD_COLOR)])])


def captioned(image):
    return cv2.putText(image, "Crash!", (90, 60), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2)


def on_blur(image):
    behind = cv2.GaussianBlur(picture(9, 640), (0, 0), 15)
    behind[:, 160:480] = image
    return behind


def with_pole(image):
    image[:, 158:162] = 0
    return image


def with_stop_line():
    image = cv2.GaussianBlur(picture(0, 320, 480), (0, 0), 4)
    image[238:241] += 7
    image += np.random.default_rng(0).integers(0, 20, (320, 1), np.uint8)
    return image


def with_sky(image):
    image[:120] = 230
    return image


A, B, C, D = map(picture, range(4))
QUAD = [(0, 0, 0.5, 0.5), (0.5, 0, 1, 0.5), (0, 0.5, 0.5, 1), (0.5, 0.5, 1, 1)]
THIRD = 1 / 3
LAYOUTS = {
    "plain": (A, [(0, 0, 1, 1)]),
    "a pole in the middle": (with_pole(A.copy()), [(0, 0, 1, 1)]),
    "a level horizon": (with_sky(A.copy()), [(0, 0, 1, 1)]),
    "a stop line across a portrait": (with_stop_line(), [(0, 0, 1, 1)]),
    "all black": (A * 0, [(0, 0, 1, 1)]),
    "tiny": (A[:8, :8], [(0, 0, 1, 1)]),
    "bars with a caption": (captioned(padded(A, 180, 180)), [(0, 0.3, 1, 0.7)]),
    "white bars": (padded(A, left=40, right=40, colour=255), [(0.1, 0, 0.9, 1)]),
    "blurred bars": (on_blur(A), [(0.25, 0, 0.75, 1)]),
    "one black bar": (padded(A, bottom=240), [(0, 0, 1, 0.5)]),
    "bars at night": (padded(A // 16, 120, 120), [(0, 0.25, 1, 0.75)]),
    "quad": (grid([A, B], [C, D]), QUAD),
    "ruled quad": (grid(*([padded(one, 2, 2, 2, 2, 255) for one in row] for row in ([A, B], [C, D]))), QUAD),
    "quad with two cameras off": (grid([A, B], [A * 0, A * 0]), QUAD),
    "quad between bars": (
        padded(grid([A, B], [C, D]), left=80, right=80),
        [(0.1, 0, 0.5, 0.5), (0.5, 0, 0.9, 0.5), (0.1, 0.5, 0.5, 1), (0.5, 0.5, 0.9, 1)],
    ),
    "front above rear": (grid([A], [B]), [(0, 0, 1, 0.5), (0, 0.5, 1, 1)]),
    "one large and five small": (
        grid([picture(5, 640, 480), grid([A], [B])], [C, D, A]),
        [(0, 0, 2 / 3, 2 / 3), (2 / 3, 0, 1, THIRD), (2 / 3, THIRD, 1, 2 / 3)]
        + [(left, 2 / 3, left + THIRD, 1) for left in (0, THIRD, 2 / 3)],
    ),
    "very wide": (picture(0, 720), [(0, 0, 5 / 9, 1), (4 / 9, 0, 1, 1)]),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_picture_of_a_frame_is_a_part(name):
    image, expected = LAYOUTS[name]
    assert parts(image) == pytest.approx(np.array(expected), abs=0.012)


def test_what_was_seen_in_a_part_is_placed_in_the_whole_frame():
    seen = Occurrence("near miss", 0, 1, 2, Spot(0.5, 0.2), 1, courses=(Course((Waypoint(1, 0, 1, 0.2, 0.4),)),))
    placed = occurrence_within(seen, Box(0.5, 0.25, 1, 0.5))
    assert (placed.spot, placed.courses[0].points) == (Spot(0.75, 0.3), (Waypoint(1, 0.5, 0.5, 0.1, 0.1),))


def test_every_camera_of_a_file_is_read_but_not_a_smaller_copy(tmp_path):
    images = [A, cv2.resize(A, (160, 120), interpolation=cv2.INTER_AREA), B]
    with av.open(tmp_path / "a.mp4", "w") as file:
        streams = [file.add_stream("libx264", 10, width=one.shape[1], height=one.shape[0]) for one in images]
        for stream, image, count in zip(streams, images, (4, 4, 6), strict=True):
            for frame in [*(av.VideoFrame.from_ndarray(image, "rgb24") for _ in range(count)), None]:
                file.mux(stream.encode(frame))
    front, rear = streams_of(probe(tmp_path / "a.mp4"))
    assert (front.stream, rear.stream, rear.frame_count) == (0, 2, 6)
    assert rear.digest != front.digest
    frames = list(frames_of(rear, lambda time: time > 0.35))
    assert [frame.time for frame in frames] == [0.4, 0.5]
    assert np.abs(frames[0].image - B.astype(int)).mean() < 6


def test_real_bars_and_a_real_quad_view_are_found(shared):
    (picture,) = parts_of(probe(shared / "cases/recordings/04_bars/phone.mp4"))
    assert astuple(picture) == pytest.approx((0, 340 / 1040, 1, 700 / 1040), abs=0.003)
    assert list(map(astuple, parts_of(probe(shared / "cases/recordings/05_quad/wall.mp4")))) == QUAD
