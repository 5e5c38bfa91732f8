import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ror_assets.project.settings.stores import StoreSettings
from ror_assets.project.stores import Stores
from ror_assets.video.frames import decode_clip
from ror_assets.video.prefetch import ahead
from ror_assets.video.store import CappedFolder, FrameStore
from ror_assets_tests.video_files import write_clip

KIB = 1 / 1024**2


def kept(folder, names):
    return [name for name in names if folder.get(name)]


def test_stored_frames_equal_decoded_ones_and_need_no_video(tmp_path):
    clip = write_clip(tmp_path / "a.mp4")
    decoded = FrameStore(Stores(tmp_path)).load(clip)
    clip.video.path.unlink()
    stored = FrameStore(Stores(tmp_path)).load(clip)
    assert np.array_equal(stored.images, decoded.images)
    assert (stored.times, stored.indices) == ((0, 1.9), (0, 19))


@pytest.mark.parametrize("spoil", [lambda data: b"", lambda data: data[:999], lambda data: data[:999] + data[1000:]])
def test_a_damaged_entry_is_decoded_again(tmp_path, spoil):
    clip, stores = write_clip(tmp_path / "a.mp4"), Stores(tmp_path)
    FrameStore(stores).load(clip)
    (entry,) = stores.frames.glob("*.npz")
    entry.write_bytes(spoil(entry.read_bytes()))
    assert np.array_equal(FrameStore(stores).load(clip).images, decode_clip(clip).images)


def test_a_cap_of_zero_writes_nothing(tmp_path):
    stores = Stores(tmp_path, StoreSettings(frames_gib=0))
    assert len(FrameStore(stores).load(write_clip(tmp_path / "a.mp4")).images) == 2
    assert not stores.frames.exists()


def test_a_full_folder_keeps_the_same_entries_epoch_after_epoch(tmp_path):
    for _ in range(3):
        folder = CappedFolder(tmp_path, 3 * KIB)
        for name in "abcde":
            if not folder.get(name):
                folder.put(name, bytes(1024))
        assert kept(folder, "abcde") == ["a", "b", "c"]


def test_writers_that_share_a_folder_share_its_cap(tmp_path):
    def write(writer):
        folder = CappedFolder(tmp_path, 5 * KIB)
        for entry in range(4):
            folder.put(f"{writer}-{entry}", bytes(1024))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert len(list(tmp_path.glob("?-?"))) == 5


def test_entries_that_are_deleted_or_long_unread_make_room(tmp_path):
    for name in "abc":
        CappedFolder(tmp_path, 3 * KIB).put(name, bytes(1024))
    (tmp_path / "a").unlink()
    for name in "bc":
        os.utime(tmp_path / name, (0, 0))
    folder = CappedFolder(tmp_path, 3 * KIB)
    folder.get("c")
    for name in "def":
        folder.put(name, bytes(1024))
    assert kept(folder, "abcdef") == ["c", "d", "e"]


def test_the_next_item_loads_while_this_one_is_in_use():
    loaded = [threading.Event() for _ in range(9)]
    stream = ahead(range(9), lambda item: loaded[item].set() or item * 10, depth=2)
    assert next(stream) == (0, 0)
    assert loaded[2].wait(60)
    assert not loaded[3].is_set()
    assert list(stream) == [(item, item * 10) for item in range(1, 9)]


def test_a_failed_load_raises_in_its_turn():
    stream = ahead([1, 0, 2], lambda item: 1 / item)
    assert next(stream) == (1, 1)
    with pytest.raises(ZeroDivisionError):
        next(stream)
