import pytest

from ror_assets.reasoning.specialists import clock_answers
from ror_assets.scoring import submission
from ror_assets_tests.overlap import Overlap
from ror_assets_tests.video_files import write_video


@pytest.fixture
def words(tmp_path, monkeypatch):
    """Commands run in an empty folder, and score by words."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(submission, "BertScore", lambda folder, settings: Overlap())


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """Twelve short videos, 000.mp4 to 011.mp4, no two alike."""
    folder = tmp_path_factory.mktemp("clips")
    for number in range(12):
        write_video(folder / f"{number:03}.mp4", 10 + 3 * number, seed=number)
    return folder


@pytest.fixture
def no_clock(monkeypatch):
    monkeypatch.setattr(clock_answers, "read_clock", lambda video: None)
