"""The steps without Dagster, on a scripted model: what is made again, and projects of odd shapes."""

import json
import shutil

import pytest

from ror_assets.defs.execution import make_asset
from ror_assets.defs.graph import steps_for, with_upstream
from ror_assets.defs.stamps import code_version
from ror_assets.defs.steps import data, loading, training
from ror_assets.errors import RorError
from ror_assets.files import digest
from ror_assets.project.config import load_project
from ror_assets.registry.tracking import Registry
from ror_assets.sample.dataset import write_sample
from ror_assets.training.adapters import CONFIG, WEIGHTS, Adapter, Loss, write_record
from ror_assets.vlm import backends
from ror_assets.vlm.interface import Reply
from ror_assets_tests.overlap import Overlap
from ror_assets_tests.projects import SHORT_REPLIES, configure, table
from ror_assets_tests.scripted import ScriptedModel


def scripted_backend(settings, stores, adapter):
    words = f"Yes. A car stops, says {adapter.parent.name}." if adapter else "No."

    def reply(clip, request):
        return Reply(words, thinking="It stops." * request.thinking)

    def pick(clip, choice):
        return tuple(1 / len(choice.options) for _ in choice.options)

    return ScriptedModel(reply, pick, identity=words)


def scripted_training(lessons, validation, model, settings, stores, folder, seed):
    taught = digest([lesson.targets for lesson in lessons])
    adapter = Adapter(folder / taught[:8], model.name, {}, taught, "5", 1, 1, (Loss(1, 1.0),), (), 1.0, True)
    write_record(adapter, adapter.path)
    for name in (CONFIG, WEIGHTS):
        (adapter.path / name).write_text(taught)
    return adapter


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("sample"), videos=3, test_videos=0, incident_videos=1)


@pytest.fixture(scope="module")
def empty_registry(tmp_path_factory):
    return Registry(tmp_path_factory.mktemp("mlflow")).folder


@pytest.fixture
def start(sample, empty_registry, tmp_path, monkeypatch):
    """Point a project at the sample's first videos, and at these tasks or all."""
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr(backends, "backend_for", scripted_backend)
    monkeypatch.setattr(training, "train_adapter", scripted_training)
    monkeypatch.setattr(loading, "BertScore", lambda *arguments: Overlap())
    shutil.copytree(empty_registry, tmp_path / "mlflow")
    (tmp_path / "train").mkdir()

    def started(videos, tasks=(), **settings):
        for path in sample.annotations.iterdir():
            content = json.loads(path.read_text())
            content["items"] = [item for item in content["items"] if int(item["video_id"][-7:-4]) <= videos]
            if path.stem in tasks or not tasks:
                (tmp_path / "train" / path.name).write_text(json.dumps(content))
        return configure(
            tmp_path, recipe="cpu", annotations="train", videos=str(sample.videos), **SHORT_REPLIES, **settings
        )

    return started


def make(folder, *names):
    """The assets that had to be made."""
    project = load_project(folder)
    steps = steps_for(project.recipe)
    wanted = names or [name for name, step in steps.items() if step.by_default(project)]
    return {step.name for step in with_upstream(steps, wanted) if make_asset(step, project, "run")[1]}


@pytest.mark.parametrize(
    ("videos", "tasks", "settings"),
    [
        (1, (), {}),
        (2, (), {"refit": True}),
        (3, ("temporal_localization",), {}),
        (3, ("mcq_openended",), {"specialists": {"reason": False}}),
        (3, ("bcq",), {"specialists": {"recite": {"sees_video": False}}, "audit": {"ask_model": True}}),
    ],
    ids=["no holdout", "no validation", "no leaderboard task", "one specialist", "a blind specialist"],
)
def test_a_small_or_odd_project_runs_to_the_end_and_then_is_fresh(start, videos, tasks, settings):
    folder = start(videos, tasks, **settings)
    make(folder)
    make(folder, "champion", "score_history")
    assert f"the holdout has {min(videos - 1, 1)}" in (folder / "out" / "report.html").read_text()
    assert list(table(folder, "score_history").version) == [1]
    assert make(folder) == set()


def test_a_new_video_is_the_only_one_decoded(start, monkeypatch):
    make(start(2), "frames")
    decoded, decode_all = [], data.decode_all
    monkeypatch.setattr(data, "decode_all", lambda clips, store: decoded.extend(clips) or decode_all(clips, store))
    folder = start(3)
    make(folder, "frames")
    assert [clip.video.video_id for clip in decoded] == ["junctions/junction003.mp4"]
    make(configure(folder, frames={"count": 3}), "frames")
    assert [len(times) for times in table(folder, "frames").times] == [3, 3, 3]


def test_a_registry_that_was_removed_is_filled_again(start, tmp_path_factory):
    folder = start(3, ("bcq",))
    make(folder, "registered_system")
    # In a copy, as this process still has the old database open.
    folder = shutil.copytree(folder, tmp_path_factory.mktemp("copy") / "p", ignore=shutil.ignore_patterns("mlflow"))
    make(folder, "champion")
    assert len(Registry(folder / "mlflow").versions("reason-or-recite")) == 1


def test_other_weights_in_the_scorers_folder_are_noticed(start):
    folder = start(3, ("bcq",))
    (folder / "scorer").mkdir()
    make(configure(folder, scoring={"bertscore_model": "scorer"}), "scores")
    (folder / "scorer" / "model.safetensors").write_text("new")
    assert make(folder, "scores") == {"validation_scores", "scores"}


def test_failed_requests_to_the_base_promote_nothing(start, monkeypatch):
    def base_fails(settings, stores, adapter):
        model = scripted_backend(settings, stores, adapter)
        return model if adapter else ScriptedModel(lambda *asked: Reply("", finish="error"), model.pick)

    monkeypatch.setattr(backends, "backend_for", base_fails)
    with pytest.raises(RorError, match="untuned base failed"):
        make(start(3, ("bcq",), specialists={"reason": False}), "champion")


def test_after_a_rollback_only_the_promote_command_brings_a_version_back(start, ror):
    folder = start(3, ("bcq",), specialists={"reason": False})
    make(folder, "registered_system")
    assert ror("promote", "--force", "-p", folder).code == 0
    ror("rollback", "-p", folder)
    assert "The champion is" not in ror("run", "champion", "-p", folder).out
    make(configure(folder, scoring={"resamples": 300}), "champion")
    assert json.loads((folder / "out" / "promotion.json").read_text())["outcome"] == "withheld"
    assert "The champion is version 1" in ror("promote", "--force", "-p", folder).out


def test_reports_can_be_written_into_the_folder_of_clips(sample, tmp_path, ror, monkeypatch):
    monkeypatch.setattr(backends, "backend_for", scripted_backend)
    clips = shutil.copytree(sample.incidents, tmp_path / "clips")
    first, second = (
        json.loads(ror("report", clips, "--out", clips, "--recipe", "cpu", "--json").out) for _ in range(2)
    )
    assert first["files"] == [str(clips / "reports.csv"), str(clips / "index.html")]
    assert second["made"] == {}


def changed_by(folder, **settings):
    def versions(project):
        return {(name, code_version(step, project)) for name, step in steps_for(project.recipe).items()}

    before = versions(load_project(configure(folder, recipe="cpu")))
    return {name for name, _ in versions(load_project(configure(folder, **settings))) - before}


def test_a_change_of_speed_changes_no_asset(tmp_path):
    faster = {"batch_size": 3, "device": "cpu"}
    assert changed_by(tmp_path, models={"vlm": faster, "text": faster}, scoring={"device": "cpu"}) == set()


def test_the_significance_report_follows_the_policy_that_it_names(tmp_path):
    assert "significance_report" in changed_by(tmp_path, judge={"policy": "neutral"})


def test_a_schedule_that_is_no_cron_line_is_explained(tmp_path, ror):
    configure(tmp_path, recipe="cpu", automation={"schedule": "0 25 * * *"})
    assert "automation.schedule is '0 25 * * *'" in ror("run", "specialists", "-p", tmp_path).err
