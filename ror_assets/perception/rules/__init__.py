"""One module for each kind of event. See `rule` for what such a module holds."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache

from ror_assets.perception.rules.rule import Rule, Situation


@cache
def rules() -> tuple[type[Rule], ...]:
    modules = (importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__))
    return tuple(module.RULE for module in modules if hasattr(module, "RULE"))


def situations() -> Mapping[str, Situation]:
    """By name, the gravest first."""
    every = (situation for rule in rules() for situation in rule.situations)
    return {one.name: one for one in sorted(every, key=lambda one: -one.rank)}
