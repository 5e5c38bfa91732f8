"""`released/` holds a `system.json` as each earlier release wrote it."""

import shutil
from pathlib import Path

import pytest

from ror_assets.errors import RorError
from ror_assets.project.stores import Stores
from ror_assets.reasoning.senses import KeptSenses
from ror_assets.registry.pyfunc import AskingModel
from ror_assets.registry.systems import open_bundle
from ror_assets.vlm import backends
from ror_assets_tests.perception.scripted_eyes import ScriptedEyes
from ror_assets_tests.scripted import ScriptedModel
from ror_assets_tests.scripted_reader import ScriptedReader
from ror_assets_tests.video_files import write_video


def bundle_of(format, project):
    folder = project / "stores" / "bundle"
    folder.mkdir(parents=True)
    (project / "vlm").mkdir()
    (project / "ror.yaml").touch()
    shutil.copy(Path(__file__).with_name("released") / f"format_{format}.json", folder / "system.json")
    return open_bundle(folder)


@pytest.mark.parametrize(("format", "frames_as"), [(1, "images"), (2, "video")])
def test_a_champion_of_an_earlier_release_answers_with_its_own_settings(tmp_path, monkeypatch, format, frames_as):
    opened = []

    def backend(settings, stores, adapter):
        opened.append((settings.frames_as, adapter and adapter.parent.name))
        return ScriptedModel(
            lambda clip, request: "Yes", lambda clip, choice: (1.0, *[0.0] * (len(choice.options) - 1))
        )

    monkeypatch.setattr(backends, "backend_for", backend)
    monkeypatch.setattr(KeptSenses, "eyes", lambda senses, settings: ScriptedEyes(stores))
    monkeypatch.setattr(KeptSenses, "reader", lambda senses, settings: ScriptedReader())
    bundle, stores = bundle_of(format, tmp_path), Stores(tmp_path / "stores")
    asked = {"video": write_video(tmp_path / "a.mp4"), "question": "Does a car stop?", "guess": True}
    (answer,) = AskingModel(bundle).predict(asked).itertuples()
    # Format 1's judge overrules nothing here, so only the best on validation is run.
    tuned = {1: ["reason"], 2: ["reason", "recite"]}[format]
    assert [answer.candidates[name] for name in tuned] == ["Yes"] * len(tuned)
    assert ("observe" in answer.candidates) == (format == 2)
    assert {(frames_as, f"{name}_adapter") for name in tuned} <= set(opened)


def test_format_1_finds_its_models_folder_after_the_project_has_moved(tmp_path):
    assert bundle_of(1, tmp_path).manifest.system.judge_model.name == str(tmp_path / "vlm")


@pytest.mark.parametrize("content", ["", "[]", '{"format": 2}', '{"format": 2, "system": {"specialists": [1]}}'])
def test_a_damaged_system_is_named(tmp_path, content):
    (tmp_path / "system.json").write_text(content)
    with pytest.raises(RorError, match=r"system\.json is damaged"):
        open_bundle(tmp_path)
