import pytest
import yaml

from ror_assets.project.editing import REMOVE, edited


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
