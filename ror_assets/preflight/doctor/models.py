"""Whether each model can be had and fits its device, or its server does what a run will ask."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from ror_assets.errors import RorError
from ror_assets.preflight.doctor.machine import Machine, gib, gpu_count, place
from ror_assets.preflight.doctor.memory import number_bytes, peak_bytes, weight_bytes
from ror_assets.preflight.doctor.roles import Role
from ror_assets.preflight.doctor.shapes import Shape, SizeUnknown, read_shape, shape_from_name
from ror_assets.project.settings.model import ModelSettings, NetworkSettings
from ror_assets.vlm.local.kernels import missing_kernels
from ror_assets.vlm.server.check import Diagnosis, check_server

_SLOW_ON_A_CPU, _TOO_LARGE_FOR_A_CPU = 3e9, 8e9


def loaded_roles(models: Mapping[str, ModelSettings], roles: Sequence[Role]) -> dict[str, list[Role]]:
    """By model, the roles that load its weights here. Training does, server or not."""
    loaded: dict[str, list[Role]] = {}
    for role in roles:
        if role.training or not models[role.model].server:
            loaded.setdefault(role.model, []).append(role)
    return loaded


def look_up(subject: str, name: str, revision: str | None) -> tuple[Shape | None, Diagnosis]:
    try:
        shape = read_shape(name, revision)
    except RorError as error:
        return None, Diagnosis("error", subject, str(error), "Correct its name, or fetch the whole model again.")
    except SizeUnknown as reason:
        guess = shape_from_name(name)
        checked = "Only the weights that its name promises are" if guess else "Its memory and disk are not"
        message = f"The size of {name} cannot be learnt: {reason}. {checked} checked."
        fix = "Check the network, or name a folder of safetensors files."
        return guess, Diagnosis("warning", subject, message, fix)
    where = f"{gib(shape.to_download)} to download" if shape.to_download else "at hand"
    return shape, Diagnosis("ok", subject, f"{name}: {shape.parameters / 1e9:.2f} billion parameters, {where}.")


def check_servers(models: Mapping[str, ModelSettings], roles: Sequence[Role]) -> Iterator[Diagnosis]:
    for key in dict.fromkeys(role.model for role in roles):
        frames = any(role.frames for role in roles if role.model == key)
        try:
            diagnoses = check_server(models[key], frames)
        except RorError as error:
            diagnoses = [Diagnosis("error", "settings", str(error), f"Correct `models.{key}.server`.")]
        yield from (replace(diagnosis, subject=f"server {key}: {diagnosis.subject}") for diagnosis in diagnoses)


def check_device(subject: str, settings: NetworkSettings, machine: Machine) -> Iterator[Diagnosis]:
    if place(settings.device, machine) not in machine:
        message = f"Its device is {settings.device}, and this machine has {', '.join(machine)}."
        yield Diagnosis("error", subject, message, "Set its `device` to auto.")


def check_fit(
    key: str, settings: ModelSettings, shape: Shape | None, roles: Sequence[Role], machine: Machine
) -> Iterator[Diagnosis]:
    subject, device = f"model {key}", place(settings.device, machine)
    if device not in machine:
        (absent,) = check_device(subject, settings, machine)
        yield replace(absent, fix=f"Set `models.{key}.device: auto`.")
        return
    for role in roles:
        if role.training and device != "cpu" and role.training.processes > max(1, gpu_count(machine)):
            message = f"{role.name} takes {role.training.processes} GPUs, and there are {gpu_count(machine)}."
            yield Diagnosis("error", subject, message, "Lower that specialist's `training.processes`.")
    if number_bytes(settings, device) == 2 and not machine[device].bf16:
        message = f"The {machine[device].name} has no bf16 instructions."
        yield Diagnosis("warning", subject, message, f"Set `models.{key}.precision: fp32`, if that fits.")
    if shape is None:
        return
    if shape.config and not shape.sees and (watching := [role.name for role in roles if role.frames]):
        message = f"{settings.name} reads only text, and {watching[0]} shows it frames."
        yield Diagnosis("error", subject, message, "Give that role a vision-language model.")
    if device == "cpu" and shape.parameters > _SLOW_ON_A_CPU:
        message = "It would run on the CPU, which is far too slow for a model of this size."
        fix = "Use a GPU, a `server`, or the `cpu` recipe."
        if shape.parameters > _TOO_LARGE_FOR_A_CPU and settings.device == "auto":
            yield Diagnosis("error", subject, message, f"{fix} To run it anyway, set `models.{key}.device: cpu`.")
        else:
            yield Diagnosis("warning", subject, message, fix)
    if slow := missing_kernels(shape.text.get("layer_types") or (), device):
        problem, _, fix = slow.partition(". ")
        yield Diagnosis("warning", f"kernels {key}", f"{problem}.", fix)
    if settings.quantization and shape.experts:
        message = f"NF4 cannot shrink its experts, which are {shape.experts / shape.parameters:.0%} of its weights."
        yield Diagnosis("warning", subject, message, "Name a dense model, or give this one a `server`.")
    yield _memory(key, settings, shape, roles, device, machine)


def _memory(
    key: str, settings: ModelSettings, shape: Shape, roles: Sequence[Role], name: str, machine: Machine
) -> Diagnosis:
    peaks: Mapping[Role, float] = {
        role: peak_bytes(shape, settings, name, role)
        * (role.training.processes if role.training and name == "cpu" else 1)
        for role in roles
    }
    role = max(peaks, key=peaks.__getitem__)
    weights, peak, device = weight_bytes(shape, settings, name), peaks[role], machine[name]
    message = f"About {gib(peak)} for {role.name}, of which the weights take {gib(weights)}."
    level: Literal["warning", "error"] = "error" if weights > device.memory else "warning"
    if peak > device.memory:
        fix = _smaller_weights(key, settings, shape) if level == "error" else _less_work(key, settings, shape, role)
        return Diagnosis(level, f"memory {key}", f"{message} {name} has {gib(device.memory)}.", fix)
    if peak > device.free:
        fix = "Stop what else holds that memory, or choose another device."
        return Diagnosis(level, f"memory {key}", f"{message} Only {gib(device.free)} of {name} is free.", fix)
    return Diagnosis("ok", f"memory {key}", message)


def _smaller_weights(key: str, settings: ModelSettings, shape: Shape) -> str:
    quantise = "" if settings.quantization or shape.experts else f"Set `models.{key}.quantization: nf4`. "
    return f"{quantise}Name a smaller model or recipe, or give it a `server` if it is not trained."


def _less_work(key: str, settings: ModelSettings, shape: Shape, role: Role) -> str:
    if role.training and not role.training.gradient_checkpointing:
        return "Set that specialist's `training.gradient_checkpointing: true`."
    setting = "that specialist's `training.tokens_per_pass`" if role.training else f"`models.{key}.batch_size`"
    quantise = "" if settings.quantization or shape.experts else f", or set `models.{key}.quantization: nf4`"
    return f"Lower {setting}, or the frames' `count` or `size`{quantise}."
