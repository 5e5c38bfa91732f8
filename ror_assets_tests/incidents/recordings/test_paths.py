import os
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from ror_assets.incidents.recordings.folders import Folders
from ror_assets.incidents.recordings.names import camera_in_path
from ror_assets.incidents.recordings.origins import on_clock, start_of
from ror_assets.incidents.recordings.times import time_in_path


@pytest.mark.parametrize(
    ("name", "time", "camera"),
    [
        ("20260314_081502_NF.mp4", "2026-03-14 08:15:02", "clips"),
        ("Movie/RO/2026_0314_081502_001.MP4", "2026-03-14 08:15:02", "clips"),
        ("ch01_20260314081502.dav", "2026-03-14 08:15:02", "clips"),
        ("Screen Recording 2026-03-14 at 1.15.02 PM.mov", "2026-03-14 13:15:02", "clips"),
        ("Screen Recording 2026-03-14 at 1.15.02\u202fPM.mov", "2026-03-14 13:15:02", "clips"),
        ("2026-03-14/north/0815.mp4", "2026-03-14 08:15:00", "north"),
        ("north/2026-03-14/0815.mp4", "2026-03-14 08:15:00", "north"),
        ("2026-03-14/17/gate/06.56.mp4", "2026-03-14 17:06:56+00:00", "gate"),
        ("2026-03/14/17/gate/06.56.mp4", "2026-03-14 17:06:56+00:00", "gate"),
        ("gate/2026-04-02/001/dav/19/19.53.47-19.53.50[M][0@0][0].dav", "2026-04-02 19:53:47", "gate"),
        ("gate/2026-04-02/002/dav/19/19.53.47-19.53.50[M][0@0][0].dav", "2026-04-02 19:53:47", "gate_002"),
        ("van/DCIM/Protected/260402_174510_001_FH.MP4", "2026-04-02 17:45:10", "van"),
        ("van/Normal/FILE260402-174510F.MP4", "2026-04-02 17:45:10", "van"),
        ("North Gate - 3-14-2026, 11.21.12pm.mp4", "2026-03-14 23:21:12", "North Gate"),
        ("G4 3-4-2026, 12.21.12am GMT-8 - 3-4-2026, 12.22.00am GMT-8.mp4", "2026-03-04 00:21:12-08:00", "G4"),
        ("TeslaCam/SavedClips/2026-04-02_17-46-00/2026-04-02_17-45-10-front.mp4", "2026-04-02 17:45:10", "front"),
        ("gate/2026/03/14/NorthGate_01_20260314081502.mp4", "2026-03-14 08:15:02", "gate"),
        ("porch/record/20260314/17/06.mp4", "2026-03-14 17:06:00", "porch"),
        ("gate/14-03-2026/cam_14-03-2026_08-15-02.mp4", "2026-03-14 08:15:02", "gate"),
        ("2026-03-14T08-15-02Z.mp4", "2026-03-14 08:15:02+00:00", "clips"),
        ("20260314T081502+0530.mp4", "2026-03-14 08:15:02+05:30", "clips"),
        ("20260314_081502-0816.mp4", "2026-03-14 08:15:02", "clips"),
        ("gate-1773508016.25-ab12.mp4", "2026-03-14 17:06:56+00:00", "clips"),
        ("North/20260314PM/North-20260314-170656-1773508016.mp4", "2026-03-14 17:06:56", "North"),
        ("events/3/2026-03-14/18234/18234-video.mp4", "None", "3"),
        ("events/3/26/03/14/17/06/56/812-video.mp4", "None", "3"),
        ("a/20260314/17/20260314_170656_A1B2_ACCC8E/20260314_17/20260314_170656_1.mkv", "2026-03-14 17:06:56", "a"),
        ("van/DCIM/100EVENT/GRMN0012.MP4", "None", "van"),
        ("van/motion_rec/MOT_2026_03_14_17_06_56_F.MP4", "2026-03-14 17:06:56", "van"),
        ("van/Normal/Front/NO20260314-170656-000123F.MP4", "2026-03-14 17:06:56", "van"),
        ("van/Event/Back/EV20260314-170656-000123B.MP4", "2026-03-14 17:06:56", "van_back"),
        ("New/north.20260314_170656Z.mp4", "2026-03-14 17:06:56+00:00", "north"),
        ("nvr/ch02_20260314170656.mp4", "2026-03-14 17:06:56", "nvr_ch02"),
        ("nvr/192.168.1.64_03_20260314170656123.mp4", "2026-03-14 17:06:56", "nvr_ch03"),
        ("nvr/NVR_ch2_main_20260314170656_20260314170756.dav", "2026-03-14 17:06:56", "nvr_ch02"),
        ("ftp/2026/03/14/North_00_20260314170656.mp4", "2026-03-14 17:06:56", "ftp_North"),
        ("north/2026-03-14/17/0656.mp4", "2026-03-14 17:06:56", "north"),
        ("north/2026-03-14/17/1706.mp4", "2026-03-14 17:06:00", "north"),
        ("north/2026-03-14/0001.mp4", "None", "north"),
        ("north/2026-03-14_0001.mp4", "None", "north"),
        ("03-04-2026_08-15-02.mp4", "None", "clips"),
        ("normal/0815.mp4", "None", "normal"),
        ("12/000123_004567.mp4", "None", "12"),
        ("20261399_081502.mp4", "None", "clips"),
    ],
)
def test_a_path_gives_its_time_and_a_camera_that_is_no_date(name, time, camera):
    path = Path("/clips") / name
    assert (str(time_in_path(path)), camera_in_path(path)) == (time, camera)


def test_a_date_that_reads_both_ways_follows_the_setting():
    path = Path("/clips/03-04-2026_08-15-02.mp4")
    assert [time_in_path(path, first).month for first in (True, False)] == [4, 3]


@pytest.mark.parametrize(
    ("moment", "zone", "shown"),
    [
        (datetime(2026, 7, 2, 2, 30, tzinfo=UTC), "America/Los_Angeles", "2026-07-01 19:30:00-07:00"),
        (datetime(2026, 1, 1, 19, 30), "America/Los_Angeles", "2026-01-01 19:30:00-08:00"),
        (datetime(2026, 1, 1, 19, 30), None, "2026-01-01 19:30:00"),
        (datetime.fromisoformat("2026-01-01 19:30+09:00"), None, "2026-01-01 19:30:00+09:00"),
    ],
)
def test_a_time_is_shown_on_the_cameras_clock(moment, zone, shown):
    assert str(on_clock(moment, zone)) == shown


def files(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.mp4" for name in names.split()]
    for path in paths:
        path.touch()
    return paths


@pytest.mark.parametrize(
    ("folder", "names", "time"),
    [
        ("", "0012 0011", None),
        ("", "0112 0060", None),
        ("", "0015 0000 0030", "00:15:00"),
        ("", "0001 0000 0100", "00:01:00"),
        ("17", "1706 0656", "17:17:06"),
    ],
)
def test_the_files_beside_it_say_what_four_digits_are(tmp_path, folder, names, time):
    found = time_in_path(files(tmp_path / "2026-03-14" / folder, names)[0])
    assert (found and str(found.time())) == time


@pytest.mark.parametrize(("written", "hour"), [("01T08:31", 8), ("01T09:31", 9), ("20T00:00", 8)])
def test_when_a_file_was_written_says_which_pass_of_a_repeated_hour_it_shows(tmp_path, written, hour):
    (path,) = files(tmp_path, "20261101_013000")
    os.utime(path, (0, datetime.fromisoformat(f"2026-11-{written}Z").timestamp()))
    start = start_of(SimpleNamespace(path=path, duration=60), time_in_path(path), "America/Los_Angeles")
    assert (start.hour, start.astimezone(UTC).hour) == (1, hour)


@pytest.mark.parametrize(
    ("cameras", "names", "owners"),
    [
        ("north south", "North_00_20260314170656 south.20260314_170656Z", ["north", "south"]),
        ("ch2", "ch01_20260314170656 ch02_20260314170656", ["", "ch2"]),
        ("gate", "ch05_20260314170656 20260314_170656", ["gate", "gate"]),
    ],
)
def test_a_camera_takes_its_own_files_from_a_folder(tmp_path, cameras, names, owners):
    paths, folders = files(tmp_path / "nvr", names), Folders(dict.fromkeys(cameras.split(), tmp_path / "nvr"), None)
    assert [" ".join(folders.owners(path, path.parents)) for path in paths] == owners
