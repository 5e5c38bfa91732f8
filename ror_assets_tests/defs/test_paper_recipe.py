import json
import zlib

import pytest

from ror_assets.dataset.intake import read_questions
from ror_assets.dataset.submissions import check_submission
from ror_assets.project.recipes import load_recipe
from ror_assets.reasoning.training.adapters import read_adapter
from ror_assets.sample.dataset import write_sample
from ror_assets_tests.mock_server import MockServer
from ror_assets_tests.projects import annotated, configure, table

SERVED = ("glm", "gpt_oss", "qwen_vl", "qwen_next")


def test_the_paper_recipe_casts_the_papers_models():
    recipe = load_recipe("paper")
    reason, recite = recipe.specialists.values()
    incidents = recipe.incidents

    def cast(key):
        return recipe.models[key].name, recipe.models[key].quantization

    assert cast(recipe.traces.model) == cast(reason.model) == ("Qwen/Qwen3.5-9B", None)
    assert (cast(recite.model), cast(recipe.judge.model)) == (("Qwen/Qwen3.6-27B", "nf4"), ("Qwen/Qwen3.6-27B", None))
    assert (recipe.frames.count, reason.target, recite.target) == (64, "trace", "answer")
    stages = (incidents.captions.model, incidents.onset.model, *incidents.reports.models, incidents.ensemble.model)
    assert [cast(key)[0].split("/")[1] for key in stages] == [
        "GLM-4.5V",
        "gpt-oss-120b",
        "GLM-4.5V",
        "Qwen3-VL-235B-A22B-Thinking",
        "Qwen3-Next-80B-A3B-Instruct",
    ]
    assert sum(words for _, words in recipe.traces.floors) < 429


def test_the_24_gb_recipe_needs_no_server():
    assert [model.server for model in load_recipe("gpu-24gb").models.values()] == [None, None]


def reply(call):
    """Each window's report is worded differently, or there would be nothing to merge."""
    caption = f"A van runs into car {zlib.crc32(repr((call.images, call.body['model'])).encode())} ahead."

    def fitting(schema):
        if "$ref" in schema:
            return fitting(call.schema["$defs"][schema["$ref"].split("/")[-1]])
        if "anyOf" in schema:
            return fitting(schema["anyOf"][0])
        if "enum" in schema:
            return schema["enum"][-1]
        if "properties" in schema:
            return {name: fitting(entry) for name, entry in schema["properties"].items()}
        return {"integer": schema.get("minimum", 1), "boolean": True, "array": []}.get(schema["type"], caption)

    return json.dumps(fitting(call.schema)) if call.schema else caption


@pytest.mark.slow
def test_the_whole_graph_runs_on_a_tiny_qwen_with_qlora_and_a_refit(ror, tmp_path):
    from ror_assets_tests.tiny_models import tiny_qwen
    from ror_assets_tests.tiny_roberta import tiny_roberta

    sample = write_sample(tmp_path / "sample", videos=3, test_videos=1, incident_videos=1)
    qwen = {"name": str(tiny_qwen(tmp_path / "qwen"))}
    with MockServer(reply) as server:
        project = configure(
            tmp_path / "project",
            recipe="paper",
            **annotated(sample),
            incident_videos=str(sample.incidents),
            refit=True,
            models=dict.fromkeys(("reasoner", "reciter", "judge"), qwen)
            | {key: {"server": {"url": server.url}} for key in SERVED},
            scoring=tiny_roberta(tmp_path / "roberta"),
            frames={"count": 2, "size": 64},
            traces={"max_tokens": 2, "retries": 0},
            answering={"trace_tokens": 3, "answer_tokens": 3, "closed_tokens": 3},
        )
        ran = ror("run", "-p", project, "--json")
    assert ran.code == 0, ran.err
    assert {"run_report", "registered_system", "refit_traces", "incident_pages"} <= set(json.loads(ran.out)["made"])
    assert not check_submission(read_questions(sample.test), project / "out" / "submission.csv").errors

    for name, quantization in (("reason", None), ("recite", "nf4")):
        tuned, refit = (
            read_adapter(project / table(project, asset).path[0])
            for asset in (f"{name}_adapter", f"{name}_refit_adapter")
        )
        assert (tuned.clips, refit.clips) == (1, 3)
        assert tuned.recipe["model"]["quantization"] == quantization
        assert min(tuned.logit_change, refit.logit_change) > 0

    assert {call.body["model"] for call in server.calls} == {load_recipe("paper").models[key].name for key in SERVED}
    candidates = table(project, "candidate_reports")
    assert len(candidates) == candidates.report.count() == 2 * 4
