import pytest

from ror_assets.errors import RorError
from ror_assets.project.config import load_project, point_project
from ror_assets.project.recipes import load_recipe, recipe_names


def project(folder, text, encoding="utf-8"):
    (folder / "ror.yaml").write_bytes(text.encode(encoding))
    return load_project(folder)


def refusal(folder, text):
    with pytest.raises(RorError) as error:
        project(folder, text)
    return str(error.value)


@pytest.mark.parametrize("name", recipe_names())
def test_each_shipped_recipe_loads(name):
    assert list(load_recipe(name).specialists) == ["reason", "recite"]


def test_an_override_changes_one_value_and_keeps_its_neighbours(tmp_path):
    recipe = project(
        tmp_path, "recipe: cpu\nspecialists:\n  recite:\n    training:\n      learning_rate: 1e-5\n"
    ).recipe
    assert recipe.specialists["recite"].training.learning_rate == 0.00001
    assert recipe.specialists["recite"].model == "vlm"
    assert recipe.specialists["reason"] == load_recipe("cpu").specialists["reason"]


def test_all_errors_are_listed_at_once(tmp_path):
    message = refusal(
        tmp_path,
        "recipe: cpu\nVideos: clips\nmissing_videos: maybe\nframes:\n  cuont: 4\n  size: -1\njudge:\n  model: vml\n",
    )
    assert "5 errors" in message
    assert "Videos: no such setting. Did you mean `videos`?" in message
    assert "frames.cuont: no such setting. Did you mean `count`?" in message
    assert "frames.size" in message
    assert "judge.model: `vml` is not a key of `models`. Did you mean `vlm`?" in message
    assert "'stop' or 'skip'" in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed: 1\nframes: {count: 2}\nseed: 2\n", "line 3: `seed` is already set on line 1"),
        ("frames:\n\tcount: 4\n", "line 2: not valid YAML"),
        ("recipe:cpu\n", "space after each colon"),
        ("recipe: cpuu\n", "Did you mean `cpu`?"),
        ("format: 4\nnew_thing: 1\n", "newer than this release"),
        ("frames: {count: yes}\n", "frames.count"),
        ("incidents: clips\n", "incident_videos"),
        ("judge: {policy: only_raeson}\n", "only_reason"),
        ("specialists:\n  base: {model: vlm, target: answer}\n", "another system has this name"),
        ("judge:\n  outside:\n    reason: {path: a.csv}\n", "another system has this name"),
        ("a: " + "[" * 5000 + "]" * 5000, "nested"),
        (
            "a: &a [1, 1]\n"
            + "".join(f"{n}: &{n} [{f'*{p}, ' * 9}]\n" for p, n in zip("abcdefg", "bcdefgh", strict=True)),
            "values",
        ),
        ("#" * 300_000, "256 KiB"),
    ],
    ids=range(13),
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, text, cause):
    assert cause in refusal(tmp_path, text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    loaded = project(tmp_path, "recipe: CPU\r\nvideos: vidéos\r\nframes:\r\n  # count: 2\r\n", encoding)
    assert loaded.inputs.videos == tmp_path / "vidéos"
    assert loaded.recipe == load_recipe("cpu")


def test_a_tilde_that_names_no_user_is_part_of_the_name(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    loaded = project(tmp_path, "recipe: cpu\nvideos: ~videos\ntest: ~/test.json\nmodels:\n  vlm: {name: ~model}\n")
    assert (loaded.inputs.videos, loaded.inputs.test) == (tmp_path / "~videos", tmp_path / "home" / "test.json")
    assert "neither a shipped recipe nor a file" in refusal(tmp_path, "recipe: ~mine.yaml\n")


def test_a_specialist_can_be_removed_and_another_added(tmp_path):
    text = "recipe: cpu\nspecialists:\n  reason: off\n  third: {model: vlm, target: answer}\n"
    assert list(project(tmp_path, text).recipe.specialists) == ["recite", "third"]


def test_a_served_model_can_be_loaded_in_process_instead(tmp_path):
    assert project(tmp_path, "recipe: paper\nmodels:\n  glm: {server: off}\n").recipe.models["glm"].server is None


def test_a_recipe_file_extends_another(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: cpu\nseed: 7\n")
    assert project(tmp_path, "recipe: mine.yaml\n").recipe == load_recipe("cpu").model_copy(update={"seed": 7})
    (tmp_path / "mine.yaml").write_text("extends: mine.yaml\n")
    assert "extends itself" in refusal(tmp_path, "recipe: mine.yaml\n")


def test_init_writes_paths_that_hold_from_any_folder(tmp_path, ror, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a: #1.json").write_text("{}")
    assert ror("init", "p", "--annotations", "a: #1.json", "--videos", "p/videos", "--recipe", "cpu").code == 0
    (tmp_path / "p").rename(tmp_path / "moved")
    inputs = load_project(tmp_path / "moved").inputs
    assert (inputs.annotations, inputs.videos) == (tmp_path / "a: #1.json", tmp_path / "moved" / "videos")


def test_init_leaves_an_existing_project_alone(tmp_path, ror):
    project(tmp_path, "seed: 3\n")
    outcome = ror("init", tmp_path)
    assert outcome.code == 1
    assert "already exists" in outcome.err
    assert (tmp_path / "ror.yaml").read_text() == "seed: 3\n"


def test_pointing_a_project_at_other_clips_keeps_its_settings_and_comments(tmp_path):
    project(tmp_path, "recipe: cpu\nseed: 3  # why\n")
    assert point_project(tmp_path, None, {"incident_videos": [tmp_path / "clips"]}).recipe.seed == 3
    point_project(tmp_path, None, {"incident_videos": [tmp_path / "more clips"]})
    assert "seed: 3  # why" in (tmp_path / "ror.yaml").read_text()


def test_heatmaps_of_an_earlier_command_are_not_kept(tmp_path):
    point_project(tmp_path, "cpu", {"heatmaps": tmp_path / "gaze"})
    assert point_project(tmp_path, None, {"heatmaps": None}).inputs.heatmaps is None


def test_a_link_to_a_clip_keeps_its_name(tmp_path):
    (tmp_path / "9f86d0").touch()
    (tmp_path / "12.mp4").symlink_to(tmp_path / "9f86d0")
    inputs = point_project(tmp_path / "out", "cpu", {"incident_videos": [tmp_path / "12.mp4"]}).inputs
    assert inputs.incident_videos == (tmp_path / "12.mp4",)


def test_report_leaves_someone_elses_reports_alone(tmp_path, ror):
    (tmp_path / "reports.csv").write_text("mine")
    assert "reports.csv would be overwritten" in ror("report", tmp_path, "--out", tmp_path).err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_address_in_place_of_a_servers_settings_is_not_quoted(tmp_path):
    message = refusal(tmp_path, "recipe: cpu\nmodels:\n  vlm: {server: 'http://me:hunter2@127.0.0.1/v1'}\n")
    assert "models.vlm.server" in message
    assert "hunter2" not in message
