from dataclasses import replace

import pytest

from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.vlm.backends import open_model
from ror_assets.vlm.interface import Batch, Choice, Reply, Request
from ror_assets.vlm.reply_store import StoredModel
from ror_assets_tests.scripted import ScriptedModel, make_clip


def echo(**options):
    return ScriptedModel(lambda clip, request: request.prompt.upper(), lambda clip, choice: (0.25, 0.75), **options)


def ask(model, *groups, clip=None):
    batches = [Batch(clip, tuple(Request(prompt) for prompt in group)) for group in groups]
    return [[reply.text for reply in replies] for replies in model.generate(batches)]


def test_only_new_requests_reach_the_model_and_order_is_kept(tmp_path):
    ask(StoredModel(echo(), tmp_path), "a", "c", "e")
    model = echo()
    replies = ask(StoredModel(model, tmp_path), "a", "bcb", "", "d", "e")
    assert replies == [["A"], ["B", "C", "B"], [], ["D"], ["E"]]
    assert [request.prompt for request in model.requests] == ["b", "d"]


def test_another_model_clip_or_setting_is_asked_again(tmp_path):
    ask(StoredModel(echo(), tmp_path), "a", clip=make_clip("one.mp4"))
    other = StoredModel(echo(identity="other"), tmp_path)
    ask(other, "a", clip=make_clip("one.mp4"))
    same = StoredModel(echo(), tmp_path)
    ask(same, "a", clip=make_clip("two.mp4"))
    ask(same, "a", clip=replace(make_clip("one.mp4"), indices=(3,)))
    list(same.generate([Batch(make_clip("one.mp4"), (Request("a", seed=1),))]))
    assert (other.asked, same.asked, same.reused) == (1, 3, 0)


def test_an_error_is_not_stored(tmp_path):
    broken = StoredModel(ScriptedModel(lambda clip, request: Reply("", finish="error")), tmp_path)
    ask(broken, "a")
    assert broken.failed == 1
    assert ask(StoredModel(echo(), tmp_path), "a") == [["A"]]


def test_probabilities_are_stored(tmp_path):
    batches = [Batch(None, (Choice("which?", ("A", "B")),))]
    list(StoredModel(echo(), tmp_path).choose(batches))
    assert list(StoredModel(ScriptedModel(), tmp_path).choose(batches)) == [[(0.25, 0.75)]]


def test_a_damaged_reply_is_asked_again(tmp_path):
    ask(StoredModel(echo(), tmp_path), "a")
    next(tmp_path.rglob("*.json")).write_text('{"te')
    assert ask(StoredModel(echo(), tmp_path), "a") == [["A"]]


@pytest.mark.parametrize(
    ("name", "reply_key", "choice_key", "reused"),
    [("mock", "aa8f08e765b7", "88a94f28502b", True), ("zai-org/GLM-4.5V", "29a02b29fb25", "ad65ab8a6c59", False)],
)
def test_keys_are_those_of_format_1_but_for_choices_that_it_misread(tmp_path, name, reply_key, choice_key, reused):
    # A migrated project states the decoding that it had.
    settings = ModelSettings(
        name=name, server={"url": "http://127.0.0.1:8000/v1", "kind": "vllm", "decoding": "greedy"}
    )
    with open_model(settings, Stores(tmp_path)) as model:
        requests = (Request("Why?", thinking=True, stop=("\n",)), Choice("Which?", ("A", "B")))
        reply, choice = (model.path(None, request) for request in requests)
    assert (reply.parent.name + reply.stem).startswith(reply_key)
    assert (choice.parent.name + choice.stem).startswith(choice_key) == reused


def test_a_local_models_box_is_removed_from_fresh_and_stored_replies_alike(tmp_path):
    model = ScriptedModel(lambda clip, request: "<|begin_of_box|>Yes<|end_of_box|>")
    assert [ask(StoredModel(model, tmp_path), "a") for _ in range(2)] == [[["Yes"]]] * 2
