"""The examples of docs/python.md, as they stand there."""

import re
from pathlib import Path

import pytest
import yaml

import ror_assets as ror
from ror_assets.defs.build import declare, definitions_for
from ror_assets.project.config import load_project
from ror_assets_tests.projects import configure, table

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
FILES = {name: text for text, name in re.findall(r"```\w+\n((?:#|--) (\S+)\n.*?)```", PAGE, re.DOTALL)}


def add(folder, name, text=None):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text or FILES[name], encoding="utf-8")


def test_the_specialist_answers_the_open_questions(start, make):
    folder = start(3, ("bcq", "open_qa"), own_specialists={"parrot": "parrot.py"})
    add(folder, "parrot.py")
    make(folder, "parrot_candidates")
    assert set(table(folder, "parrot_candidates").answer) == {max(table(folder, "training_items").answer, key=len)}


def test_the_first_example_runs_a_project_and_reads_a_table(start, monkeypatch, capsys):
    monkeypatch.chdir(start(3, ("bcq",)))
    example = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
    exec(example.replace("my-project", "."), {})
    assert "holdout" in capsys.readouterr().out
    project = ror.open_project()
    assert project.run(["splits"])["made"] == {}
    with pytest.raises(ror.RorError, match="Did you mean `splits`"):
        project.table("split")


def test_own_assets_and_queries_read_ours_and_follow_their_code(start, make):
    folder = start(1, ("bcq", "mcq"))
    for name in ("defs/long_questions.py", "dbt_like_sql/questions_by_task.sql"):
        add(folder, name)
    add(folder, "dbt_like_sql/all_of_them.sql", "\ufeffSELECT sum(questions) AS n FROM Questions_By_Task; -- A total")
    wanted = ("long_questions", "all_of_them")
    make(folder, *wanted)
    assert list(table(folder, "questions_by_task").task) == ["bcq", "mcq"]
    assert table(folder, "all_of_them").n[0] == len(table(folder, "canonical_annotations"))
    assert len(table(folder, "long_questions")) > 0
    add(folder, "defs/long_questions.py", FILES["defs/long_questions.py"] + "    # A comment.\n")
    assert make(folder, *wanted) == set()
    add(folder, "defs/long_questions.py", FILES["defs/long_questions.py"].replace("> 5", "> 500"))
    assert make(folder, *wanted) == {"long_questions"}
    assert table(folder, "long_questions").empty


def test_an_own_asset_supplies_annotations(start, make):
    folder = start(1, ("bcq",))
    add(folder, "defs/labelled.py")
    versions = set()
    for label, expected in (("Yes", {"raw_annotations"}), ("Yes", set()), ("No", {"raw_annotations"})):
        add(folder, "export.csv", f"file,label\nwet.mp4,{label}\n")
        assert make(folder, "raw_annotations") == {"labelled", *expected}
        assert list(table(folder, "raw_annotations").query("video_id == 'wet.mp4'").answer) == [label]
        versions.add(declare(load_project(folder)).graph.nodes["annotation_files"].version)
    assert len(versions) == 1
    spec = definitions_for(load_project(folder)).resolve_assets_def("raw_annotations").get_asset_spec()
    assert {dep.asset_key.to_user_string() for dep in spec.deps} == {"annotation_files", "labelled"}


def test_an_own_asset_supplies_candidates(start, make):
    folder = configure(start(3, ("bcq",)), **yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1]))
    add(folder, "defs/always_yes.py")
    make(folder, "outside_candidates")
    offered = table(folder, "outside_candidates")
    assert (set(offered.system), set(offered.answer)) == ({"always_yes"}, {"Yes"})
    assert set(offered.subset) == {"validation", "holdout"}
    assert make(folder, "outside_candidates") == set()


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("defs/a.py", "x = 1\nimport nothing_of_that_name", r"a\.py, line 2: ModuleNotFoundError"),
        ("defs/a.py", "import dagster as dg\n@dg.asset\ndef splits(): ...", "Two assets are named `splits`"),
        ("dbt_like_sql/a.sql", "SELECT * FROM split", "reads `split`, which is no asset. Did you mean `splits`"),
        ("dbt_like_sql/a.sql", "SELECT FROM WHERE (", "not valid SQL"),
        ("dbt_like_sql/a.sql", "SELECT 1; DROP TABLE splits", "one SELECT"),
        ("dbt_like_sql/My query.sql", "SELECT 1", "Rename it"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(tmp_path, name, text, words):
    add(configure(tmp_path, recipe="cpu"), name, text)
    with pytest.raises(ror.RorError, match=words):
        declare(load_project(tmp_path))
