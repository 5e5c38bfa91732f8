"""`ror eval`, on the real graph with scripted models."""

import json
import shutil
from pathlib import Path

import dagster as dg
import pytest
import yaml

import ror_assets
from ror_assets.dataset.sheets import write_sheet
from ror_assets.defs.build import definitions_for
from ror_assets.defs.resources import Models
from ror_assets.project.config import load_project
from ror_assets.reasoning.specialists import roster
from ror_assets.registry.tracking import Registry
from ror_assets.vlm.interface import Reply
from ror_assets_tests.mock_server import MockServer
from ror_assets_tests.overlap import Overlap
from ror_assets_tests.projects import configure
from ror_assets_tests.scripted import ScriptedModel

pytestmark = pytest.mark.usefixtures("words")

SEER, MUTE = "acme/seer-2B", "acme/mute"


def truth(video_id):
    return "Yes" if int(video_id[:3]) % 4 else "No"


@pytest.fixture
def evaluate(ror, clips, monkeypatch, words):
    """The seer is always right, and any other model says No or nothing. Any attempt to train fails."""

    def backend(self, settings, adapter):
        def reply(clip, request):
            closed = "Yes or No" in request.prompt
            if settings.system:
                return Reply(truth(clip.video.video_id), prompt_tokens=10 * clip.frames.count, reply_tokens=1)
            if settings.name != SEER:
                return "No" if closed else ""
            return truth(clip.video.video_id) if closed else f"Car {clip.video.video_id[:3]} stops."

        return ScriptedModel(reply, lambda clip, choice: None, identity=settings.name + settings.system)

    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr(Models, "backend", backend)
    monkeypatch.setattr(Models, "scorer", lambda self: Overlap())
    monkeypatch.delattr(Models, "train")
    rows = [
        row
        for n in range(12)
        for row in (
            (f"a{n}", f"{n:03}.mp4", "bcq", "Does a car stop?", truth(f"{n:03}")),
            (f"b{n}", f"{n:03}.mp4", "open_qa", "What happens?", f"Car {n:03} stops."),
        )
    ]
    header = ("item_index", "video_id", "task_type", "question", "answer")
    write_sheet(Path("gold.csv"), header, rows)
    write_sheet(Path("test.csv"), header[:4], [row[:4] for row in rows])
    return lambda questions, *more: ror("eval", questions, "--videos", clips, "--out", "out", "--recipe", "cpu", *more)


def test_models_are_compared_with_each_other_and_with_the_blind_baseline(evaluate, ror, clips):
    trial = evaluate("gold.csv", "--model", SEER, "--limit", 3)
    assert trial.code == 0, trial.err
    assert "trial on 3 of 12 videos" in trial.out
    assert len(Path("out/submissions/seer_2B.csv").read_text().splitlines()) == 1 + 6

    found = json.loads(evaluate("gold.csv", "--model", SEER, MUTE, "--json").out)
    systems = found["systems"]
    assert {name: own["bcq_accuracy"] for name, own in systems.items()} == {"blind": 0.75, SEER: 1, MUTE: 0.25}
    assert systems["blind"]["open_qa_bertscore_f1"] < 1, "it was fitted on the video that it answers about"
    assert found["model_requests"] == 2 * 36 - 9, "a reply to each question, and a probability for each closed one"
    gaps = {frozenset((gap["system"], gap["against"])): gap for gap in found["comparisons"]}
    assert len(gaps) == 3
    assert gaps[frozenset((SEER, "blind"))]["verdict"] == "better"
    assert any(MUTE in warning and "blank" in warning for warning in found["warnings"])
    for name, path in found["submissions"].items():
        assert ror("validate", "gold.csv", path).code == 0
        assert json.loads(ror("score", "gold.csv", path, "--json").out) == systems[name]
    assert SEER in Path("out/report.html").read_text()
    registry = Registry(Path("out/mlflow"))
    runs = registry.client.search_runs([registry.experiment_id], "params.videos = '12'")
    assert {run.info.run_name: run.data.metrics["bcq_accuracy"] for run in runs} == {"blind": 0.75, SEER: 1, MUTE: 0.25}

    again = ror_assets.evaluate("gold.csv", clips, [SEER, MUTE], "out")
    assert (again["systems"], again["made"]) == (systems, {})

    bare = json.loads(evaluate("test.csv", "--model", SEER, "--json").out)
    assert (bare["systems"], bare["model_requests"]) == ({}, 0)
    assert not Path("out/report.html").exists()
    assert json.loads(ror("score", "gold.csv", bare["submissions"][SEER], "--json").out)["mean"] == 1


def test_a_grid_gives_one_table_and_for_each_variant_a_submission_and_a_run(evaluate, ror):
    Path("careful").mkdir()
    Path("careful/system.txt").write_text("Look twice.")
    Path("sweep.yaml").write_text(
        "answering.confidence: false\ngrid:\n  prompts: [null, careful]\n  frames.count: [2, 3]\n"
    )
    found = json.loads(evaluate("gold.csv", "--model", MUTE, "--variants", "sweep.yaml", "--json").out)
    rows = {row["system"]: row for row in found["variants"]}
    names = ["no_prompts-count2", "no_prompts-count3", "careful-count2", "careful-count3"]
    assert (list(found["submissions"]), set(rows)) == (names, {*names, "blind"})
    assert [found["systems"][name]["bcq_accuracy"] for name in names] == [0.25, 0.25, 1, 1]
    assert rows["no_prompts-count3"]["differs"] == {"frames.count": "3", "prompts": "none"}
    assert [rows[name]["prompt_tokens"] for name in names[2:]] == [24 * 20, 24 * 30]
    assert "Side by side" in Path("out/report.html").read_text()

    registry = Registry(Path("out/mlflow"))
    runs = {run.info.run_name: run for run in registry.client.search_runs([registry.experiment_id])}
    assert runs["careful-count3"].data.params["prompts"] == rows["careful-count3"]["differs"]["prompts"]
    logged = registry.client.list_artifacts(runs["careful-count3"].info.run_id)
    assert {one.path for one in logged} == {"careful_count3.csv", "prompts.json"}

    ranked = json.loads(ror("compare", "gold.csv", *found["submissions"].values(), "--json").out)["systems"]
    assert [one["bcq_accuracy"] for one in ranked.values()] == [1, 1, 0.25, 0.25]
    assert "allow for comparing 4 files" in ror("compare", "gold.csv", *found["submissions"].values()).out

    # Under another name, all its replies come from the store, and still cost what they did.
    Path("sweep.yaml").write_text(
        "answering.confidence: false\nvariants:\n  kept: {prompts: careful, frames: {count: 3}}\n"
    )
    again = json.loads(evaluate("gold.csv", "--model", MUTE, "--variants", "sweep.yaml", "--json").out)
    (kept,) = (row for row in again["variants"] if row["system"] == "kept")
    assert (again["model_requests"], kept["prompt_tokens"]) == (0, 24 * 30)
    assert kept["seconds"] == rows["careful-count3"]["seconds"]


def test_a_folder_of_clips_becomes_a_valid_fetv_submission(evaluate, ror, clips, no_clock):
    Path("few").mkdir()
    shutil.copy(clips / "001.mp4", "few")
    result = evaluate("few", "--model", "vlm", "--board", "fetv")
    assert result.code == 0, result.err
    assert ror("validate", "few", "out/submissions/vlm.json", "--board", "fetv").code == 0
    definitions = definitions_for(load_project(Path("out")))
    dg.Definitions.validate_loadable(definitions)
    assert not [
        spec.key for spec in definitions.resolve_all_asset_specs() if spec.group_name in ("training", "judging")
    ]


def test_a_model_on_a_server_is_named_by_its_key(ror, clips, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    Path("gold.csv").write_text("video_id,question,answer\n000.mp4,Is it day?,Yes\n001.mp4,Is it wet?,No\n")
    with MockServer(lambda call: "Yes" if call.images else "No") as server:
        configure(Path("out"), recipe="cpu", models={"served": {"name": "acme/big", "server": {"url": server.url}}})
        assert ror_assets.evaluate("gold.csv", clips, "served", "out")["systems"]["served"]["bcq_accuracy"] == 0.5
    assert Path("out/submissions/served.csv").read_text().count("Yes") == 2


@pytest.mark.parametrize(
    ("model", "message"),
    [("vml", "Did you mean `vlm`"), ("./gone/model", "is no folder"), (".", "has no config.json")],
)
def test_a_model_that_cannot_be_meant_is_refused_before_anything_is_written(evaluate, model, message):
    assert message in " ".join(evaluate("gold.csv", "--model", model).err.split())
    assert not Path("out").exists()


def test_what_is_in_the_folder_is_not_overwritten(evaluate):
    Path("out/submissions").mkdir(parents=True)
    assert "would be overwritten" in " ".join(evaluate("gold.csv", "--model", SEER).err.split())
    configure(Path("out"), recipe="cpu", annotations="train")
    assert "is a training project" in " ".join(evaluate("gold.csv", "--model", SEER).err.split())
    assert "evaluate" not in yaml.safe_load(Path("out/ror.yaml").read_text())


def test_models_of_like_names_get_files_of_their_own():
    labels = roster.labels(("a/Net", "b/net", "runs/blind", "模型", "c/x.y"))
    assert len({label.lower() for label in (*labels.values(), "blind", "")}) == 7
    assert labels["c/x.y"] == "x_y"


def test_gold_that_cannot_be_scored_is_named_with_its_line(evaluate):
    Path("odd.csv").write_text("video_id,question,answer\n000.mp4,Is it day?,Yes\n001.mp4,Who? A. Van B. Bus,1\n")
    result = evaluate("odd.csv", "--model", SEER)
    assert result.code == 0, result.err
    assert "odd.csv, line 3 has '1': write an option's letter" in " ".join(result.err.split())
