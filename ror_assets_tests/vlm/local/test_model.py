"""Each field of a request, and what LocalModel promises about loading and reuse."""

import shutil
import subprocess
import sys
import weakref

import pytest
import torch
from torch.overrides import TorchFunctionMode

from ror_assets.errors import RorError
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.vlm.interface import Batch, Choice, Request, Sampling, TextChoice
from ror_assets.vlm.local.model import LocalModel
from ror_assets.vlm.local.writer import QUOTE_TOKENS, Writer, pick_all
from ror_assets_tests.vlm.local.peer import Peer

PROMPT = "Does a car stop?"


@pytest.fixture(scope="module")
def model(tiny, tmp_path_factory):
    return LocalModel(tiny("qwen"), Stores(tmp_path_factory.mktemp("stores")))


@pytest.fixture
def chat(model):
    return model.load().network.chat


def ask(model, clip, *requests):
    (replies,) = model.generate([Batch(clip, requests)])
    return replies


def written(chat, request, wanted):
    """The reply of a model that would write `wanted` and end its turn, or else write an exclamation mark."""
    writer = Writer(request, chat, {chat.end_of_turn}, prompt_tokens=5, context=1000)
    for token in [*chat.tokenizer.encode(wanted), chat.end_of_turn]:
        logits = torch.zeros(len(chat.tokenizer))
        logits[[chat.tokenizer.encode("!")[0], token]] = torch.tensor([1.0, 2.0])
        if not writer.finish:
            writer.pick(logits)
    return writer.reply()


@pytest.mark.parametrize(
    ("fields", "wanted", "expected"),
    [
        ({}, " Yes.\n", ("Yes.", "", "stop")),
        ({"start": "The car"}, " stops.", (" stops.", "", "stop")),
        ({"start": "The car "}, " stops.", ("stops.", "", "stop")),
        ({"thinking": True}, "A car.\n</think>\n\nYes", ("Yes", "A car.", "stop")),
        ({"thinking": True, "max_tokens": 2}, "A car stops", ("", "A car", "length")),
        ({"thinking": True, "start": "A"}, " car.</think>No", ("No", " car.", "stop")),
        ({"thinking": True, "start": "A car.\n</think>\n\nYes"}, ", it does", (", it does", "", "stop")),
        ({"thinking": True, "stop": ("</scene>",)}, "A car.</scene> More", ("", "A car.", "stop")),
        ({"stop": ("left", "é t", "")}, "The café turns left", ("The caf", "", "stop")),
        ({}, "<think>Unasked.</think> No", ("No", "Unasked.", "stop")),
        ({}, "A<|vision_start|> car", ("A car", "", "stop")),
        ({"max_tokens": 0}, "Yes", ("", "", "length")),
    ],
)
def test_a_reply_is_read_as_the_interface_says(fields, wanted, expected, chat):
    reply = written(chat, Request(PROMPT, **fields), wanted)
    assert (reply.text, reply.thinking, reply.finish) == expected


def test_no_copy_breaks_a_long_quotation_and_allows_a_short_one(chat):
    gold = "The red bus turns left, and a pedestrian crosses the road."
    quoted = written(chat, Request(PROMPT, no_copy=gold), gold).text.partition("!")[0]
    assert len(chat.tokenizer.encode(quoted)) == QUOTE_TOKENS - 1
    assert written(chat, Request(PROMPT, no_copy=gold), "The red bus stops.").text == "The red bus stops."


@pytest.mark.parametrize(
    ("temperature", "top_p", "expected"),
    [(1.0, 1.0, [0.5, 0.3, 0.2]), (1.0, 0.7, [0.625, 0.375, 0]), (0.5, 1.0, [25 / 38, 9 / 38, 4 / 38])],
)
def test_sampling_follows_the_temperature_and_the_nucleus(temperature, top_p, expected, chat):
    writer = Writer(Request(PROMPT, 2000, temperature, top_p), chat, set(), prompt_tokens=0, context=2000)
    picks = torch.tensor([writer.pick(torch.tensor([0.5, 0.3, 0.2]).log()) for _ in range(2000)])
    assert (picks.bincount(minlength=3) / 2000).tolist() == pytest.approx(expected, abs=0.035)


def picks(chat, probabilities, count, **fields):
    writer = Writer(Request(PROMPT, count, **fields), chat, set(), prompt_tokens=0, context=count)
    return torch.tensor([writer.pick(torch.tensor(probabilities).log()) for _ in range(count)])


def test_top_k_comes_before_the_nucleus(chat):
    # Of the first three, two already make up 7/9.
    found = picks(chat, [0.4, 0.3, 0.2, 0.1], 1000, temperature=1.0, top_k=3, top_p=0.75)
    assert (found.bincount(minlength=4) / 1000).tolist() == pytest.approx([4 / 7, 3 / 7, 0, 0], abs=0.04)


def test_a_nucleus_may_be_longer_than_the_shortlist(chat):
    found = picks(chat, [0.0015] * 400 + [0.0005] * 800, 600, temperature=1.0, top_p=0.59)
    assert len(found.unique()) > 256
    assert found.max() < 400


def test_the_presence_penalty_is_taken_once_for_each_token(chat):
    assert picks(chat, [0.5, 0.3, 0.05], 4, presence_penalty=1.0).tolist() == [0, 1, 0, 0]


def test_thinking_that_meets_its_budget_is_closed_and_answered(chat):
    skipped = "!" * len(chat.closing)
    reply = written(chat, Request(PROMPT, thinking=True, thinking_budget=2), f"A car{skipped}Yes")
    assert (reply.thinking, reply.text, reply.finish) == ("A car", "Yes", "stop")
    early = written(chat, Request(PROMPT, thinking=True, thinking_budget=4), "A</think>The red bus turns left")
    assert (early.thinking, early.text) == ("A", "The red bus turns left")


@pytest.mark.parametrize("thinking", [False, True])
def test_a_loop_ends_the_thinking_or_else_the_reply(thinking, chat):
    pattern = " the red bus turns"
    assert len(chat.words(pattern)) == 4
    wanted = "A" + pattern * 16 + "!" * len(chat.closing) + "Yes"
    reply = written(chat, Request(PROMPT, 500, thinking=thinking, stop_loops=True), wanted)
    if thinking:
        assert (reply.thinking, reply.text, reply.finish) == (f"A{pattern}", "Yes", "stop")
    else:
        assert (reply.reply_tokens, reply.finish) == (65, "length")


def test_a_step_reads_from_the_device_as_often_for_many_rows_as_for_one(chat):
    class Reads(TorchFunctionMode):
        count = 0

        def __torch_function__(self, function, types, arguments=(), options=None):
            self.count += function.__name__ in ("cpu", "item", "tolist", "numpy", "__int__", "__float__", "__bool__")
            return function(*arguments, **options or {})

    def reads(rows):
        kinds = [{}, {"temperature": 1.0}, {"temperature": 1.0, "top_k": 20, "presence_penalty": 1.5}]
        writers = [Writer(Request(PROMPT, **kind), chat, set(), 0, 100) for kind in kinds * rows]
        with Reads() as mode:
            pick_all(writers, torch.randn(len(writers), 400))
        return mode.count

    assert reads(1) == reads(8) > 0


def test_the_advised_sampling_and_the_tokens_of_choices_are_reported(tiny, stores, tmp_path):
    model = LocalModel(ModelSettings(name=str(shutil.copytree(tiny("qwen").name, tmp_path / "Qwen3.5-0B"))), stores)
    assert model.abilities.sampling == Sampling(1.0, 0.95, 20, 1.5)
    list(model.choose([Batch(None, (Choice(PROMPT, ("A", "B")),))]))
    assert model.choice_counts.prompt_tokens == ask(model, None, Request(PROMPT, 1))[0].prompt_tokens


def test_a_sample_depends_on_its_seed_and_not_on_the_rows_beside_it(model, clips):
    first, second = (Request(PROMPT, 12, temperature=1.0, top_p=0.9, seed=seed) for seed in (1, 2))
    together = ask(model, clips[0], Request("Describe it.", 3, temperature=1.0), second, first)
    assert ask(model, clips[0], first) == together[2:]
    assert together[1].text != together[2].text


def test_an_option_that_begins_another_does_not_take_its_share(model):
    alone, nested = next(model.choose([Batch(None, (Choice(PROMPT, ("A", "B")), Choice(PROMPT, ("A", "A car", "B"))))]))
    assert (nested[0] + nested[1], nested[2]) == pytest.approx(alone, rel=1e-4)
    assert nested[1] > 0


def test_text_options_count_by_their_mean_token(model):
    def both(*options):
        return next(model.choose([Batch(None, (Choice(PROMPT, options), TextChoice(PROMPT, options)))]))

    summed, by_mean = both("A", "B")
    assert by_mean == pytest.approx(summed, rel=1e-4)
    summed, by_mean = both("A", "The red bus turns left")
    assert summed[1] < 1e-6 < by_mean[1]


@pytest.mark.parametrize("kind", ["smolvlm", "qwen"])
def test_a_system_prompt_comes_first_and_shares_nothing_stored_with_another(tiny, stores, clips, kind):
    plain, told = (LocalModel(tiny(kind, system=text), stores) for text in ("", "The red bus"))
    before, after = (
        one.load().network.chat.tokenizer.decode(one.load().network.prefix(clips[0]).ids) for one in (plain, told)
    )
    assert "The red bus" in after[:50]
    assert "The red bus" not in before
    assert plain.identity != told.identity


def test_rounds_on_one_clip_cost_one_prefill_and_finished_rows_leave(tiny, stores, clips):
    model, passes = LocalModel(tiny("smolvlm"), stores), []
    network = model.load().network
    network.decoder.norm.register_forward_hook(lambda _, __, hidden: passes.append(tuple(hidden.shape[:2])))
    ask(model, clips[0], Request(PROMPT, 2), Request("Describe it.", 4))
    assert passes[0] == (1, len(network.prefix(clips[0]).ids))
    assert passes[2:] == [(2, 1), (1, 1), (1, 1)]
    passes.clear()
    list(model.choose([Batch(clips[0], (Choice(PROMPT, ("A", "B", "C")),))]))
    assert passes == [(1, 1)]


def test_empty_batches_keep_their_place(model, clips):
    batches = [Batch(clips[0], ()), Batch(None, (Request(PROMPT, 1),)), Batch(clips[1], (Request(PROMPT, 1),) * 2)]
    assert [len(replies) for replies in model.generate(batches)] == [0, 1, 2]
    assert torch.is_grad_enabled()


def test_bf16_gives_nearly_the_probabilities_of_fp32(model, tiny, stores, clips):
    halved, batches = LocalModel(tiny("qwen", precision="bf16"), stores), [Batch(clips[0], (Choice("?", ("A", "B")),))]
    assert next(halved.choose(batches))[0] == pytest.approx(next(model.choose(batches))[0], abs=0.1)
    assert [reply.reply_tokens for reply in ask(halved, clips[0], Request(PROMPT, 3), Request("?", 2))] == [3, 2]


def test_what_does_not_fit_the_model_is_refused_with_the_cause(model, tiny, stores, clips, tmp_path):
    short = shutil.copytree(tiny("smolvlm").name, tmp_path / "short")
    (short / "config.json").write_text((short / "config.json").read_text().replace("8192", "32"))
    with pytest.raises(RorError, match=r"begins 'car car.* reads at most 8,192"):
        ask(model, None, Request("car " * 9000))
    with pytest.raises(RorError, match=r"4 frames of 128 px take .* Lower the frames"):
        ask(LocalModel(ModelSettings(name=str(short)), stores), clips[0], Request(PROMPT))
    with pytest.raises(RorError, match="reads only text"):
        ask(LocalModel(tiny("llama"), stores), clips[0], Request(PROMPT))
    with pytest.raises(RorError, match="device abacus"):
        LocalModel(ModelSettings(name=tiny("llama").name, device="abacus"), stores).load()
    with pytest.raises(RorError, match="neither a folder nor a model id"):
        LocalModel(ModelSettings(name="/no/such/folder"), stores).load()


def test_identity_follows_what_can_change_a_reply(tiny, stores, tmp_path):
    def identity(adapter=None, **changes):
        return LocalModel(tiny("llama").model_copy(update=changes), stores, adapter).identity

    copy = shutil.copytree(tiny("llama").name, tmp_path / "copy")
    assert identity() == identity(name=str(copy)) == identity(batch_size=1) == identity(precision="fp32")
    (copy / "chat_template.jinja").write_text("{{ messages }}")
    adapter = Peer(tiny("llama").name, sees=False).adapt(tmp_path / "adapter", ["q_proj"])
    changed = [identity(name=str(copy)), identity(precision="bf16"), identity(quantization="nf4"), identity(adapter)]
    assert len({identity(), *changed}) == 5


def test_identity_abilities_and_an_empty_stream_import_no_torch(tiny, stores):
    script = (
        "import sys, pathlib; from ror_assets.vlm.local.model import LocalModel, ModelSettings, Stores\n"
        "model = LocalModel(ModelSettings(name=sys.argv[1], device='cpu'), Stores(pathlib.Path(sys.argv[2])))\n"
        "print(len(model.identity), model.abilities.thinking, list(model.generate([])), 'torch' in sys.modules)"
    )
    ran = subprocess.run([sys.executable, "-c", script, tiny("qwen").name, stores.root], capture_output=True, text=True)
    assert ran.stdout.split() == ["64", "True", "[]", "False"]


def test_close_frees_the_weights(tiny, stores, clips):
    model = LocalModel(tiny("smolvlm"), stores)
    ask(model, clips[0], Request(PROMPT, 2))
    weights = weakref.ref(model.load().network.model)
    model.close()
    assert weights() is None
