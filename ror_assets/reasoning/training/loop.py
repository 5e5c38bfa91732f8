"""The training loop, as each process runs it."""

import gc
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
import transformers
from torch import Tensor

from ror_assets.errors import RorError
from ror_assets.files import atomic_folder, file_digest
from ror_assets.progress import notice, track
from ror_assets.reasoning.training.adapters import WEIGHTS, Adapter, write_record
from ror_assets.reasoning.training.agreement import gradient_disagreement
from ror_assets.reasoning.training.jobs import Job
from ror_assets.reasoning.training.learner import Learner
from ror_assets.reasoning.training.lessons import Lesson
from ror_assets.reasoning.training.lora import add_lora, logit_change, save_lora
from ror_assets.reasoning.training.objective import PREFETCH, Fetched, Objective
from ror_assets.reasoning.training.schedule import Step, plan_steps
from ror_assets.reasoning.training.team import Team
from ror_assets.video.prefetch import ahead
from ror_assets.vlm.local.kernels import faulty_on_hopper
from ror_assets.vlm.local.network import Network

CHECKPOINT = "checkpoint.pt"
_HOPPER = 9


def train(job: Job, team: Team) -> None:
    """Leave the adapter in `job.path`."""
    network = Network(job.model, job.stores)
    _refuse_faulty_kernels(network)
    wrapper = add_lora(network, job.settings.lora, job.seed)
    objective = Objective(network, job.settings)
    if network.shares_prefix and (problem := gradient_disagreement(network)):
        network.take_plain_path(problem)
    learner = Learner(network.model, job.settings)
    steps = plan_steps(job.lessons, job.settings, job.seed)

    def fetch(step: Step) -> list[tuple[Lesson, Fetched]]:
        return [(lesson, objective.fetch(lesson)) for lesson in team.share(step.lessons)]

    def accumulate(lessons: Sequence[tuple[Lesson, Fetched]]) -> Tensor:
        learner.gradient.zero_()
        return sum((objective.add(*lesson) for lesson in lessons), torch.zeros(2, device=network.device))

    @torch.no_grad()
    def validate() -> None:
        if job.validation:
            totals = torch.zeros(2, device=network.device)
            for lesson in ahead(team.share(job.validation), objective.fetch):
                totals += _within_memory(objective, partial(objective.add, *lesson, answers_only=True))
            loss, weight = team.sum(totals)
            learner.validated(float(loss / weight))

    checkpoint = job.scratch / CHECKPOINT
    if checkpoint.exists():
        learner.restore(checkpoint)
        if team.leads:
            notice(f"Training goes on from its checkpoint at step {learner.steps_taken} of {len(steps)}.")
    else:
        validate()

    remaining = steps[learner.steps_taken :]
    fetched_steps = ahead(remaining, fetch, PREFETCH)
    saved_at = time.monotonic()
    for step, lessons in track(fetched_steps, "Training", len(remaining)) if team.leads else fetched_steps:
        loss, weight = team.sum(_within_memory(objective, partial(accumulate, lessons)))
        learner.step(loss / weight, team.sum(learner.gradient) / weight, step.learning_rate)
        if step.ends_epoch:
            validate()
            if learner.has_stalled:
                break
        if team.leads and time.monotonic() - saved_at >= 60 * job.settings.checkpoint_minutes:
            learner.save(checkpoint)
            saved_at = time.monotonic()

    if team.leads:
        learner.return_to_best()
        _write_adapter(job, network, wrapper, learner)


def _refuse_faulty_kernels(network: Network) -> None:
    on_hopper = network.device.type == "cuda" and torch.cuda.get_device_capability(network.device)[0] == _HOPPER
    if network.is_hybrid and on_hopper and faulty_on_hopper():
        raise RorError(
            f"{network.settings.name} cannot be trained on this GPU with the installed kernels, whose gradients are "
            "wrong there. Run: pip install 'flash-linear-attention>=0.5.2' 'triton>=3.7.1'"
        )


def _within_memory(objective: Objective, work: Callable[[], Tensor]) -> Tensor:
    while True:
        try:
            return work()
        except RuntimeError as error:
            if not isinstance(error, torch.OutOfMemoryError) and "DefaultCPUAllocator" not in str(error):
                raise
        # Outside the handler, as the traceback holds on to the failed pass's tensors.
        gc.collect()
        torch.cuda.empty_cache()
        objective.use_less_memory()


def _write_adapter(job: Job, network: Network, wrapper: Any, learner: Learner) -> None:
    with atomic_folder(job.path) as draft:
        save_lora(network, wrapper, draft)
        adapter = Adapter(
            path=job.path,
            base_model=job.model.name,
            recipe=job.recipe,
            data_digest=job.data_digest,
            transformers_version=transformers.__version__,
            clips=len({lesson.clip.key for lesson in job.lessons if lesson.clip}),
            targets=sum(len(lesson.targets) for lesson in job.lessons),
            train_loss=tuple(learner.train_loss),
            validation_loss=tuple(learner.validation_loss),
            logit_change=logit_change(network, wrapper, draft, job.lessons[0].targets[0]),
            shared_prefix=network.shares_prefix,
            weights_digest=file_digest(draft / WEIGHTS),
            best_step=learner.best_step,
        )
        write_record(adapter, draft)
