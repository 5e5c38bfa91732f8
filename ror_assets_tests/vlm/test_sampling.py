import json

import pytest
from pydantic import ValidationError

from ror_assets.incidents.captions.asking import request, sentences
from ror_assets.project.recipes import load_recipe
from ror_assets.project.settings.incidents import OnsetSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.traces import TraceSettings
from ror_assets.reasoning.traces.writer import write_traces
from ror_assets.vlm.interface import Abilities, Reply, Sampling
from ror_assets.vlm.loops import loop_size, without_loop
from ror_assets.vlm.sampling import advised_sampling
from ror_assets_tests.scripted import ScriptedModel, make_clip, make_item

QWEN = Abilities(thinking=True, sampling=Sampling(1.0, 0.95, 20, 1.5))


def trace_requests(settings, abilities=QWEN):
    model = ScriptedModel(lambda clip, request: "No trace.", abilities=abilities)
    write_traces(model, [make_item()], {"a.mp4": make_clip()}, settings, seed=0)
    return model.requests


@pytest.mark.parametrize("recipe", ["paper", "gpu-24gb"])
def test_the_gpu_recipes_never_think_greedily_and_repeat_exactly(recipe):
    settings = load_recipe(recipe).traces
    requests = trace_requests(settings)
    assert {(one.temperature, one.top_k, one.presence_penalty, one.stop_loops) for one in requests} == {
        (1.0, 20, 1.5, True)
    }
    assert all(settings.max_tokens - one.thinking_budget >= 1500 for one in requests)
    assert len({one.seed for one in requests}) == len(requests) == 3
    assert trace_requests(settings) == requests


def test_decoding_is_greedy_only_by_choice_and_for_a_model_that_cannot_think():
    greedy = TraceSettings(style="whole", decoding="greedy")
    assert [trace_requests(one)[0].temperature for one in (TraceSettings(style="whole"), greedy)] == [1, 0]
    assert trace_requests(TraceSettings(style="whole"), Abilities())[0].temperature == 0
    assert "decoding" not in greedy.output_settings()


def test_incident_stages_sample_their_thinking():
    model, incidents = ScriptedModel(abilities=QWEN), load_recipe("paper").incidents
    asked = [request(model, stage, "When?", 3) for stage in (incidents.onset, incidents.reports, incidents.ensemble)]
    assert [(one.temperature, one.thinking_budget) for one in asked] == [(1.0, 6144), (1.0, 6144), (0, None)]


@pytest.mark.parametrize("values", [{"thinking_budget": 8, "decoding": "greedy"}, {"thinking_budget": 32}])
def test_a_budget_that_could_not_act_is_refused(values):
    with pytest.raises(ValidationError, match="thinking_budget"):
        OnsetSettings(max_tokens=32, **values)


def test_sampling_comes_from_the_name_and_else_from_the_models_own_files(tmp_path):
    (tmp_path / "generation_config.json").write_text(json.dumps({"do_sample": True, "temperature": 0.7, "top_k": 40}))
    names = ("Qwen/Qwen3.6-27B", "Qwen/Qwen3-VL-235B-A22B-Thinking", "openai/gpt-oss-120b", "someone/other")
    assert [advised_sampling(ModelSettings(name=name), tmp_path) for name in names] == [
        Sampling(1.0, 0.95, 20, 1.5),
        Sampling(0.6, 0.95, 20),
        Sampling(1.0, 1.0),
        Sampling(0.7, 1.0, 40),
    ]


@pytest.mark.parametrize(
    ("tokens", "size"),
    [
        ([*range(100, 150), *list(range(30)) * 4], 30),
        ([*range(100, 150), *list(range(30)) * 3], 0),
        ([5] * 64, 16),
        ([*range(100, 200), *[0, 1] * 10], 0),
        ([], 0),
    ],
)
def test_a_loop_is_a_long_pattern_four_times_over(tokens, size):
    assert loop_size(tokens) == size


def test_a_loop_is_cut_back_to_its_first_round():
    assert without_loop("A van brakes." + " Wait, is it really a van?" * 9) == "A van brakes. Wait, is it really a van?"
    assert without_loop("A van brakes.") == "A van brakes."


def test_a_caption_loses_glms_box():
    assert sentences(Reply("<|begin_of_box|>A van brakes.<|end_of_box|>")) == "A van brakes."
