"""Compares the gradients of the shared prefix with the plain path's, on a few tokens, before training begins."""

import torch
from torch import Tensor

from ror_assets.project.settings.training import TrainingSettings
from ror_assets.reasoning.training.objective import Example, Objective
from ror_assets.vlm.local.agreement import ANSWER, PROMPTS, disagreement, probe_prefix
from ror_assets.vlm.local.network import Network


def gradient_disagreement(network: Network) -> str | None:
    """What is wrong with the fast path, if anything. The network has its LoRA layers, and is left without gradients."""
    objective = Objective(network, TrainingSettings())
    weights = [weight for weight in network.model.parameters() if weight.requires_grad]

    def gradient(plain: bool) -> Tensor:
        prefix, chat = probe_prefix(network, plain), network.chat
        target = chat.target(ANSWER, None)
        examples = [Example(chat.suffix(prefix.ids, prefix.lead, prompt, False), target) for prompt in PROMPTS]
        try:
            objective.loss(prefix, examples, plain)
            parts = (torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in weights)
            return torch.cat([part.flatten() for part in parts])
        finally:
            network.model.zero_grad()

    return disagreement(network, lambda: gradient(plain=False), gradient(plain=True), "gradients")
