"""How an asset is declared: what it is made from, and the function that makes it."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from ror_assets.project.layout import Project

if TYPE_CHECKING:
    from ror_assets.defs.work import Work

Group = Literal["data", "training", "answering", "judging", "evaluation", "operations", "incidents"]
Compute = Literal["cpu", "model", "sharded model"]


@dataclass(frozen=True)
class Guarantee:
    """An asset check. While a blocking one fails, nothing downstream is made, in this run or a later one."""

    name: str
    description: str
    blocking: bool = True


def _nothing(project: Project) -> object:
    return None


def has_annotations(project: Project) -> bool:
    return project.inputs.annotations is not None


@dataclass(frozen=True)
class Step:
    name: str
    group: Group
    description: str
    make: Callable[["Work"], None]
    deps: tuple[str, ...] = ()
    settings: Callable[[Project], object] = _nothing
    """The settings that can change the result."""
    sources: Callable[[Project], object] = _nothing
    """The state of whatever else it reads that is no asset, such as the user's files."""
    compute: Compute = "cpu"
    guarantees: tuple[Guarantee, ...] = ()
    by_default: Callable[[Project], bool] = has_annotations
    """Whether a bare `ror run` makes it."""
    kind: str = "python"


def step(
    group: Group,
    deps: Sequence[str] = (),
    *,
    name: str | None = None,
    settings: Callable[[Project], object] = _nothing,
    sources: Callable[[Project], object] = _nothing,
    compute: Compute = "cpu",
    guarantees: Sequence[Guarantee] = (),
    by_default: Callable[[Project], bool] = has_annotations,
) -> Callable[[Callable[["Work"], None]], Step]:
    """Declare an asset. The function's name and docstring are the asset's name and description."""

    def declare(make: Callable[["Work"], None]) -> Step:
        description = inspect.getdoc(make) or ""
        return Step(
            name or make.__name__,
            group,
            description,
            make,
            tuple(dict.fromkeys(deps)),
            settings,
            sources,
            compute,
            tuple(guarantees),
            by_default,
        )

    return declare
