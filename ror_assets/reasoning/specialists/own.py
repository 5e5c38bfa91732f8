"""A specialist of the user's own kind, from one Python file."""

from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, Self

from pydantic import ValidationError

from ror_assets.dataset.limits import read_text
from ror_assets.errors import RorError
from ror_assets.project.python_file import load_module
from ror_assets.reasoning.records import Candidate, Subsets
from ror_assets.reasoning.specialists.protocol import Kit, Need, Specialist, Training


class Own(Specialist):
    """Holds the file's code and the specialist's fields, so that a registered system answers without the project."""

    kind: str = "own"
    code: str
    fields: dict[str, Any]

    def fit(self, training: Training, kit: Kit) -> Self:
        fitted = self._itself.fit(training, kit)
        if not isinstance(fitted, Specialist):
            raise RorError(f"`fit` of the specialist `{self.name}` must return a copy of it: use `self.model_copy`.")
        return self.model_copy(update={"fields": fitted.model_dump(mode="json")})

    def answer(self, subsets: Subsets, kit: Kit) -> list[Candidate]:
        candidates = list(self._itself.answer(subsets, kit))
        unanswered = {(self.name, subset, item.item_id) for subset, items in subsets.items() for item in items}
        for one in candidates:
            if (key := (one.system, one.subset, one.item_id)) not in unanswered:
                raise RorError(
                    f"The specialist `{self.name}` gave a candidate for {key}. It may give one for each item that it "
                    "is asked, under its own name and the item's subset."
                )
            unanswered.remove(key)
        return candidates

    def save(self, folder: Path, to: Path) -> None:
        self._itself.save(folder, to)

    @property
    def files(self) -> tuple[Path, ...]:
        return self._itself.files

    @property
    def needs(self) -> frozenset[Need]:
        return frozenset(self._itself.needs)

    @property
    def has_fit(self) -> bool:
        return self._itself.has_fit

    @property
    def about(self) -> str:
        return self._itself.about

    @property
    def _itself(self) -> Specialist:
        return _kind_in(_module(self.code), self.name).model_validate(self.fields)


def read_own(name: str, path: Path) -> Own:
    if not path.is_file():
        raise RorError(f"own_specialists.{name}: {path} is no file. Name the Python file that defines it.")
    try:
        unfitted = _kind_in(load_module(path), path)(name=name)
    except ValidationError as error:
        raise RorError(f"{path}: the field `{error.errors()[0]['loc'][0]}` needs a default.") from None
    return Own(name=name, code=read_text(path), fields=unfitted.model_dump(mode="json"))


@lru_cache(32)
def _module(code: str) -> ModuleType:
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "own_specialist.py").write_text(code, encoding="utf-8")
        return load_module(path)


def _kind_in(module: ModuleType, place: object) -> type[Specialist]:
    defined = [one for one in vars(module).values() if isinstance(one, type) and one.__module__ == module.__name__]
    kinds = [one for one in defined if issubclass(one, Specialist)]
    if len(kinds) != 1:
        raise RorError(f"{place} must define one subclass of `ror_assets.Specialist`, and it defines {len(kinds)}.")
    return kinds[0]
