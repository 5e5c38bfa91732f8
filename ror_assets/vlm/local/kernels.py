"""Says when a model's linear attention would run on a GPU without its fast kernels, or train on faulty ones."""

from collections.abc import Iterable
from importlib.metadata import version
from importlib.util import find_spec

from packaging.version import Version


def missing_kernels(layer_types: Iterable[str], device: str) -> str | None:
    """What to tell the user, if anything. The kernels exist for CUDA only."""
    if "linear_attention" not in layer_types or not device.startswith("cuda") or find_spec("fla"):
        return None
    return (
        "Its linear attention runs on PyTorch's reference code, which is correct but much slower. "
        "Install the fast kernels: pip install '.[kernels]' in a clone."
    )


def faulty_on_hopper() -> bool:
    """Whether the installed kernels fail in their backward pass on such a GPU, or silently give wrong gradients."""
    if not find_spec("fla"):
        return False
    fla, triton = Version(version("fla-core")), Version(version("triton"))
    return fla < Version("0.5.2") or Version("3.4") <= triton < Version("3.7.1")
