from pathlib import Path

import pytest
import yaml

from ror_assets.project.config import change_settings
from ror_assets.project.editing import REMOVE, edited
from ror_assets.project.yaml_file import parse_settings


@pytest.mark.parametrize(
    "value", ["no", "12:30", "007", "a: b # c", "é", None, 1e-5, [[0.1, 0.2], [0.3, 1]], {"on": "off"}]
)
def test_a_value_is_read_back_as_it_was_given(value):
    text = edited("switch: off\nrate: 1.0e-4\n", {("a", "b"): value})
    assert yaml.safe_load(text) == {"switch": False, "rate": 1e-4, "a": {"b": value}}


@pytest.mark.parametrize("key", ["yes", "12", "north gate"])
def test_a_key_is_read_back_as_text(key):
    assert yaml.safe_load(edited("", {("cameras", key, "kind"): "fixed"})) == {"cameras": {key: {"kind": "fixed"}}}


def test_a_section_does_not_change_with_its_alias():
    text = edited("a: &both {x: 1}\nb: *both\n", {("a", "x"): 2})
    assert yaml.safe_load(text) == {"a": {"x": 2}, "b": {"x": 1}}


@pytest.mark.parametrize(
    "text", ["a:\n  x: 1\n# About b\nb: 2\n", "a:\n  x: 1\n  # About b\n  y: 1\nb: 2\n", "# About b\nb: 2\n"]
)
def test_comments_outlast_the_line_before_them(text):
    after = edited(text, {("a", "x"): REMOVE})
    assert "# About b" in after
    assert "x" not in (yaml.safe_load(after).get("a") or {})


def test_a_file_of_comments_alone_keeps_them():
    assert edited("# Later\n", {("seed",): 1}) == "# Later\nseed: 1\n"


@pytest.mark.parametrize(
    "text", ["a: {x: 1} # Mine\nc: 3\n", "{a: {x: 1}, c: 3} # Mine\n", "# Mine\na: {x: 1}\n\n# More\nc: 3\n"]
)
def test_a_marked_line_can_be_deleted_from_a_section_in_braces(text):
    after = edited(text, {("a", "y"): [2], ("a", "b", "z"): 2}, "kept")
    assert yaml.safe_load(after) == {"a": {"x": 1, "y": [2], "b": {"z": 2}}, "c": 3}
    left = "".join(line for line in after.splitlines(keepends=True) if "# kept" not in line)
    assert yaml.safe_load(left) == {"a": {"x": 1, "b": None}, "c": 3}
    assert "# Mine" in left


@pytest.mark.parametrize("own", ["", "  x: 5\n"])
def test_an_inherited_key_is_cleared_in_that_section_alone(own):
    after = edited(f"a: &both\n  x: 1\n  y: 2\nb:\n  <<: *both\n{own}c:\n  <<: *both\n", {("b", "x"): REMOVE})
    assert yaml.safe_load(after) == {"a": {"x": 1, "y": 2}, "b": {"y": 2}, "c": {"x": 1, "y": 2}}


@pytest.mark.parametrize("value", [[[3, 4]], {}, REMOVE])
def test_the_comments_in_and_below_a_list_outlast_it(value):
    text = "a:\n  x: # Areas\n    # First\n    - [1, 2] # Tree\n    - 7\n  # About y\n  y: 1\n"
    after = edited(text, {("a", "x"): value})
    assert [after.count(f"# {words}") for words in ("Areas", "First", "Tree", "About y")] == [1] * 4
    assert yaml.safe_load(after)["a"] == ({"y": 1} if value is REMOVE else {"x": value, "y": 1})


def test_a_camera_is_named_as_it_is_written():
    text = "cameras:\n  01: {}\n  1: {}\n  010: {kind: fixed}\n  no: {}\n"
    assert list(parse_settings(Path(), text)["cameras"]) == ["01", "1", "010", "no"]
    cameras = parse_settings(Path(), edited(text, {("cameras", "010", "threshold"): 0.5}))["cameras"]
    assert (len(cameras), cameras["010"]) == (4, {"kind": "fixed", "threshold": 0.5})


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    real = tmp_path / "secret.yaml"
    real.write_text("recipe: cpu\n")
    real.chmod(0o600)
    (tmp_path / "ror.yaml").symlink_to(real)
    change_settings(tmp_path, {("seed",): 3})
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("recipe: cpu\nseed: 3\n", 0o600)
    assert (tmp_path / "ror.yaml").is_symlink()
