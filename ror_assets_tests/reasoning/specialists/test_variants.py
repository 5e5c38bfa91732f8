import pytest

from ror_assets.errors import RorError
from ror_assets.project.config import load_project
from ror_assets.reasoning.specialists.roster import roster
from ror_assets_tests.projects import configure


@pytest.fixture
def variants(tmp_path):
    def read(text, **settings):
        (tmp_path / "sweep.yaml").write_text(text)
        project = load_project(configure(tmp_path, recipe="cpu", variants="sweep.yaml", **settings))
        return {one.name: one for one in roster(project) if one.role == "variant"}

    return read


def test_named_variants_are_crossed_with_the_grid_and_with_the_models(variants):
    text = """
    frames: {size: 96}
    variants:
      short: {answering: {answer_tokens: 8}}
      other: {model: acme/other}
    grid:
      frames: {count: [2, 4]}
    """
    found = {name: one.specialist for name, one in variants(text, evaluate={"models": ["vlm", "vlm_4bit"]}).items()}
    assert list(found) == [f"{stem}-count{n}" for stem in ("short-vlm", "short-vlm_4bit", "other") for n in (2, 4)]
    short, other = found["short-vlm_4bit-count4"], found["other-count2"]
    assert (short.frames.count, short.frames.size, short.model.quantization) == (4, 96, "nf4")
    assert (short.answering.answer_tokens, other.model.name) == (8, "acme/other")
    assert other.answering.answer_tokens != 8


def test_a_variant_is_trained_only_if_its_specialists_adapter_does_not_fit_it(variants):
    changes = {"a": "frames.count: 1", "b": "answering.votes: 3", "c": "training.lora.rank: 2", "d": "model: a/b"}
    found = variants(
        "specialist: recite\nvariants:\n" + "".join(f"  {key}: {{{one}}}\n" for key, one in changes.items())
    )
    assert [one.borrows for one in found.values()] == [True, True, False, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("frames: {count: 2}", "has no `variants` and no `grid`"),
        ("variants: [a, b]", "must hold `name: value` lines"),
        ("grid: {frames.cuont: [1, 2]}", "Did you mean `count`"),
        ("grid: {frames.count: [0, 2]}", "the variant `count0`"),
        ("grid: {frames.count: []}", "lists no value"),
        ("grid: {frames.count: [2, 2]}", "two variants the name `count2`"),
        (f"grid: {{frames.count: {list(range(1, 10))}, frames.size: {list(range(40, 49))}}}", "81 variants"),
        ("variants: {recite: {}}", "Another system has the name `recite`"),
        ("variants: {../up: {}}", "Rename it"),
        ("variants: {a: {model: vml}}", "Did you mean `vlm`"),
        ("variants: {a: {specialist: recit}}", "Did you mean `recite`"),
        ("variants: {a: {training: {epochs: 2}}}", "names no `specialist`"),
    ],
)
def test_a_file_that_cannot_be_meant_is_refused(variants, text, message):
    with pytest.raises(RorError, match=message):
        variants(text)


def test_frames_gather_by_default_only_for_an_adapter_that_is_trained_on_them(variants):
    text = (
        "variants: {a: {specialist: reason}, b: {specialist: recite}, c: {specialist: recite, frames.spacing: events}}"
    )
    found = variants(text, specialists={"recite": {"adapter": "mine"}})
    assert [one.specialist.frames.spacing for one in found.values()] == ["events", "even", "events"]
