import json
from dataclasses import replace

import pytest

from ror_assets.project.settings.model import ModelSettings
from ror_assets.vlm.interface import Batch, Choice, Request, Sampling
from ror_assets.vlm.sampling import as_advised
from ror_assets.vlm.server.check import check_server
from ror_assets_tests.mock_server import MockServer, Raw, Say

BOUNDED = as_advised(Request("What happens?", 1000, seed=7, thinking=True), Sampling(1.0, 0.95, 20, 1.5))
LOOP = "A van brakes. " + "Wait, let me look at the van again. " * 40
SCHEMA = json.dumps({"type": "object", "properties": {"crash": {"type": "boolean"}}})


def ask(model, request=BOUNDED):
    [[reply]] = model.generate([Batch(None, (request,))])
    return reply


def looping(finish):
    return lambda call: "It stops." if "your notes" in call.prompt else Say(None, finish, {"reasoning": LOOP})


def test_vllm_samples_bounds_the_thinking_and_stops_loops_itself(serve, connect):
    server = serve()
    ask(connect(server, thinking="optional"))
    [call] = server.calls
    expected = {"temperature": 1.0, "top_p": 0.95, "top_k": 20, "presence_penalty": 1.5, "seed": 7, "max_tokens": 1000}
    assert expected.items() <= call.body.items()
    assert call.body["thinking_token_budget"] == 750
    assert call.body["repetition_detection"] == {"min_pattern_size": 16, "max_pattern_size": 256, "min_count": 4}


@pytest.mark.parametrize(
    ("kind", "finish", "limits"), [("vllm", "repetition", [1000, 250]), ("sglang", "length", [750, 250])]
)
def test_thinking_that_never_ends_is_followed_by_a_demand_for_the_answer(serve, connect, kind, finish, limits):
    server = serve(looping(finish))
    reply = ask(connect(server, kind=kind, thinking="optional"))
    assert (reply.text, reply.finish) == ("It stops.", "stop")
    assert [call.body["max_tokens"] for call in server.calls] == limits
    assert server.calls[1].body["chat_template_kwargs"] == {"enable_thinking": False}
    assert "A van brakes." in server.calls[1].prompt
    assert server.calls[1].prompt.count("Wait") == 1


def test_without_a_budget_the_request_is_the_released_one(serve, connect):
    server = serve(looping("length"))
    model = connect(server, thinking="optional", decoding="greedy")
    assert ask(model, Request("What happens?", thinking=True)).finish == "length"
    [call] = server.calls
    assert not {"thinking_token_budget", "repetition_detection", "presence_penalty", "seed"} & set(call.body)


def test_a_vllm_that_cannot_bound_thinking_is_cut_at_the_budget(serve, connect):
    refusal = Raw(400, {"error": {"message": "thinking_token_budget is set but reasoning_config is not configured."}})
    server = serve(lambda call: refusal if "thinking_token_budget" in call.body else "Yes")
    model = connect(server, thinking="optional")
    assert [ask(model).text, ask(model, replace(BOUNDED, seed=8)).text] == ["Yes", "Yes"]
    assert [call.body["max_tokens"] for call in server.calls] == [1000, 1000, 750]


def test_a_hosted_api_gets_no_field_of_an_engine(serve, connect):
    server = serve()
    ask(connect(server, kind="openai", thinking="always"))
    standard = {"model", "messages", "max_completion_tokens", "temperature", "top_p", "seed", "presence_penalty"}
    assert set(server.calls[0].body) == standard
    assert server.calls[0].body["max_completion_tokens"] == 1000


def test_a_model_that_always_thinks_can_sample_in_every_role(serve, connect):
    server = serve()
    model = connect(server, thinking="always", thinking_tokens=100, decoding="advised")
    ask(model, Request("What happens?", 5))
    list(model.choose([Batch(None, (Choice("Which?", ("A", "B")),))]))
    assert [(call.body["temperature"], call.body["thinking_token_budget"]) for call in server.calls] == [(0.6, 100)] * 2


class WithParser(MockServer):
    def _probe(self, call):
        thinks = call.body["chat_template_kwargs"]["enable_thinking"]
        return Say(None, "length", {"reasoning": "Let me see"}) if thinks else super()._probe(call)


@pytest.mark.parametrize(("kind", "warns"), [(MockServer, True), (WithParser, False)])
def test_a_schema_that_switches_thinking_off_is_announced(stack, connect, capsys, kind, warns):
    server = stack.enter_context(kind())
    ask(connect(server, thinking="optional"), Request("What happens?", thinking=True, schema=SCHEMA))
    assert ("--reasoning-parser" in capsys.readouterr().err) == warns
    settings = ModelSettings(name="mock", server={"url": server.url, "kind": "vllm", "thinking": "optional"})
    assert any("--reasoning-parser" in finding.fix for finding in check_server(settings)) == warns
