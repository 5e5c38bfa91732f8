"""All the checks, in the order in which they are shown."""

from collections.abc import Iterator

from ror_assets.preflight.doctor.disk import check_disks, project_bytes
from ror_assets.preflight.doctor.inputs import check_clips, check_questions
from ror_assets.preflight.doctor.machine import Machine, check_devices, gpu_count
from ror_assets.preflight.doctor.models import check_device, check_fit, check_servers, loaded_roles, look_up
from ror_assets.preflight.doctor.roles import encoders_in, models_in, roles_in
from ror_assets.project.layout import Project
from ror_assets.project.settings.scoring import OFFICIAL_MODEL
from ror_assets.scoring.checkpoint import checkpoint_identity
from ror_assets.vlm.server.check import Diagnosis


def examine(project: Project, machine: Machine) -> Iterator[Diagnosis]:
    recipe, roles, models = project.recipe, roles_in(project), models_in(project)
    yield from check_devices(machine)
    yield from _slots(project, machine)

    loaded = loaded_roles(models, roles)
    shapes, downloads = {}, {}
    for key, its_roles in loaded.items():
        settings = models[key]
        shape, diagnosis = look_up(f"model {key}", settings.name, settings.revision)
        yield diagnosis
        yield from check_fit(key, settings, shape, its_roles, machine)
        if shape:
            shapes[key], downloads[settings.name, settings.revision] = shape, shape.to_download
    for setting, encoder in encoders_in(project).items():
        shape, diagnosis = look_up(f"model {setting}", encoder.name, encoder.revision)
        yield diagnosis
        yield from check_device(f"model {setting}", encoder, machine)
        downloads[encoder.name, encoder.revision] = shape.to_download if shape else 0
    if any(role.training for role in roles) or recipe.is_evaluation:
        shape, diagnosis = look_up("model for BERTScore", recipe.scoring.bertscore_model, _scorer_revision(project))
        yield diagnosis
        downloads[recipe.scoring.bertscore_model, None] = shape.to_download if shape else 0
    yield from check_servers(models, roles)

    videos, diagnoses = check_questions(project)
    yield from diagnoses
    yield from check_clips(project)
    yield from check_disks(
        project.root, project_bytes(project, models, shapes, videos, machine), sum(downloads.values())
    )


def _scorer_revision(project: Project) -> str | None:
    return checkpoint_identity(OFFICIAL_MODEL) if project.recipe.scoring.bertscore_model == OFFICIAL_MODEL else None


def _slots(project: Project, machine: Machine) -> Iterator[Diagnosis]:
    execution, gpus = project.recipe.execution, gpu_count(machine)
    if execution.engine != "local" or not gpus:
        return
    if execution.model_slots > gpus:
        message = f"`execution.model_slots` is {execution.model_slots}, and this machine has {gpus} GPU(s)."
        yield Diagnosis("warning", "execution", message, f"Set it to {gpus}: memory is estimated for one step on each.")
    elif min(execution.model_slots, execution.shards) < gpus:
        message = f"Answering and judging will use {min(execution.model_slots, execution.shards)} of {gpus} GPUs."
        yield Diagnosis("warning", "execution", message, f"Set `execution: {{shards: {gpus}, model_slots: {gpus}}}`.")
