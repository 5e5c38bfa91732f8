"""The JSON body of a request."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ror_assets.project.settings.server import ServerSettings
from ror_assets.templating import render
from ror_assets.vlm.interface import END_THINK, THINK, Request
from ror_assets.vlm.loops import LONGEST_LOOP, REPEATS, SHORTEST_LOOP
from ror_assets.vlm.server.dialects import Dialect
from ror_assets.vlm.server.footage import Footage

THINKING_BUDGET = "thinking_token_budget"

# The limit of OpenAI's API, which other servers copy.
_MOST_STOPS = 4
_CONTROL_TOKEN = re.compile(r"<(?=\|[^\s<>]{1,40}\|>|(?:image|video|__media__|(?:start|end)_of_\w+)>)")


@dataclass(frozen=True)
class Route:
    """How a request names the weights that should answer it."""

    model: str
    fields: dict[str, Any] = field(default_factory=dict)


def opening(request: Request, settings: ServerSettings, dialect: Dialect) -> str:
    """The words that the server is to continue. Empty if there are none, or if it cannot."""
    if not dialect.continues:
        return ""
    # A space belongs to the word after it. Left dangling, it is a token that the model has hardly seen there.
    start = request.start.rstrip(" ")
    if not request.thinking:
        return start
    if not start and settings.thinking != "never":
        return ""
    # Qwen's template rewrites a closed block in this layout, and the server must find its text there unchanged.
    thought, closed, answer = start.partition(END_THINK)
    if dialect.think_block and not closed:
        return ""  # An open block would follow the template's own, and the model would see two.
    return f"{THINK}\n{thought.strip()}\n{END_THINK}\n\n{answer.lstrip()}" if closed else f"{THINK}\n{thought.lstrip()}"


def is_cut_at_budget(request: Request, dialect: Dialect) -> bool:
    """Whether the token limit has to bound the thinking. Hosted APIs hide it, so there it could not be carried on."""
    return bool(request.thinking_budget) and dialect.thinking_switch and not dialect.bounds_thinking


def body_for(
    request: Request, footage: Footage, route: Route, settings: ServerSettings, dialect: Dialect
) -> dict[str, Any]:
    start = opening(request, settings, dialect)
    prompt = request.prompt
    if request.start.strip() and not start:
        words = THINK + request.start if request.thinking else request.start
        prompt = render("vlm/server/prompts/begin.jinja", prompt=prompt, start=words)
    prompt = _as_text(f"{footage.facts}\n\n{prompt}" if footage.facts else prompt)
    content = [*footage.parts, {"type": "text", "text": prompt}] if footage.parts else prompt
    system = [{"role": "system", "content": _as_text(footage.system)}] if footage.system else []
    unplanned_thinking = settings.thinking == "always" and not request.thinking
    body: dict[str, Any] = {
        "model": route.model,
        "messages": [*system, {"role": "user", "content": content}],
        dialect.token_limit: request.max_tokens + (settings.thinking_tokens if unplanned_thinking else 0),
        "temperature": request.temperature,
        **dialect.plain_sampling,
        **footage.fields,
        **route.fields,
    }
    if request.temperature > 0:
        body |= {"top_p": request.top_p, "seed": request.seed}
        if request.top_k and "top_k" in dialect.plain_sampling:
            body["top_k"] = request.top_k
    if request.presence_penalty:
        body["presence_penalty"] = request.presence_penalty
    if request.stop_loops and dialect.stops_loops:
        sizes = {"min_pattern_size": SHORTEST_LOOP, "max_pattern_size": LONGEST_LOOP}
        body["repetition_detection"] = {**sizes, "min_count": REPEATS}
    if is_cut_at_budget(request, dialect):
        body[dialect.token_limit] = request.thinking_budget
    elif request.thinking_budget and dialect.bounds_thinking:
        body[THINKING_BUDGET] = request.thinking_budget
    if start:
        body["messages"].append(_begun(start, dialect))
        body |= {"continue_final_message": True, "add_generation_prompt": False}
    if dialect.thinking_switch:
        # Off after a start, or the server's parser would file the whole continuation under thinking.
        thinks = settings.thinking == "always" or (request.thinking and settings.thinking == "optional" and not start)
        body["chat_template_kwargs"] = {"enable_thinking": thinks}
    if request.stop and not unplanned_thinking:
        body["stop"] = list(request.stop[:_MOST_STOPS])
    if request.schema and dialect.json_schema:
        schema = json.loads(request.schema)
        wanted = {"name": "reply", "schema": schema, "strict": _is_closed(schema)}
        body["response_format"] = {"type": "json_schema", "json_schema": wanted}
    return _merged(body, settings.extra_body)


def _begun(start: str, dialect: Dialect) -> dict[str, str]:
    if dialect.think_block != "apart" or not start.startswith(THINK):
        return {"role": "assistant", "content": start}
    thought, _, answer = start.removeprefix(THINK).partition(END_THINK)
    return {"role": "assistant", "reasoning_content": thought.strip(), "content": answer.lstrip()}


def with_logprobs(settings: ServerSettings) -> dict[str, Any]:
    return {"logprobs": True, "top_logprobs": settings.top_logprobs}


def _as_text(prompt: str) -> str:
    """A server tokenises the rendered template whole, so a quoted `<|im_end|>` would end the user's turn."""
    return _CONTROL_TOKEN.sub("<\N{ZERO WIDTH SPACE}", prompt)


def _is_closed(schema: Any) -> bool:
    """OpenAI refuses `strict` unless every object requires all of its properties and allows no others."""
    if isinstance(schema, list):
        return all(_is_closed(entry) for entry in schema)
    if not isinstance(schema, dict):
        return True
    if schema.get("type") == "object":
        optional = set(schema.get("properties", ())) - set(schema.get("required", ()))
        if optional or schema.get("additionalProperties") is not False:
            return False
    return _is_closed(list(schema.values()))


def _merged(body: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    merged = dict(body)
    for name, value in extra.items():
        if value is None:
            merged.pop(name, None)
        elif isinstance(value, dict) and isinstance(merged.get(name), dict):
            merged[name] = _merged(merged[name], value)
        else:
            merged[name] = value
    return merged
