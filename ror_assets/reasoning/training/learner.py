"""The adapter's weights, their optimiser and the losses so far: all that a checkpoint holds."""

import pickle
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ror_assets.errors import RorError
from ror_assets.files import atomic_file
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.reasoning.training.adapters import Loss


class Learner:
    """There is no random state to keep: the order of the steps follows from the seed, and nothing else is drawn."""

    def __init__(self, model: Any, settings: TrainingSettings) -> None:
        self.train_loss: list[Loss] = []
        self.validation_loss: list[Loss] = []
        self._weights = [weight for weight in model.parameters() if weight.requires_grad]
        self._max_norm = settings.max_gradient_norm
        self._optimiser = torch.optim.AdamW(self._weights, weight_decay=settings.weight_decay, fused=True)
        sizes = [weight.numel() for weight in self._weights]
        self.gradient = self._weights[0].new_zeros(sum(sizes))
        """Every weight's gradient is a view of this, so that processes add them up in one exchange."""
        for weight, part in zip(self._weights, self.gradient.split(sizes), strict=True):
            weight.grad = part.view_as(weight)

    @property
    def steps_taken(self) -> int:
        return len(self.train_loss)

    def step(self, loss: Tensor, gradient: Tensor, learning_rate: float) -> None:
        norm = torch.linalg.vector_norm(gradient, dtype=torch.float64 if gradient.is_cpu else None)
        if not (loss.isfinite() and norm.isfinite()):
            raise RorError(
                f"Training diverged at step {self.steps_taken + 1}: the loss or its gradient is no longer a number. "
                "Lower learning_rate."
            )
        torch.mul(gradient, self._max_norm / max(float(norm), self._max_norm), out=self.gradient)
        self._optimiser.param_groups[0]["lr"] = learning_rate
        self._optimiser.step()
        self.train_loss.append(Loss(self.steps_taken + 1, float(loss)))

    def save(self, path: Path) -> None:
        state = {
            "weights": [weight.detach() for weight in self._weights],
            "optimiser": self._optimiser.state_dict(),
            "train_loss": [(loss.step, loss.value) for loss in self.train_loss],
            "validation_loss": [(loss.step, loss.value) for loss in self.validation_loss],
        }
        with atomic_file(path) as draft:
            torch.save(state, draft)

    def restore(self, path: Path) -> None:
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
        except (OSError, EOFError, RuntimeError, pickle.UnpicklingError) as error:
            raise RorError(f"The checkpoint {path} cannot be read. Delete it to train from the start.") from error
        for weight, saved in zip(self._weights, state["weights"], strict=True):
            weight.detach().copy_(saved)
        self._optimiser.load_state_dict(state["optimiser"])
        self.train_loss = [Loss(*loss) for loss in state["train_loss"]]
        self.validation_loss = [Loss(*loss) for loss in state["validation_loss"]]
