"""The speed of a device, measured in under a second."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

_MEASURING_SECONDS = 0.3
# More than any cache holds.
_NUMBERS_READ = 2**26


@dataclass(frozen=True)
class Rates:
    operations: float
    """Floating-point operations a second, in a bare matrix product."""
    bytes_read: float
    """A second. Every decoding step reads all the weights."""


@cache
def measure_rates(device: str, precision: str) -> Rates:
    import torch

    dtype, side = torch.float32 if precision == "fp32" else torch.bfloat16, 512 if device == "cpu" else 4096
    square = torch.ones(side, side, dtype=dtype, device=device)
    tall = torch.ones(_NUMBERS_READ // side, side, dtype=dtype, device=device)
    # `item` waits for a GPU.
    product = _seconds_each(lambda: (square @ square)[0, 0].item())
    return Rates(2 * side**3 / product, tall.nbytes / _seconds_each(lambda: (tall @ square[0])[0].item()))


def _seconds_each(work: Callable[[], object]) -> float:
    work()
    began, count = time.perf_counter(), 0
    while (spent := time.perf_counter() - began) < _MEASURING_SECONDS:
        work()
        count += 1
    return spent / count
