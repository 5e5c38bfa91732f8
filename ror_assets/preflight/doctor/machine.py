"""The devices of this machine, and their memory."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from ror_assets.vlm.server.check import Diagnosis

GIB = 1024**3

_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


@dataclass(frozen=True)
class Device:
    name: str
    memory: int
    """In bytes."""
    free: int
    bf16: bool = True


Machine = Mapping[str, Device]
"""By torch's name: `cpu`, `cuda:0`, `mps`."""


def gib(size: float) -> str:
    return f"{size / GIB:,.1f} GiB"


def this_machine() -> Machine:
    import torch

    memory = psutil.virtual_memory()
    total = memory.total
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            total = min(total, int(file.read_text()))
    machine = {"cpu": Device(f"{psutil.cpu_count()} cores", total, min(total, memory.available))}
    if torch.backends.mps.is_available():
        machine["mps"] = Device("Apple GPU", total, machine["cpu"].free)
    for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0):
        card = torch.cuda.get_device_properties(index)
        try:
            free = torch.cuda.mem_get_info(index)[0]
        except RuntimeError:  # Not even CUDA's own context fits.
            free = 0
        machine[f"cuda:{index}"] = Device(card.name, card.total_memory, free, bf16=card.major >= 8)
    return machine


def gpu_count(machine: Machine) -> int:
    return sum(name.startswith("cuda") for name in machine)


def place(device: str, machine: Machine) -> str:
    """The device that a setting means here. It may not exist."""
    if device == "auto":
        return "cuda:0" if gpu_count(machine) else "cpu"
    return "cuda:0" if device == "cuda" else device


def check_devices(machine: Machine) -> Iterator[Diagnosis]:
    for name, device in machine.items():
        yield Diagnosis("ok", f"device {name}", f"{device.name}, {gib(device.free)} free of {gib(device.memory)}.")
    if not gpu_count(machine) and shutil.which("nvidia-smi"):
        yield Diagnosis(
            "warning",
            "devices",
            "NVIDIA's driver is installed, and torch sees no GPU.",
            "Check CUDA_VISIBLE_DEVICES, and install a build of torch for the CUDA version that `nvidia-smi` shows.",
        )
