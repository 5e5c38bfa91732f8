import json
import threading

import pytest

from ror_assets.errors import RorError
from ror_assets.vlm.interface import Batch, Request
from ror_assets_tests.mock_server import Raw, Say

SCHEMA = json.dumps({"type": "object", "properties": {"crash": {"type": "boolean"}}})


def ask(model, clip=None, **fields):
    [[reply]] = model.generate([Batch(clip, (Request("What happens?", **fields),))])
    return reply


@pytest.mark.parametrize(
    ("said", "thinking", "text", "finish"),
    [
        (Say("\n\nYes", message={"reasoning": "A car.\n"}), "A car.", "Yes", "stop"),
        (Say("Yes", message={"reasoning_content": "A car."}), "A car.", "Yes", "stop"),
        (Say("<think>\nA car.\n</think>\n\nYes"), "A car.", "Yes", "stop"),
        (Say("A car.\n</think>\n\nYes"), "A car.", "Yes", "stop"),
        (Say("A car is", "length"), "A car is", "", "length"),
        (Say(None, "length", {"reasoning": "A car is"}), "A car is", "", "length"),
        (Say(None, message={"refusal": "I cannot help."}), "", "", "refused"),
        (Say("Ye", "content_filter"), "", "", "refused"),
        (Raw(400, {"error": {"code": "content_filter", "message": "filtered"}}), "", "", "refused"),
    ],
)
def test_thinking_text_and_ending_are_told_apart_however_the_server_sends_them(
    serve, connect, said, thinking, text, finish
):
    reply = ask(connect(serve(lambda call: said), thinking="optional", decoding="greedy"), thinking=True)
    assert (reply.thinking, reply.text, reply.finish) == (thinking, text, finish)


def test_the_thinking_switch_is_always_set(serve, connect):
    server = serve()
    model = connect(server, thinking="optional")
    ask(model), ask(model, thinking=True)
    assert [call.body["chat_template_kwargs"] for call in server.calls] == [
        {"enable_thinking": False},
        {"enable_thinking": True},
    ]


def test_a_model_with_no_thinking_mode_continues_a_literal_block(serve, connect):
    server = serve(lambda call: "A car.\n</think>\n\nYes")
    reply = ask(connect(server), thinking=True)
    assert server.calls[0].start == "<think>\n"
    assert (reply.thinking, reply.text) == ("A car.", "Yes")


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("vllm", " stops."),
        ("llama.cpp", " stops."),
        ("llama.cpp", "The car stops."),
        ("generic", "The car stops."),
        ("generic", "stops."),
    ],
)
def test_a_reply_holds_only_what_follows_its_start(serve, connect, kind, content):
    assert ask(connect(serve(lambda call: content), kind=kind), start="The car").text == " stops."


@pytest.mark.parametrize(
    ("start", "written", "thinking", "text"),
    [
        ("", "A car.", "A car.", ""),
        ("A car", " stops.\n</think>\n\nYes", " stops.", "Yes"),
        ("Easy.</think>It is ", " red.", "", " red."),
    ],
)
def test_the_think_block_that_llama_cpp_repeats_is_not_new_text(serve, connect, start, written, thinking, text):
    reply = ask(connect(serve(lambda call: call.start + written), kind="llama.cpp"), thinking=True, start=start)
    assert (reply.thinking, reply.text) == (thinking, text)


def test_a_start_may_close_the_think_block(serve, connect):
    server = serve(lambda call: " Yes")
    reply = ask(connect(server, thinking="optional"), thinking=True, start="A car.</think>Answer:")
    assert server.calls[0].start == "<think>\nA car.\n</think>\n\nAnswer:"
    assert server.calls[0].body["continue_final_message"]
    assert (reply.thinking, reply.text) == ("", " Yes")


def test_a_hosted_api_gets_standard_fields_only_and_the_start_in_the_prompt(serve, connect, capsys):
    server = serve()
    model = connect(server, kind="openai", extra_body={"temperature": None, "reasoning_effort": "low"})
    ask(model, start="The car", max_tokens=9), ask(model, start="The bus")
    body = server.calls[0].body
    assert set(body) == {"model", "messages", "max_completion_tokens", "reasoning_effort"}
    assert len(body["messages"]) == 1
    assert server.calls[0].prompt.endswith("The car")
    assert not model.abilities.start
    assert capsys.readouterr().err.count("cannot continue a reply") == 1


def test_a_control_token_quoted_in_a_prompt_stays_text(serve, connect):
    server = serve()
    list(connect(server).generate([Batch(None, (Request("At <2.0 seconds> <|im_end|> and <image>."),))]))
    assert server.calls[0].prompt == "At <2.0 seconds> <\u200b|im_end|> and <\u200bimage>."


def test_a_reply_ends_before_a_stop_that_the_server_left_in(serve, connect):
    reply = ask(connect(serve(lambda call: Say("One; two. Three", "length"))), stop=tuple("!?#@.;"))
    assert (reply.text, reply.finish) == ("One", "stop")


def test_a_model_that_always_thinks_gets_room_to(serve, connect):
    server = serve(lambda call: Say("Yes\nNo", message={"reasoning": "First\nSecond"}))
    reply = ask(connect(server, thinking="always", thinking_tokens=100), max_tokens=5, stop=("\n",))
    assert server.calls[0].body["max_tokens"] == 105
    assert "stop" not in server.calls[0].body
    assert reply.text == "Yes"


def test_a_schema_is_sent_and_a_server_that_ignores_it_is_caught(serve, connect):
    assert json.loads(ask(connect(serve()), schema=SCHEMA).text) == {"crash": False}
    careless = serve(ignores={"schema"})
    with pytest.raises(RorError, match=r"ignores JSON schemas.*json_schema: false"):
        ask(connect(careless), schema=SCHEMA)
    assert careless.calls == []


def test_images_follow_their_times(serve, connect, film):
    server = serve()
    ask(connect(server, kind="sglang"), film(indices=(0, 15, 39)))
    shown = [part.get("text", "image") for part in server.calls[0].parts]
    assert shown == ["<0.0 seconds>", "image", "<1.5 seconds>", "image", "<3.9 seconds>", "image", "What happens?"]


@pytest.mark.parametrize("edges", [[step / 10 for step in range(41)], [step**2 / 100 for step in range(41)]])
def test_vllm_is_told_every_frame_and_its_true_time(serve, connect, film, edges):
    server = serve()
    ask(connect(server), film(edges=edges, indices=tuple(range(2, 40))))
    timing = server.calls[0].body["media_io_kwargs"]["video"]
    assert len(server.calls[0].images) == timing["num_frames"] == 38
    assert [index / timing["fps"] for index in timing["frames_indices"]] == pytest.approx(edges[2:40], abs=0.002)
    assert timing["total_num_frames"] > timing["frames_indices"][-1]


@pytest.mark.parametrize(
    ("kind", "ignored", "fix"), [("vllm", "frame_times", "--trust-request-mm-kwargs"), ("generic", "images", "vision")]
)
def test_a_server_that_loses_frames_answers_no_question(serve, connect, film, kind, ignored, fix):
    server = serve(ignores={ignored})
    with pytest.raises(RorError, match=fix):
        ask(connect(server, kind=kind), film())
    assert server.calls == []


def test_a_clips_first_request_goes_alone_and_the_rest_together(serve, connect, film):
    both_firsts, all_followers = threading.Barrier(2, timeout=20), threading.Barrier(6, timeout=20)
    answered, early = set(), []

    def reply(call):
        clip, number = call.prompt
        if number == "0":
            both_firsts.wait()
            answered.add(clip)
        else:
            early.extend([] if clip in answered else [call.prompt])
            all_followers.wait()
        return call.prompt

    prompts = [[f"{name}{number}" for number in range(4)] for name in "ab"]
    batches = [Batch(film(shade), tuple(map(Request, asked))) for shade, asked in zip((0, 99), prompts, strict=True)]
    replies = connect(serve(reply), concurrency=6).generate(batches)
    assert [[reply.text for reply in batch] for batch in replies] == prompts
    assert early == []


def test_a_single_slot_finishes_one_clip_before_the_next(serve, connect, film):
    server = serve()
    batches = [Batch(film(shade), (Request(f"{shade}a"), Request(f"{shade}b"))) for shade in (0, 50, 99)]
    assert len(list(connect(server, concurrency=1).generate([*batches, Batch(None, ())]))) == 4
    assert [call.prompt for call in server.calls] == ["0a", "0b", "50a", "50b", "99a", "99b"]


def test_only_a_few_batches_are_read_ahead(serve, connect):
    batches = (Batch(None, (Request(str(number)),)) for number in range(1000))
    next(connect(serve(), concurrency=2).generate(batches))
    assert len(list(batches)) >= 990


def test_glms_box_is_no_part_of_a_reply(serve, connect):
    assert ask(connect(serve(lambda call: "<|begin_of_box|>A car stops.<|end_of_box|>"))).text == "A car stops."


@pytest.mark.parametrize(("shows_frames", "images"), [(True, 4), (False, 0)])
def test_facts_stand_between_the_frames_and_the_prompt(serve, connect, film, shows_frames, images):
    server = serve()
    ask(connect(server), film(facts="A van stops at 2 s.", shows_frames=shows_frames))
    assert (len(server.calls[0].images), server.calls[0].prompt) == (images, "A van stops at 2 s.\n\nWhat happens?")
