"""What the stages share in asking a model: surviving a bad clip, and reading a reply or saying why not."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from ror_assets.errors import RorError
from ror_assets.files import seed_for
from ror_assets.project.settings.incidents import Stage
from ror_assets.templating import render
from ror_assets.video.frames import decode_clip
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Batch, Model, Prompt, Reply, Request
from ror_assets.vlm.sampling import as_advised
from ror_assets.vlm.texts import unboxed

Result = TypeVar("Result")
Filled = TypeVar("Filled", bound="Form")

# Enough to fill any decoding batch, and few enough that an interrupted run loses little.
_TEXT_BATCH = 64
# As the method's authors sample the replies that vote.
_VOTING_TEMPERATURE, _VOTING_TOP_P = 0.6, 0.95
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")
_DANGLING = re.compile(
    r"(?:[\s,;:]+(?:a|an|the|and|or|but|with|of|in|on|at|to|by|from|as|is|are|its|that|which|while))*[\s,;:]*$"
)


@dataclass(frozen=True)
class Failure:
    """Stands where a result would be."""

    why: str


class Form(BaseModel):
    # Strict servers demand a closed schema, yet an extra field is no reason to refuse a reply.
    model_config = ConfigDict(str_strip_whitespace=True, json_schema_extra={"additionalProperties": False})


def prompt(template: str, /, **values: object) -> str:
    return render(f"incidents/captions/prompts/{template}.jinja", **values)


def request(model: Model, stage: Stage, text: str, seed: int, form: type[Form] | None = None) -> Request:
    schema = json.dumps(form.model_json_schema()) if form and model.abilities.schema else None
    thinking = stage.thinking and model.abilities.thinking
    greedy = Request(text, stage.max_tokens, seed=seed, thinking=thinking, schema=schema)
    if thinking and stage.decoding == "advised":
        return as_advised(greedy, model.abilities.sampling, stage.thinking_budget)
    return greedy


def sampled(asked: Request, count: int) -> tuple[Request, ...]:
    """The requests whose replies vote, each under a seed of its own."""
    if count == 1:
        return (asked,)
    voter = replace(asked, temperature=_VOTING_TEMPERATURE, top_p=_VOTING_TOP_P, top_k=0, presence_penalty=0.0)
    return tuple(replace(voter, seed=seed_for(asked.seed, number)) for number in range(count))


def ask_each(
    ask: Callable[[Iterable[Batch[Prompt]]], Iterator[list[Result]]], batches: Sequence[Batch[Prompt]]
) -> Iterator[list[Result] | Failure]:
    """Stream the batches. Frames that cannot be decoded fail their own batch; a fault of the model stops the run."""
    done, problem = 0, None
    while done < len(batches):
        # A back end reads ahead, so an error may belong to a later batch: the next one is then asked alone.
        alone, problem = problem is not None, None
        try:
            for results in ask(batches[done : done + 1] if alone else batches[done:]):
                done += 1
                yield results
        except (RorError, OSError) as error:
            if not alone:
                problem = error
                continue
            failure = _decoding_failure(batches[done].clip)
            if failure is None:
                raise
            done += 1
            yield failure


def _decoding_failure(clip: Clip | None) -> Failure | None:
    try:
        if clip:
            decode_clip(clip)
    except (RorError, OSError) as error:
        return Failure(str(error))
    return None


def ask_text(
    ask: Callable[[Iterable[Batch[Prompt]]], Iterator[list[Result]]], requests: Sequence[Prompt]
) -> Iterator[Result]:
    """Text-only requests, from any number of clips, in batches that a back end can decode together."""
    starts = range(0, len(requests), _TEXT_BATCH)
    for results in ask(Batch(None, tuple(requests[start : start + _TEXT_BATCH])) for start in starts):
        yield from results


def one_line(text: str, max_bytes: int | None = None) -> str:
    return " ".join(unboxed(text).split()).encode()[:max_bytes].decode(errors="ignore")


def _unusable(reply: Reply) -> Failure | None:
    if reply.finish == "error":
        return Failure("the request failed")
    if reply.finish == "refused":
        return Failure("the model refused")
    if not reply.text.strip():
        return Failure("the reply ran out of tokens; raise `max_tokens`" if reply.finish == "length" else "empty reply")
    return None


def sentences(reply: Reply) -> str | Failure:
    """The reply on one line. One that was cut off ends at its last whole sentence, or else its last full phrase."""
    if failure := _unusable(reply):
        return failure
    text = one_line(reply.text).strip('"')
    if reply.finish == "length" and not text.endswith((".", "!", "?")):
        *whole, rest = _SENTENCE_END.split(text)
        text = " ".join(whole) or _DANGLING.sub("", rest) + "."
    return text if any(map(str.isalnum, text)) else Failure("the reply holds no words")


def filled(reply: Reply, form: type[Filled]) -> Filled | Failure:
    """The JSON object in a reply, checked: some servers ignore a schema without a word."""
    if failure := _unusable(reply):
        return failure
    text = unboxed(reply.text)
    try:
        return form.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError as error:
        if reply.finish == "length":
            return Failure("the reply ran out of tokens; raise `max_tokens`")
        first = error.errors()[0]
        field = f"`{first['loc'][0]}`" if first["loc"] else "its JSON"
        return Failure(f"the reply does not fit the schema in {field}: {one_line(first['msg'], 80)}")
