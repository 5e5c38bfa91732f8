"""Prompts of the user's own: a folder with a system prompt, a template for each task, and worked examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from string import ascii_uppercase

from jinja2 import StrictUndefined, Template, TemplateError, TemplateSyntaxError, meta
from jinja2.sandbox import SandboxedEnvironment

from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.intake import read_loose_questions
from ror_assets.dataset.items import Item
from ror_assets.dataset.limits import read_text
from ror_assets.dataset.questions import question_text
from ror_assets.dataset.tasks import Task, task_of
from ror_assets.errors import RorError
from ror_assets.files import digest
from ror_assets.project.problems import suggest
from ror_assets.project.settings.inputs import Columns
from ror_assets.project.settings.section import Section

SYSTEM, DEFAULT, EXAMPLES = "system", "default", "examples"

_TEXT_SUFFIXES = (".txt", ".md", ".jinja", ".j2")
_VARIABLES = ("prompt", "question", "options", "instruction", "examples")
_MOST_CHARACTERS = 50_000
# Templates travel with a registered system, and so may be a stranger's.
_JINJA = SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


@dataclass(frozen=True)
class Prompted(Item):
    """An item on its way to one specialist's model, with the words that it is to be asked in."""

    template: str = "{{ prompt }}"
    examples: str = ""


class Prompts(Section):
    """A folder's content. Holding the texts, and not the path, makes them part of every key and stored system."""

    name: str
    system: str = ""
    templates: dict[str, str] = {}
    """By task, or under `default`."""
    examples: dict[str, str] = {}
    """By task, written out."""

    @property
    def version(self) -> str:
        return digest(self.system, self.templates, self.examples)[:12]

    def on(self, items: Sequence[Item]) -> list[Item]:
        fallback = self.templates.get(DEFAULT, Prompted.template)
        return [
            replace(
                Prompted(**vars(item)),
                template=self.templates.get(item.task, fallback),
                examples=self.examples.get(item.task, ""),
            )
            for item in items
        ]


def prompt_for(item: Item, canonical: bool = False, order: Sequence[int] | None = None) -> str:
    """The question as a specialist's model is asked it. See `question_text`."""
    plain = question_text(item, canonical, order)
    if not isinstance(item, Prompted):
        return plain
    options = item.canonical_options if canonical else item.options
    shown = options if order is None else [options[place] for place in order]
    template, used = _compiled(item.template)
    text = template.render(
        prompt=plain,
        question=item.canonical_stem if canonical else item.stem,
        options="\n".join(f"{letter}. {option}" for letter, option in zip(ascii_uppercase, shown, strict=False)),
        instruction=task_of(item).instruction,
        examples=item.examples,
    ).strip()
    return text if "examples" in used or not item.examples else f"{item.examples}\n\n{text}"


@lru_cache(256)
def _compiled(text: str) -> tuple[Template, set[str]]:
    """With the variables that it uses."""
    return _JINJA.from_string(text), meta.find_undeclared_variables(_JINJA.parse(text))


def read_prompts(folder: Path, tasks: Mapping[str, Task]) -> Prompts:
    if not folder.is_dir():
        raise RorError(f"The prompts {folder} are no folder. Name one with {SYSTEM}.txt, {DEFAULT}.txt or TASK.txt.")
    names = {name.lower(): name for name in (SYSTEM, DEFAULT, EXAMPLES, *tasks)}
    files: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.]*")):
        if path.is_dir() or path.stem.lower() == "readme" or path.name.endswith("~"):
            continue
        if (name := names.get(path.stem.lower())) is None:
            raise RorError(f"{path} is named after no task, so it would go unused. {suggest(path.stem, [*names])}")
        if name != EXAMPLES and path.suffix.lower() not in _TEXT_SUFFIXES:
            raise RorError(f"{path} must be plain text, and end in {' or '.join(_TEXT_SUFFIXES)}.")
        if files.setdefault(name, path) != path:
            raise RorError(f"{files[name]} and {path.name} are for the same thing. Remove one.")
    if not files:
        raise RorError(f"{folder} holds no prompt. Add {SYSTEM}.txt, {DEFAULT}.txt, TASK.txt or {EXAMPLES}.csv.")
    system, examples = files.pop(SYSTEM, None), files.pop(EXAMPLES, None)
    choices = [task.name for task in tasks.values() if task.outcome == "letter"]
    has_options = {*choices, *([DEFAULT] if set(choices) - set(files) else [])}
    return Prompts(
        name=folder.resolve().name,
        system=_text(system) if system else "",
        templates={name: _template(path, name in has_options) for name, path in files.items()},
        examples=_examples(examples, tasks) if examples else {},
    )


def _text(path: Path) -> str:
    if len(text := "\n".join(read_text(path).splitlines()).strip()) > _MOST_CHARACTERS:
        raise RorError(f"{path} has more than {_MOST_CHARACTERS:,} characters, the limit for a prompt.")
    return text


def _template(path: Path, has_options: bool) -> str:
    try:
        template, used = _compiled(text := _text(path))
        if unknown := sorted(used - set(_VARIABLES)):
            raise RorError(f"{path} uses `{unknown[0]}`, which is no variable. {suggest(unknown[0], _VARIABLES)}")
        template.render(dict.fromkeys(_VARIABLES, "text"))
    except TemplateError as error:
        place = f", line {error.lineno}" if isinstance(error, TemplateSyntaxError) else ""
        raise RorError(f"{path}{place}: {error.message}. Write a variable as {{{{ prompt }}}}.") from None
    if "prompt" not in used and (
        lost := [one for one in ("question", "options")[: 1 + has_options] if one not in used]
    ):
        raise RorError(f"{path} leaves out the {lost[0]}. Add {{{{ {lost[0]} }}}}, or {{{{ prompt }}}} for all of it.")
    return text


def _examples(path: Path, tasks: Mapping[str, Task]) -> dict[str, str]:
    written: dict[str, list[str]] = {}
    for raw in read_loose_questions(path, tasks, Columns()):
        if not raw.answer.strip():
            raise RorError(f"{path}, {raw.place}: a worked example needs an `answer`.")
        (item,) = canonicalise([raw], {})
        reasoning = f"Reasoning: {raw.reasoning.strip()}\n" if raw.reasoning.strip() else ""
        written.setdefault(item.task, []).append(f"{question_text(item)}\n{reasoning}Answer: {raw.answer.strip()}")
    return {
        task: "\n\n".join(["Examples from other videos:", *texts, "Now answer for this video."])
        for task, texts in written.items()
    }
