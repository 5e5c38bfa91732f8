"""The loss on a clip's targets, and its gradients."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.utils.checkpoint import checkpoint
from transformers.modeling_layers import GradientCheckpointingLayer

from ror_assets.errors import RorError
from ror_assets.progress import notice
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.reasoning.training.decoder import Decoder
from ror_assets.reasoning.training.lessons import Lesson, Target
from ror_assets.video.records import Clip, Frames
from ror_assets.vlm.local.chat import Ids
from ror_assets.vlm.local.features import Prefix
from ror_assets.vlm.local.network import Network
from ror_assets.vlm.local.plain import plain_logits

Fetched = Prefix | Frames | None

PREFETCH = 2
"""Steps whose clips are read ahead of the model."""

# Qwen3.5 has 248,000 logits a token, so those of all of a clip's traces at once would take gigabytes.
_LOGIT_ROWS = 256


@dataclass(frozen=True)
class Example:
    """What follows the prefix: the ids that answering gives the model, and those that it should then write."""

    prompt: Ids
    target: Ids

    @property
    def inputs(self) -> Ids:
        return self.prompt + self.target[:-1]


def example_for(network: Network, prefix: Prefix, target: Target, answer_only: bool = False) -> Example:
    """`answer_only` gives the model the trace. Validation traces are not rewritten, so their loss would mislead."""
    prompt = network.suffix_ids(prefix, target.prompt, thinking=target.thinking is not None)
    reply = network.target_ids(target.answer, target.thinking)
    given = len(reply) - len(network.target_ids(target.answer)) if answer_only else 0
    example = Example(prompt + reply[:given], reply[given:])
    network.check_length(prefix, len(example.inputs), target.prompt)
    return example


class Objective:
    def __init__(self, network: Network, settings: TrainingSettings) -> None:
        self._network = network
        self._settings = settings
        self._tokens_per_pass = settings.tokens_per_pass
        self._checkpointing = False
        self._group: Sequence[Example] = ()
        self._just_encoded: deque[str] = deque(maxlen=(PREFETCH + 1) * settings.clips_per_step)
        if settings.gradient_checkpointing:
            self._start_checkpointing()

    def fetch(self, lesson: Lesson) -> Fetched:
        """The reading and decoding, for a background thread."""
        return self._network.fetch(lesson.clip, stored=not self._settings.lora.vision_blocks)

    def add(self, lesson: Lesson, fetched: Fetched = None, answers_only: bool = False) -> Tensor:
        """The lesson's summed loss, and the weight to divide it by. The sum's gradient is added to the adapter's."""
        network, totals = self._network, []
        by_mode: dict[bool, list[Target]] = {}
        for target in lesson.targets:
            by_mode.setdefault(target.thinking is not None and network.chat.opens_by_mode, []).append(target)
        for thinking, targets in by_mode.items():
            self._group = ()
            prefix = self._prefix(lesson.clip, fetched)
            prefix = network.thinking_prefix(prefix, lesson.clip) if thinking else prefix
            examples = [example_for(network, prefix, target, answers_only) for target in targets]
            totals.append(torch.stack([self.loss(prefix, examples), self._token_weights(examples).sum()]))
        return sum(totals, torch.zeros(2, device=network.device))

    def loss(self, prefix: Prefix, examples: list[Example], plain: bool = False) -> Tensor:
        """Summed over the examples. Its gradient is added to the adapter's."""
        shared = self._network.shares_prefix and not plain
        return self._shared(prefix, examples) if shared else self._plain(prefix, examples)

    def use_less_memory(self) -> None:
        """After running out of it: smaller groups first, down to one target, and then gradient checkpointing."""
        if len(self._group) > 1:
            self._tokens_per_pass = self._tokens_held(self._group) // 2
            notice(f"Out of memory: going on with {self._tokens_per_pass} tokens a pass. The result is the same.")
        elif not self._checkpointing:
            self._start_checkpointing()
            self._tokens_per_pass = self._settings.tokens_per_pass
            notice("Out of memory: going on with gradient checkpointing. The result is the same.")
        else:
            raise RorError(
                f"Training {self._network.settings.name} runs out of memory on one clip and one target, even with "
                "gradient checkpointing. Lower the frames' count or size, or set the model's quantization to nf4."
            )

    def _prefix(self, clip: Clip | None, fetched: Fetched) -> Prefix:
        if self._settings.lora.vision_blocks:
            return self._network.live_prefix(clip, fetched if isinstance(fetched, Frames) else None)
        if clip and isinstance(fetched, Frames):
            # These frames may have been fetched just before an earlier step stored their features.
            fetched = None if clip.frames_key in self._just_encoded else fetched
            self._just_encoded.append(clip.frames_key)
        return self._network.prefix(clip, fetched)

    def _shared(self, prefix: Prefix, examples: list[Example]) -> Tensor:
        """One pass forward and one back through the prefix, however many groups the targets need."""
        network, decoder = self._network, Decoder(self._network.decoder, self._checkpointing)
        embeddings, positions = network.embed_prefix(prefix)
        states = decoder.prefix(embeddings[0], positions) if prefix.ids else []
        # Each group's backward pass stops at these copies, where its gradient adds up with the other groups'.
        copies = [(first.detach().requires_grad_(), second.detach().requires_grad_()) for first, second in states]

        loss = torch.zeros((), device=network.device)
        for group in self._groups(examples):
            self._group = group
            pieces, places = zip(*(network.embed_suffix(prefix, example.inputs) for example in group), strict=True)
            lengths = [len(example.inputs) for example in group]
            hidden = decoder.suffixes(torch.cat(pieces, 1)[0], torch.cat(places, -1), lengths, copies)
            rows = [part[-len(example.target) :] for part, example in zip(hidden.split(lengths), group, strict=True)]
            loss += self._score(torch.cat(rows), group)

        self._group = ()
        if states and torch.is_grad_enabled():
            gradients = [copy.grad for pair in copies for copy in pair]
            torch.autograd.backward([state for pair in states for state in pair], gradients)
        return loss

    def _groups(self, examples: Sequence[Example]) -> Iterator[list[Example]]:
        """Longest first, so that a lack of memory shows early and neighbours are of a length."""
        group: list[Example] = []
        for example in sorted(examples, key=lambda example: -len(example.inputs)):
            if group and self._tokens_held([*group, example]) > self._tokens_per_pass:
                yield group
                group = []
            group.append(example)
        yield group

    def _tokens_held(self, group: Sequence[Example]) -> int:
        return self._network.family.tokens_held([len(example.inputs) for example in group])

    def _score(self, hidden: Tensor, group: Sequence[Example]) -> Tensor:
        """The loss of the hidden states that predict the targets' tokens, from a few rows of logits at a time."""
        labels = torch.tensor([token for example in group for token in example.target], device=hidden.device)
        copy = hidden.detach().requires_grad_()
        loss = torch.zeros((), device=hidden.device)
        weights = self._token_weights(group)
        for rows in (slice(first, first + _LOGIT_ROWS) for first in range(0, len(labels), _LOGIT_ROWS)):
            loss += _descend(self._network.head(copy[rows]), labels[rows], weights[rows])
        if hidden.requires_grad:
            hidden.backward(copy.grad)
        return loss

    def _plain(self, prefix: Prefix, examples: list[Example]) -> Tensor:
        network = self._network
        loss = torch.zeros((), device=network.device)
        for example in examples:
            logits = plain_logits(network, prefix, example.inputs, last=len(example.target))
            loss += _descend(logits, torch.tensor(example.target, device=loss.device), self._token_weights([example]))
        return loss

    def _token_weights(self, examples: Sequence[Example]) -> Tensor:
        by_target = self._settings.loss_mean == "target"
        weights = [1 / len(example.target) if by_target else 1.0 for example in examples for _ in example.target]
        return torch.tensor(weights, device=self._network.device)

    def _start_checkpointing(self) -> None:
        self._checkpointing = True
        # For the vision tower and the plain path. transformers' own switch needs train mode, and so dropout.
        for block in self._network.model.modules():
            if isinstance(block, GradientCheckpointingLayer):
                block.forward = partial(checkpoint, block.forward, use_reentrant=False)


def _descend(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    loss = cross_entropy(logits.float(), labels, reduction="none") @ weights
    if loss.requires_grad:
        loss.backward()
    return loss.detach()
