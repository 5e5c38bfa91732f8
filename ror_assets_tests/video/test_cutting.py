import json

import pytest

from ror_assets.project.settings.frames import FrameSettings
from ror_assets.video.frames import decode_clip
from ror_assets.video.probe import probe
from ror_assets.video.records import Clip
from ror_assets_tests.video_files import number_of, write_video

HEADER = "video_id,youtube_url,start,end"
URL = "https://www.youtube.com/watch?v="


@pytest.fixture
def cut(ror, tmp_path):
    write_video(tmp_path / "sources/Crash [-abc].mkv", 50, times=[7 + n / 10 for n in range(50)])

    def run(*rows, options=()):
        (tmp_path / "m.csv").write_text("\n".join([HEADER, *rows]))
        return ror("cut", tmp_path / "m.csv", "--sources", tmp_path / "sources", "--out", tmp_path / "out", *options)

    return run


def numbers(path):
    return [number_of(image) for image in decode_clip(Clip(probe(path), FrameSettings(count=999))).images]


@pytest.mark.parametrize("times", ["0:01,0:03", "00:00:01,00:00:03", "1,3.0", "00:01:00,00:03:00"])
def test_clips_are_cut_to_the_frame_however_the_times_were_saved(cut, tmp_path, times):
    assert cut(f"t/v=-abc_0-01_0-03.mp4,{URL}-abc&t=1,{times}").code == 0
    assert numbers(tmp_path / "out/t/v=-abc_0-01_0-03.mp4") == list(range(10, 30))


def test_missing_sources_are_listed_together_and_the_rest_is_cut(cut, tmp_path):
    rows = (f"a.mp4,{URL}one,0,1", f"b.mp4,{URL}-abc,4,6", f"c.mp4,{URL}two,0,1", f"d.mp4,{URL}-abc,4,60")
    outcome = cut(*rows)
    assert outcome.code == 1
    assert all(part in outcome.err for part in ("3 of 4", f"{URL}one", f"{URL}two", "does not cover 4 s to 60 s"))
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["b.mp4"]
    assert numbers(tmp_path / "out/b.mp4") == list(range(40, 50))


def test_a_second_run_keeps_finished_clips(cut):
    row = "a.mp4,https://youtu.be/-abc,0,1"
    assert json.loads(cut(row, options=["--json"]).out)["cut"] == ["a.mp4"]
    assert json.loads(cut(row, options=["--json"]).out)["kept"] == ["a.mp4"]
    assert json.loads(cut(row, options=["--json", "--overwrite"]).out)["cut"] == ["a.mp4"]


def test_two_files_for_one_source_are_not_guessed_between(cut, tmp_path):
    write_video(tmp_path / "sources/Again [-abc].mp4")
    assert "Several files could be the source -abc" in cut(f"a.mp4,{URL}-abc,0,1").err


def test_all_faulty_rows_are_reported_before_anything_is_cut(cut, tmp_path):
    good = f"a.mp4,{URL}-abc,0,1"
    outcome = cut(good, f"../b.mp4,{URL}-abc,0,1", f"c.mp4,{URL}-abc,2,1", f"d.mp4,{URL}-abc,x,1", "e.mp4,,0,1", good)
    assert outcome.code == 1
    assert [f"line {line}:" in outcome.err for line in range(2, 8)] == [False, True, True, True, True, False]
    assert not (tmp_path / "out").exists()


def test_the_real_manifest_needs_17_sources(ror, shared, tmp_path):
    write_video(tmp_path / "6h83x_IeLjc.mp4", 110)
    manifest = shared / "tar/test/clip_manifest.csv"
    result = json.loads(ror("cut", manifest, "--sources", tmp_path, "--out", tmp_path, "--json").out)
    assert result["cut"] == ["tar_test/v=6h83x_IeLjc_0-00_0-10.mp4"]
    assert (len(result["missing"]), sum(len(source["clips"]) for source in result["missing"])) == (16, 79)
    assert probe(tmp_path / result["cut"][0]).duration == 10
