"""A hash of the code that a function runs: its own, its helpers', and the modules of this package that they use.

Comments, docstrings and layout do not count, and neither do the modules that no result depends on.
"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

from ror_assets.files import digest, file_digest, folder_digest
from ror_assets.project.shipped import PACKAGE

# Settings count by their values, and the rest is plumbing.
_PLUMBING = re.compile(r"ror_assets(\.(defs|project|errors|files|progress|tables|templating)\b.*)?")


@dataclass(frozen=True)
class _Parsed:
    digest: str
    imports: frozenset[str]
    """Dotted names, of modules or of what they hold."""
    names: frozenset[str]


def code_digest(*used: object) -> str:
    """`used` holds functions, classes, modules and modules' names."""
    # One file holds many assets, so functions beside an asset count one by one. Other code counts by the module.
    beside = {one.__module__ for one in used if isinstance(one, FunctionType) and not _file(one.__module__)}
    parts: dict[object, object] = {}
    pending = list(used)
    while pending:
        thing = pending.pop()
        module = thing if isinstance(thing, str) else _module_of(thing)
        if isinstance(thing, FunctionType) and (module in beside or module.startswith("ror_assets.defs.")):
            if (function := inspect.unwrap(thing)) not in parts:
                parsed = _function(function.__code__)
                named = list(_named_by(function, sorted(parsed.names)))
                parts[function] = parsed.digest, [one for one in named if _is_constant(one)]
                pending += [*parsed.imports, *(one for one in named if not _is_constant(one))]
        elif module not in parts and (file := _file(module)):
            parts[module] = _module(file).digest
            pending += _module(file).imports
    return digest(sorted(map(digest, parts.values())))


def _module_of(thing: object) -> str:
    return thing.__name__ if isinstance(thing, ModuleType) else str(getattr(thing, "__module__", ""))


def _is_constant(value: object) -> bool:
    return isinstance(value, str | int | float) or (type(value) is tuple and all(map(_is_constant, value)))


def _named_by(function: FunctionType, names: list[str]) -> Iterator[object]:
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        yield value
        if isinstance(value, ModuleType) and value.__name__.startswith("ror_assets.defs."):
            yield from (getattr(value, name) for name in names if hasattr(value, name))
    yield from (cell.cell_contents for cell in function.__closure__ or () if callable(cell.cell_contents))


@cache
def _file(module: str) -> Path | None:
    if not module.startswith("ror_assets.") or _PLUMBING.fullmatch(module):
        return None
    stem = PACKAGE.parent.joinpath(*module.split("."))
    return next((file for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()), None)


@cache
def _function(code: CodeType) -> _Parsed:
    (tree,) = ast.parse(textwrap.dedent(inspect.getsource(code))).body
    if isinstance(tree, ast.FunctionDef):
        tree.decorator_list = []
    return _parse(tree, [])


@cache
def _module(file: Path) -> _Parsed:
    beside = [path for path in file.parent.iterdir() if path.suffix != ".py" and not (path / "__init__.py").exists()]
    return _parse(ast.parse(file.read_bytes()), beside)


def _parse(tree: ast.AST, beside: list[Path]) -> _Parsed:
    """Of the prompts, templates and weights `beside` the code, those count that its strings name."""
    imports, names, words = set(), set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, ast.Attribute):
            names.add(node.attr)
        elif isinstance(node, ast.Constant):
            words.update(str(node.value).split("/"))
        elif isinstance(node, ast.ImportFrom):
            imports.update([str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)])
        elif isinstance(body := getattr(node, "body", None), list):
            body[:] = [one for one in body if not (isinstance(one, ast.Expr) and isinstance(one.value, ast.Constant))]
    data = {path.name: (folder_digest if path.is_dir() else file_digest)(path) for path in beside if path.name in words}
    return _Parsed(digest(ast.dump(tree), data), frozenset(imports), frozenset(names))
