"""Decoding across clips: the same replies in fewer steps, within the memory allowed."""

from dataclasses import replace

import pytest
import torch

from ror_assets.errors import RorError
from ror_assets.vlm.interface import Batch, Choice, Request
from ror_assets.vlm.local.model import LocalModel
from ror_assets.vlm.local.prefix_cache import PrefixCache
from ror_assets.vlm.local.rows import Rows

LENGTHS = (40, 3, 6, 9, 4, 12)


def batches(clips, count, lengths=LENGTHS):
    """Each has one long reply and five short ones, half of them sampled."""
    return [
        Batch(
            replace(clips[number % 3], indices=tuple(range(number, number + 2 + number % 3))),
            tuple(
                Request(f"Does the car stop {'then ' * place}?", length, place % 2, 0.9, seed=number)
                for place, length in enumerate(lengths)
            ),
        )
        for number in range(count)
    ]


def watched(model):
    """The shapes, as (rows, tokens), of the passes that the model makes from now on."""
    passes = []
    model.load().network.decoder.norm.register_forward_hook(lambda _, __, out: passes.append(tuple(out.shape[:2])))
    return passes


def steps(passes):
    return [rows for rows, tokens in passes if tokens == 1]


@pytest.mark.parametrize("name", ["qwen", "smolvlm", "qwen3_vl"])
def test_uneven_replies_take_under_half_the_steps_and_are_the_same(name, tiny, stores, clips):
    model, work = LocalModel(tiny(name, batch_size=8), stores), batches(clips, 6)
    passes = watched(model)
    alone = [next(model.generate([batch])) for batch in work]
    steps_alone = len(steps(passes))
    passes.clear()
    assert list(model.generate(work)) == alone
    assert len(steps(passes)) <= steps_alone / 2
    assert max(steps(passes)) == 8


def test_the_cache_stays_within_its_budget(tiny, stores, clips, monkeypatch):
    work, sizes, advance = batches(clips, 3, lengths=(12, 3, 6, 4)), [], Rows.advance

    def measured(rows):
        advance(rows)
        kept = (part for group in rows._groups for part in (group._keys, group._shared.keys))
        sizes.append(2 * sum(tensor.nbytes for tensor in {tensor for part in kept for tensor in part.values()}))

    def run(kib):
        sizes.clear()
        return list(LocalModel(tiny("smolvlm", cache_gib=kib / 2**20), stores).generate(work)), max(sizes) / 1024

    monkeypatch.setattr(Rows, "advance", measured)
    (roomy, most), (tight, within), (one_by_one, least) = map(run, (10_000, 400, 1))
    assert roomy == tight == one_by_one
    assert least < within <= 400 < most


@pytest.mark.parametrize("name", ["qwen", "smolvlm", "qwen3_vl"])
def test_a_prefix_holds_no_more_memory_than_the_budget_counts(name, tiny, stores, clips):
    network = LocalModel(tiny(name), stores).load().network
    with torch.inference_mode():
        past = PrefixCache(network, clips[0], network.prefix(clips[0])).past
    kept = [tensor for part in (past.keys, past.values, past.convolution, past.recurrent) for tensor in part.values()]
    assert sum(tensor.untyped_storage().nbytes() for tensor in kept) == sum(tensor.nbytes for tensor in kept) > 0


def test_a_later_round_finds_its_prefix_although_other_clips_have_begun(tiny, stores, clips):
    model, work = LocalModel(tiny("smolvlm"), stores), batches(clips, 3, lengths=(6, 3))
    passes = watched(model)
    for batch, _ in zip(work, model.generate(work), strict=True):
        passes.clear()
        list(model.choose([Batch(batch.clip, (Choice(batch.requests[0].prompt, ("A", "B")),))]))
        assert passes == [(1, 1)]


def test_the_replies_before_a_faulty_batch_are_given(tiny, stores, clips):
    model = LocalModel(tiny("smolvlm"), stores)
    replies = model.generate([*batches(clips, 2, lengths=(5, 3)), Batch(None, (Request("car " * 9000),))])
    assert [len(next(replies)), len(next(replies))] == [2, 2]
    with pytest.raises(RorError, match="reads at most"):
        next(replies)


def test_a_long_reply_holds_back_only_so_many_others(tiny, stores):
    model, read = LocalModel(tiny("llama", batch_size=2), stores), []
    stream = (read.append(n) or Batch(None, (Request("Why?", 1 if n else 60),)) for n in range(100))
    assert next(model.generate(stream))[0].reply_tokens == 60
    assert len(read) < 12
