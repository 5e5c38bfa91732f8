"""`ror plan`, `ror run --limit` and `ror doctor --trial`, against what real runs do."""

import json
import shutil

import pytest

from ror_assets.defs.rehearsal import rehearse
from ror_assets.defs.trying import Trying
from ror_assets.files import folder_digest
from ror_assets.preflight.planning.rates import Rates
from ror_assets.project.config import load_project
from ror_assets_tests.mock_server import MockServer
from ror_assets_tests.projects import SHORT_REPLIES, annotated, configure, table, write_questions
from ror_assets_tests.tiny_networks import tiny_networks
from ror_assets_tests.video_files import write_video

ONLY_RECITE = SHORT_REPLIES | {"specialists": {"reason": False}, "answering": {"confidence": False}}
PRICE = {"prompt": 2, "reply": 10}


@pytest.fixture(autouse=True)
def no_measuring(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(
        "ror_assets.preflight.planning.speed.measure_rates", lambda device, precision: Rates(1e11, 1e10)
    )


@pytest.fixture
def server():
    with MockServer() as server:
        yield server


@pytest.fixture
def served(server):
    model = {"name": "mock", "server": {"url": server.url, "kind": "vllm"}, "price": PRICE}
    return {"recipe": "cpu", "models": dict.fromkeys(("vlm", "vlm_4bit", "text"), model)}


@pytest.fixture
def clips(tmp_path, served):
    """Six clips of 10 to 60 frames, with the project among them."""
    for number in range(6):
        write_video(tmp_path / "clips" / f"{number}.mp4", 10 * (number + 1), seed=number)
    incidents = {"method": "captions", "captions": {"every": 10, "size": 64}}
    return configure(tmp_path / "clips" / "project", **served, incident_videos="..", incidents=incidents)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    return write_questions(tmp_path_factory.mktemp("many"), videos=4)


@pytest.fixture
def plan(ror):
    def planned(folder, *assets):
        outcome = ror("plan", *assets, "-p", folder, "--json")
        assert outcome.code == 0, outcome.err
        return json.loads(outcome.out)

    return planned


def results(folder):
    """All but the stores, the locks and the trials."""
    kept = (path for path in folder.iterdir() if path.name not in ("stores", ".ror", "trials"))
    return {path.name: folder_digest(path) if path.is_dir() else path.read_bytes() for path in kept}


def test_a_plan_scales_its_sample_to_the_run_and_asks_no_model(clips, server, plan, run):
    before = results(clips)
    planned = plan(clips, "frame_captions")
    assert (server.calls, results(clips), list(clips.glob("stores/replies/*"))) == ([], before, [])
    made = run(clips, "frame_captions")
    assert list(planned["assets"]) == list(made["made"])
    # One for each tenth frame.
    assert planned["requests"] == made["model_requests"] == len(server.calls) == 21
    assert planned["cost"] == pytest.approx((2 * planned["prompt_tokens"] + 10 * planned["reply_tokens"]) / 1e6)
    assert made["prompt_tokens"] > made["reply_tokens"] >= made["model_requests"]

    assert plan(clips, "frame_captions")["fresh"] == list(made["made"])
    (clips / "tables" / "frame_captions.parquet").unlink()
    again = plan(clips, "frame_captions")
    assert (list(again["assets"]), again["requests"], again["stored"], again["cost"]) == (["frame_captions"], 0, 21, 0)


def test_a_plan_counts_each_split_and_the_training(many, served, tmp_path, plan):
    folder = configure(tmp_path, **served | annotated(many) | ONLY_RECITE)
    planned = plan(folder, "recite_candidates")
    assert sorted(results(folder)) == ["ror.yaml"]
    # A video each of validation, holdout and test, with two questions. `recite` sees them by their facts alone.
    assert planned["requests"] == 3 * 2
    assert planned["assets"]["recite_adapter"]["training_tokens"] > 0
    assert any("size of mock" in note for note in planned["notes"])


def test_a_plan_needs_no_video_yet(many, served, tmp_path, plan):
    (tmp_path / "videos").mkdir()
    folder = configure(tmp_path, **served | annotated(many) | ONLY_RECITE | {"videos": "videos"})
    planned = plan(folder, "recite_candidates")
    assert (planned["assets"]["recite_candidates"]["requests"], planned["cost"] > 0) == (3 * 2, True)
    assert any("5 videos are missing" in note and "20 s" in note for note in planned["notes"])


def test_a_plan_of_perception_counts_its_networks_and_stores_nothing_that_stand_ins_saw(served, tmp_path, server):
    write_video(tmp_path / "clips" / "one.mp4")
    writing = {"method": "perception", "writer": {"model": "vlm", "size": 64}}
    folder = configure(tmp_path, **served, incident_videos="clips", incidents=writing)
    with rehearse(load_project(folder)) as rehearsal:
        asked = [(demand.asset, demand.model.name.rpartition("/")[2]) for demand in rehearsal.demands]
    assert {("moments", "siglip2-base-patch16-224"), ("moments", "detr-resnet-50")} <= set(asked)
    assert (("incident_events", "mock") in asked, server.calls) == (True, [])
    assert [store.name for store in (folder / "stores").iterdir()] == ["probes"]


def test_the_doctors_trial_times_perceptions_networks(tmp_path):
    write_video(tmp_path / "clips" / "one.mp4")
    folder = configure(tmp_path, recipe="cpu", incident_videos="clips", **tiny_networks(tmp_path))
    trying = Trying(load_project(folder), ["moments"])
    assert [(one.subject, one.level) for one in trying.diagnoses()] == [("trial moments", "ok")] * 2
    assert all(min(one.tokens, one.seconds, one.peak_bytes) > 0 for one in trying.measurements)
    assert (trying.plan.total.requests, trying.plan.assets["moments"].seconds > 0) == (0, True)


def test_a_trial_leaves_the_results_alone_and_its_replies_serve_the_run(clips, server, ror, run):
    before = results(clips)
    tried = ror("run", "frame_captions", "--limit", 2, "-p", clips)
    assert tried.code == 0, tried.err
    assert results(clips) == before
    captioned = table(clips / "trials" / "2", "frame_captions")
    assert captioned.video_id.nunique() == 2
    assert f"answered {len(captioned)} requests" in tried.out
    assert run(clips, "frame_captions")["model_requests"] == 21 - len(captioned)
    assert len(table(clips, "incident_videos")) == 6
    assert ror("run", "--limit", 0, "-p", clips).code == 2


def test_a_trial_keeps_to_the_ledger_and_takes_a_readable_video_of_each_split(many, tmp_path, make, ror):
    videos = shutil.copytree(many.videos, tmp_path / "videos")
    folder = configure(tmp_path / "project", recipe="cpu", **annotated(many) | {"videos": str(videos)})
    make(folder, "splits")
    before, places = results(folder), table(folder, "splits").set_index("video_id").split
    *gone, kept = places.index[places == "train"]
    for video_id in gone:
        (videos / video_id).unlink()
    tried = ror("run", "splits", "--limit", 1, "-p", folder)
    assert "takes 3" in tried.err
    assert results(folder) == before
    expected = places[(places != "train") | (places.index == kept)]
    assert table(folder / "trials" / "1", "splits").set_index("video_id").split.to_dict() == expected.to_dict()


def test_the_doctors_trial_asks_every_role_and_fails_if_one_breaks_down(clips, server, ror):
    before = results(clips)
    report = json.loads(ror("doctor", "--trial", "-p", clips, "--json").out)
    assert {"frame_captions", "incident_frames", "candidate_reports"} <= {one["asset"] for one in report["trial"]}
    assert sum(one["requests"] for one in report["trial"]) == len(server.calls)
    assert (report["ok"], report["plan"]["assets"]["frame_captions"]["requests"]) == (True, 21)
    assert results(clips) == before

    server.reply = lambda call: "!" * 64
    broken = ror("doctor", "--trial", "-p", clips)
    assert (broken.code, "error    trial frame_captions" in broken.out, "whole run" in broken.out) == (1, True, False)


def test_a_gpu_that_selected_its_recipe_is_tried_on_one_clip_first(clips, served, server, ror, monkeypatch):
    monkeypatch.setattr("ror_assets.defs.first_try.default_recipe", lambda: "gpu-24gb")
    configure(clips, recipe="gpu-24gb", models={"reasoner": served["models"]["vlm"]})
    sound, server.reply = server.reply, lambda call: "!" * 64
    broken = ror("run", "frame_captions", "-p", clips)
    assert (broken.code, "needs no GPU" in broken.err, (clips / "tables").exists()) == (1, True, False)

    server.reply = sound
    first, second = (ror("run", "frame_captions", "-p", clips) for _ in range(2))
    assert [(one.code, "tried on one clip" in one.err) for one in (first, second)] == [(0, True), (0, False)]
