"""What a server changes without saying so: its weights, a prompt, or a video's times and size."""

from itertools import count

import pytest
from transformers.video_utils import VideoMetadata

from ror_assets.errors import RorError
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.vlm.backends import open_model
from ror_assets.vlm.interface import Batch, Request
from ror_assets_tests.mock_server import Say


@pytest.fixture
def ask(tmp_path):
    def asked(server, *prompts, clip=None, kind="vllm", name="mock", **settings):
        settings = ModelSettings(name=name, server={"url": server.url, "kind": kind, "concurrency": 1}, **settings)
        with open_model(settings, Stores(tmp_path / "stores")) as model:
            return [reply for [reply] in model.generate(Batch(clip, (Request(prompt),)) for prompt in prompts)]

    return asked


def says(server, **chances):
    server._probe = lambda call: Say(max(chances, key=chances.get), tokens=[chances])


@pytest.mark.parametrize("ignores", [(), ("logprobs",)])
def test_other_weights_under_the_same_name_are_not_given_the_old_replies(serve, ask, ignores):
    server = serve(lambda call: "Old", ignores=ignores)
    assert ask(server, "Why?") == ask(server, "Why?")
    says(server, Ice=0.1, Deer=0.9)
    server.reply = lambda call: "New"
    with pytest.raises(RorError, match="other weights"):
        ask(server, "Why?")
    assert [reply.text for reply in ask(server, "Why?", revision="second")] == ["New"]
    says(server, Ice=0.6, Fog=0.4)
    assert [reply.text for reply in ask(server, "Why?")] == ["Old"]
    assert len(server.calls) == 2


def test_a_tuned_copy_that_writes_the_same_words_is_noticed_and_rounding_is_not(serve, ask):
    server = serve()
    says(server, Ice=0.51, Fog=0.49)
    ask(server, "Why?")
    says(server, Ice=0.48, Fog=0.52)
    ask(server, "Why?")
    says(server, Ice=0.7, Fog=0.3)
    with pytest.raises(RorError, match="other weights"):
        ask(server, "Why?")


def test_a_server_that_never_repeats_itself_raises_no_alarm(serve, ask):
    server, numbers = serve(), count()
    server._probe = lambda call: Say(f"Hazard {next(numbers)}")
    assert ask(server, "Why?") == ask(server, "Why?")


@pytest.mark.parametrize("kind", ["generic", "vllm"])
def test_a_prompt_that_was_cut_short_fails_and_is_asked_again(serve, ask, capsys, kind):
    server = serve()
    server.context, prompts = 300, ["word " * length for length in (250, 400, 20)]
    assert [reply.finish for reply in ask(server, *prompts, kind=kind)] == ["stop", "error", "stop"]
    assert "cut a prompt short, to 300 tokens" in capsys.readouterr().err
    server.context = 1000
    assert [reply.finish for reply in ask(server, *prompts, kind=kind)] == ["stop"] * 3
    assert len(server.calls) == 4


def test_frames_that_were_cut_off_are_noticed_at_the_cost_of_one_probe(serve, ask, film):
    server, clip = serve(), film(indices=tuple(range(30)))
    ask(server, "One?", "Two?", "Six?", clip=clip, kind="generic")
    assert sum(len(probe.images) == 30 for probe in server.probes) == 1
    server.context = 400
    assert [reply.finish for reply in ask(server, "Ten?", clip=clip, kind="generic")] == ["error"]


def test_a_server_that_gives_every_prompt_one_count_is_believed(serve, ask):
    server = serve()
    server.context = 5
    assert [reply.finish for reply in ask(server, "word " * 50, kind="generic")] == ["stop"]


def test_vllm_that_refuses_a_videos_times_stops_the_run_with_the_flag_to_add(serve, ask, film):
    server = serve()
    server.trusts_video = False
    with pytest.raises(RorError, match=r"frame times and size\. Start vLLM with --trust-request-mm-kwargs, or"):
        ask(server, "Why?", clip=film())


@pytest.mark.parametrize(("indices", "rate"), [((20, 22, 24, 26), 5), (None, 1)])
def test_qwen_2_5_is_told_the_rate_of_the_frames_that_it_gets(serve, ask, film, indices, rate):
    server = serve()
    ask(server, "Why?", clip=film(indices=indices), name="Qwen/Qwen2.5-VL-7B-Instruct")
    body = server.calls[0].body
    timing = {name: body["media_io_kwargs"]["video"][name] for name in ("total_num_frames", "fps", "frames_indices")}
    assert VideoMetadata(**timing).sampled_fps == pytest.approx(rate)
    assert body["mm_processor_kwargs"]["size"]["shortest_edge"] == 1


def test_a_system_prompt_goes_first_and_has_replies_of_its_own(serve, ask):
    server = serve()
    for system in ("", "Be brief.", "Be brief."):
        ask(server, "Why?", system=system)
    assert [call.body["messages"][:-1] for call in server.calls] == [[], [{"role": "system", "content": "Be brief."}]]
