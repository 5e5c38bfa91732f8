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
        self._best: list[Tensor] = []
        self._patience = settings.patience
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

    @property
    def best_step(self) -> int | None:
        """Where the validation loss was lowest, the base model's aside. None if the last step is to be kept."""
        if self._patience is None or len(self.validation_loss) < 2:
            return None
        return min(self.validation_loss[1:], key=lambda loss: loss.value).step

    @property
    def has_stalled(self) -> bool:
        best = self.best_step
        return best is not None and sum(loss.step > best for loss in self.validation_loss) == self._patience

    def validated(self, loss: float) -> None:
        self.validation_loss.append(Loss(self.steps_taken, loss))
        if self.best_step == self.steps_taken:
            self._best = [weight.detach().to("cpu", copy=True) for weight in self._weights]

    def return_to_best(self) -> None:
        if self._best:
            self._set_weights(self._best)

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
            "best": self._best,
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
        self._set_weights(state["weights"])
        self._best = state.get("best", [])
        self._optimiser.load_state_dict(state["optimiser"])
        self.train_loss = [Loss(*loss) for loss in state["train_loss"]]
        self.validation_loss = [Loss(*loss) for loss in state["validation_loss"]]

    def _set_weights(self, values: list[Tensor]) -> None:
        for weight, value in zip(self._weights, values, strict=True):
            weight.detach().copy_(value)
