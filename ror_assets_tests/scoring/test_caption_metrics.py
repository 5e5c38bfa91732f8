import subprocess

import pytest

from ror_assets.scoring import captions
from ror_assets.scoring.captions import score_captions

pytest.importorskip("pycocoevalcap")

CLEAN = [
    ("A red car stops at the café.", "A red car waits at the café."),
    ("", "Two dogs cross a wet road."),
    ("The bus turns left slowly.", "The bus turns left slowly."),
    ("A van brakes hard.", ""),
]


@pytest.mark.slow
def test_line_breaks_and_separators_shift_no_caption_and_nothing_is_downloaded(monkeypatch):
    monkeypatch.setattr("pycocoevalcap.spice.get_stanford_models.urlretrieve", lambda *_, **__: pytest.fail("fetched"))
    broken = [("A red\rcar\u2028stops ||| at\x0bthe\x85café.", "A red car\r\nwaits ||| at the café."), *CLEAN[1:]]
    scores, notes = score_captions({"clean": CLEAN, "broken": broken, "same": [CLEAN[2]], "blank": [("", "")]})
    assert scores["broken"] == scores["clean"]
    assert 0 < scores["clean"].meteor < 1
    assert (scores["same"].meteor, scores["same"].cider_d) == (1, 0)
    assert (scores["blank"].meteor, scores["blank"].cider_d) == (0, 0)
    assert (scores["clean"].spice is None) == any("SPICE did not run" in note for note in notes)


@pytest.mark.parametrize(("version", "runs"), [('openjdk version "1.8.0_392"', True), ('version "17.0.1"', False)])
def test_spice_runs_only_with_its_jars_and_java_8(tmp_path, monkeypatch, version, runs):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("subprocess.run", lambda command, **_: subprocess.CompletedProcess(command, 0, "", version))
    assert "CoreNLP" in captions._spice_obstacle(tmp_path)
    (tmp_path / "spice/lib").mkdir(parents=True)
    for name in ("stanford-corenlp-3.6.0.jar", "stanford-corenlp-3.6.0-models.jar"):
        (tmp_path / "spice/lib" / name).touch()
    assert (captions._spice_obstacle(tmp_path) is None) == runs
