import cv2
import numpy as np
import pytest

from ror_assets.sample.dataset import write_sample
from ror_assets.video import thumbnails
from ror_assets.video.copies import copies_among, find_copies
from ror_assets.video.probe import probe
from ror_assets.video.sketches import keys_of
from ror_assets_tests.video.junctions import junction
from ror_assets_tests.video_files import write_video


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    folder = tmp_path_factory.mktemp("camera")
    files = [write_video(folder / f"clip{traffic}.mp4", junction(traffic)) for traffic in range(5)]
    return list(map(probe, [*files, write_video(folder / "empty.mp4", junction(0), options={"crf": "30"})]))


@pytest.mark.parametrize(
    "alter",
    [
        pytest.param(lambda film: film[:, ::2, ::2], id="smaller"),
        pytest.param(lambda film: np.where(np.mgrid[:96, :160, :3][:2].sum(0) < 24, 255, film), id="with a logo"),
        pytest.param(lambda film: film[17:48], id="trimmed"),
        pytest.param(lambda film: film[:, 8:80, 30:150], id="cropped"),
        pytest.param(lambda film: film[:, :, ::-1], id="mirrored"),
        pytest.param(lambda film: film[9:45, 8:80, 150:30:-1], id="all three"),
    ],
)
def test_an_altered_copy_is_found_and_other_clips_of_its_camera_are_not(camera, tmp_path, alter):
    copy = probe(write_video(tmp_path / "upload.mkv", list(alter(np.array(junction(2)))), options={"crf": "28"}))
    copies = find_copies([*camera, copy])
    assert copies.keys() == {"clip2", "upload"}
    assert len(set(copies.values())) == 1


def test_only_a_new_video_is_decoded_and_a_damaged_one_stops_nothing(camera, tmp_path, monkeypatch):
    assert find_copies([]) == find_copies(camera[:1]) == find_copies(camera, tmp_path) == {}
    copy, damaged = (probe(write_video(tmp_path / f"{at}.mp4", junction(3)[at:50])) for at in (10, 20))
    damaged.path.unlink()
    decoded, plain = [], thumbnails.stream_images
    monkeypatch.setattr(thumbnails, "stream_images", lambda one, *rest: decoded.append(one) or plain(one, *rest))
    for _ in range(2):
        assert find_copies([*camera, copy, damaged], tmp_path).keys() == {"clip3", "10"}
    assert [video for video in decoded if video != damaged] == [copy]
    assert find_copies([*camera[:3], copy], tmp_path) == {}


def test_the_index_finds_what_comparing_every_pair_finds():
    def small(images):
        return np.stack([cv2.resize(one, (32, 32), interpolation=cv2.INTER_AREA) for one in images])

    films = {str(number): np.array(junction(1, number, 30)) for number in range(30)}
    films |= {f"copy of {number}": films[str(number)][5:, 8:80, 150:30:-1] for number in range(4)}
    pictures = {name: small(film) for name, film in films.items()}
    keys = {name: keys_of(one) for name, one in pictures.items()}
    found = [set(copies_among(keys, keys, pictures.get, shortlist)) for shortlist in (6, len(keys))]
    assert found == [{(f"copy of {number}", str(number)) for number in range(4)}] * 2


def test_the_demos_clips_are_no_copies_though_their_cars_move_alike(tmp_path):
    sample = write_sample(tmp_path, videos=14, test_videos=1, incident_videos=0, tasks=())
    assert find_copies([probe(path) for path in sample.videos.rglob("*.mp4")]) == {}
