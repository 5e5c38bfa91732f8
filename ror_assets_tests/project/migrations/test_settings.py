import pytest
import yaml

from ror_assets.errors import RorError
from ror_assets.files import digest
from ror_assets.project.config import load_project, point_project
from ror_assets.project.migrations import upgrade
from ror_assets.project.recipes import load_recipe


def old(folder, format, text="recipe: cpu\n", ran=True):
    """A project as that format's release left it after a run."""
    folder.mkdir(exist_ok=True)
    (folder / "ror.yaml").write_text(f"format: {format}\nannotations: train\nincident_videos: clips\n{text}")
    if ran:
        for name in ("tables", "stores/replies"):
            (folder / name).mkdir(parents=True)
        (folder / "reports.csv").write_text("the earlier reports")
        if format > 1:
            (folder / ".ror-format").write_text(f"{format}\n")
    return folder


def requests_depend_on(recipe):
    """The settings behind each adapter and request, under the names that every release has."""
    training = {name: one.training.output_settings() for name, one in recipe.specialists.items()}
    tokens = [getattr(recipe.answering, f"{kind}_tokens") for kind in ("trace", "answer", "closed")]
    served = {key: one.server.output_settings() for key, one in recipe.models.items() if one.server}
    models = [
        (recipe.models[one.model].name, recipe.models[one.model].quantization) for one in recipe.specialists.values()
    ]
    sees = [getattr(one, "sees", "frames") for one in recipe.specialists.values()]
    return digest(training, tokens, served, models, sees, recipe.frames.count, recipe.frames.size)[:12]


# What `requests_depend_on` gives for each shipped recipe under the release itself.
RELEASED = {
    (1, "cpu"): "831ec11c6f56",
    (1, "demo"): "411855f63338",
    (1, "gpu-24gb"): "5ab58fcca3ae",
    (1, "paper"): "9656c75b97c3",
    (2, "cpu"): "2c1fe0ff0d2b",
    (2, "demo"): "eee3b50dba61",
    (2, "gpu-24gb"): "85319c6d52ef",
    (2, "paper"): "9656c75b97c3",
}


@pytest.mark.parametrize(("format", "recipe"), RELEASED)
def test_an_old_project_keeps_what_its_adapters_and_replies_depend_on(tmp_path, format, recipe):
    project = load_project(old(tmp_path, format, f"recipe: {recipe}\n"))
    assert requests_depend_on(project.recipe) == RELEASED[format, recipe]


def test_it_happens_once_with_a_backup_and_a_notice_and_keeps_comments(tmp_path, capsys):
    text = "# Our junction study\nrecipe: cpu  # for the laptop\nframes:\n  # Enough to read signs\n  size: 384\n"
    before = (old(tmp_path, 1, text) / "ror.yaml").read_text()
    project = load_project(tmp_path)
    after = (tmp_path / "ror.yaml").read_text()
    assert (project.recipe.frames.count, project.recipe.frames.size) == (4, 384)
    assert all(line in after for line in [*text.splitlines(), "format: 3", "count: 4 # kept from format 1"])
    backup = tmp_path / "backups" / "format-1"
    assert [(backup / name).read_text() for name in ("ror.yaml", "reports.csv")] == [before, "the earlier reports"]
    assert capsys.readouterr().err == (backup / "what-changed.txt").read_text()
    assert (load_project(tmp_path), (tmp_path / "ror.yaml").read_text()) == (project, after)
    assert capsys.readouterr().err == ""


def test_deleting_the_kept_lines_gives_todays_recipe(tmp_path):
    load_project(old(tmp_path, 1))
    lines = (tmp_path / "ror.yaml").read_text().splitlines(keepends=True)
    (tmp_path / "ror.yaml").write_text("".join(line for line in lines if "# kept" not in line))
    assert load_project(tmp_path).recipe == load_recipe("cpu")


@pytest.mark.parametrize("step", ["_back_up", "_keep_work", "write_text", "note_format"])
def test_a_kill_at_any_step_ends_in_the_same_project(tmp_path, monkeypatch, step):
    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(upgrade, step, killed)
        with pytest.raises(KeyboardInterrupt):
            load_project(old(tmp_path / "killed", 2))
    assert load_project(tmp_path / "killed").recipe == load_project(old(tmp_path / "whole", 2)).recipe
    assert "format: 2" in (tmp_path / "killed/backups/format-2/ror.yaml").read_text()


@pytest.mark.parametrize(
    ("recipe", "method"), [("cpu", "perception"), ("gpu-24gb", "perception"), ("paper", "captions")]
)
def test_format_1_finds_incidents_by_captions_only_under_the_papers_recipe(tmp_path, recipe, method):
    assert load_project(old(tmp_path, 1, f"recipe: {recipe}\n")).recipe.incidents.method == method


def test_a_file_that_has_never_run_takes_todays_values(tmp_path):
    assert load_project(old(tmp_path, 2, ran=False)).recipe == load_recipe("cpu")
    assert not (tmp_path / "backups").exists()


def test_with_no_format_line_a_project_is_in_the_format_of_its_last_run(tmp_path):
    (old(tmp_path, 1) / "ror.yaml").write_text("recipe: cpu\nannotations: train\n")
    assert point_project(tmp_path, None, {"incident_videos": [tmp_path]}).recipe.frames.count == 4


RETIRED = """traces:
  style: guided
  sentence_tokens: 9  # short
  retries: 5
perception:
  detector: {name: mine, price: {hour: 1}}
"""


def test_retired_settings_are_replaced_and_named(tmp_path, capsys):
    traces = load_project(old(tmp_path, 2, f"recipe: cpu\n{RETIRED}")).recipe.traces
    assert (traces.style, traces.retries) == ("assembled", 5)
    assert "# short" in (tmp_path / "ror.yaml").read_text()
    said = capsys.readouterr().err
    assert all(
        f"`{name}" in said for name in ("traces.style: guided", "traces.sentence_tokens", "perception.detector.price")
    )


def test_a_recipe_of_ones_own_is_copied_and_not_changed(tmp_path):
    (tmp_path / "ours.yaml").write_text(f"extends: demo\n{RETIRED}")
    recipe = load_project(old(tmp_path / "project", 1, "recipe: ../ours.yaml\n")).recipe
    assert (recipe.traces.retries, recipe.frames.count, recipe.answering.trace_tokens) == (5, 3, 144)
    assert (tmp_path / "ours.yaml").read_text() == f"extends: demo\n{RETIRED}"


def test_a_retired_setting_in_a_new_project_is_explained(tmp_path):
    (tmp_path / "ror.yaml").write_text("recipe: cpu\nincidents:\n  onset: {method: choose}\n")
    with pytest.raises(RorError, match=r"incidents\.onset\.method: this is gone"):
        load_project(tmp_path)


def test_a_wrong_setting_stops_it_with_nothing_changed(tmp_path):
    before = (old(tmp_path, 2, "recipe: cpu\nseed: many\n") / "ror.yaml").read_text()
    with pytest.raises(RorError, match="seed"):
        load_project(tmp_path)
    assert (tmp_path / "ror.yaml").read_text() == before


@pytest.mark.parametrize(("format", "thinking", "frames_as"), [(1, "optional", "images"), (2, "never", "video")])
def test_what_format_1_showed_its_models(tmp_path, format, thinking, frames_as):
    """Its served adapters got two think blocks, which was wrong. Its Qwen-VL saw images, which was not."""
    (tmp_path / "base").mkdir()
    (tmp_path / "base" / "config.json").write_text('{"model_type": "qwen3_vl"}')
    (tmp_path / "base" / "chat_template.jinja").write_text("<think>")
    models = {"vlm": {"name": "base", "server": {"url": "http://127.0.0.1:1/v1"}}, "text": {"name": "base"}}
    models = load_project(old(tmp_path, format, yaml.safe_dump({"recipe": "cpu", "models": models}))).recipe.models
    assert (models["vlm"].server.thinking, models["text"].frames_as) == (thinking, frames_as)


def test_the_backup_holds_no_pictures_and_is_as_private_as_the_settings(tmp_path):
    (old(tmp_path, 2) / "ror.yaml").chmod(0o600)
    for name in ("out/playable/a.mp4", "out/evidence/a.jpg", "out/submission.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    load_project(tmp_path)
    backup = tmp_path / "backups" / "format-2"
    assert [path.name for path in (backup / "out").iterdir()] == ["submission.csv"]
    assert {(folder / "ror.yaml").stat().st_mode & 0o777 for folder in (tmp_path, backup)} == {0o600}
