"""Everything that is wrong with a set of settings, in the user's terms."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError

from ror_assets.errors import RorError
from ror_assets.project.migrations.retired import retirement
from ror_assets.project.settings.answering import CHECKED, OBSERVE, ONLY, RESERVED_NAMES
from ror_assets.project.settings.camera import without_password


def refuse(source: object, problems: Sequence[str]) -> RorError:
    count = "1 error" if len(problems) == 1 else f"{len(problems)} errors"
    return RorError("\n  - ".join([f"{source} has {count}:", *problems]))


def explain(error: ValidationError, kind: type[BaseModel], other_keys: Sequence[str] = ()) -> Iterator[str]:
    for detail in error.errors():
        *parents, last = detail["loc"] or ("",)
        place = ".".join(str(part) for part in detail["loc"] if part != "[key]")
        if retired := retirement(detail["loc"], detail["input"]):
            yield f"{place}: this is gone, as {retired.why}. See CHANGELOG.md."
        elif detail["type"] == "extra_forbidden":
            known = [*_keys_at(kind, parents), *(() if parents else other_keys)]
            yield f"{place}: no such setting. {suggest(str(last), known)}"
        elif detail["type"] == "missing":
            yield f"{place}: is required."
        else:
            rule = detail["msg"].removeprefix("Value error, ").rstrip(".")
            # A server's or a camera's address may hold a secret, and a whole section says nothing.
            shown = (
                last not in ("server", "url", "extra_body", "source")
                and "cameras" not in (last, *parents[-1:])
                and not isinstance(detail["input"], dict)
            )
            yield f"{place}: {rule}" + (f", but it is {without_password(repr(detail['input'])):.80}." if shown else ".")


def suggest(word: str, known: Sequence[str]) -> str:
    close = get_close_matches(word.lower(), known, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Choose from: {', '.join(known)}."


def _keys_at(kind: Any, place: Sequence[str | int]) -> list[str]:
    for part in place:
        if get_origin(kind) in (dict, tuple):
            kind = get_args(kind)[get_origin(kind) is dict]
        else:
            kind = kind.model_fields[part].annotation
        if type(None) in get_args(kind):
            kind = get_args(kind)[0]
    return list(getattr(kind, "model_fields", ()))


def naming_problems(values: Mapping[str, Any]) -> Iterator[str]:
    """Checks names on the raw values, so that these errors are listed beside all others."""
    models, specialists = values.get("models"), values.get("specialists")
    if isinstance(models, dict):
        for place, key in _model_keys({name: value for name, value in values.items() if name != "models"}):
            if key not in models:
                yield f"{place}: `{key}` is not a key of `models`. {suggest(key, [str(name) for name in models])}"
    if isinstance(values.get("incidents"), str):
        yield "incidents: this section holds settings. Name the clips with `incident_videos`."
    if isinstance(specialists, dict) and isinstance(judge := values.get("judge"), dict):
        outside = judge.get("outside") if isinstance(judge.get("outside"), dict) else {}
        observer = [OBSERVE] if values.get("observer") is True else []
        own = values.get("own_specialists") if isinstance(values.get("own_specialists"), dict) else {}
        yield from (f"own_specialists.{name}: a specialist has this name." for name in own or () if name in specialists)
        yield from _system_problems(
            [*map(str, [*specialists, *(own or ())])], [*map(str, outside or ())], observer, judge
        )


def _system_problems(
    specialists: Sequence[str], outside: Sequence[str], observer: Sequence[str], judge: Mapping[str, Any]
) -> Iterator[str]:
    in_use = [*observer, *([CHECKED] if judge.get("policy") == CHECKED else [])]
    for section, names, taken in (("specialists", specialists, ()), ("judge.outside", outside, specialists)):
        for name in names:
            if (
                name in (*RESERVED_NAMES, "outside", *in_use, *taken)
                or name.startswith((ONLY, "with_"))
                or name.endswith("_refit")
            ):
                yield f"{section}.{name}: another system has this name, or one of this form. Choose another."
    # A recipe's favourite may be the observer that a project has turned off.
    if (favourite := judge.get("favourite")) not in (None, OBSERVE, *specialists, *outside):
        names = [*specialists, *observer, *outside]
        yield f"judge.favourite: `{favourite}` names no specialist. {suggest(str(favourite), names)}"
    alone = [ONLY + name for name in (*specialists, *observer, *outside)]
    if (policy := str(judge.get("policy"))).startswith(ONLY) and policy not in alone:
        yield f"judge.policy: `{policy}` names no specialist. {suggest(policy, alone)}"


def _model_keys(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if isinstance(value, dict) and name != "scoring":
            yield from _model_keys(value, f"{prefix}{name}.")
        elif name in ("model", "models"):
            keys = value if isinstance(value, list) else [value]
            yield from ((f"{prefix}{name}", key) for key in keys if isinstance(key, str))
