"""From a model's replies to answers fit to submit, with a second round for replies that stop short of one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ror_assets.answering.options import letters
from ror_assets.answering.prompting import SECTION_TAGS, Query, Style, join_sections, plain_query, slice_sections
from ror_assets.dataset.answers import final_answer, outcome, submittable
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import TASKS
from ror_assets.project.settings.answering import AnsweringSettings
from ror_assets.templating import render
from ror_assets.traces.form import SECTIONS
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Batch, Choice, Finish, Model, Reply, Request

_END_OF_THINKING = "\n</think>\n\n"
_STRAY_SECTION = re.compile(rf"<({'|'.join(SECTIONS)})>.*?(?:</\1>|\Z)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Attempt:
    """One asking of a query: the plain one, a sample, or a vote."""

    query: Query
    request: Request
    order: tuple[int, ...] | None = None
    """The options as shown, by their places in the item."""


@dataclass(frozen=True)
class Draft:
    """What one attempt says about one item."""

    attempt: Attempt
    item: Item
    answer: str
    finish: Finish
    trace: str = ""


@dataclass(frozen=True)
class _Sequel:
    """A second request for a draft, and the words that its reply follows."""

    request: Request
    after: str = ""


def answer_tokens(item: Item, settings: AnsweringSettings) -> int:
    return settings.answer_tokens if TASKS[item.task].is_open else settings.closed_tokens


@dataclass(frozen=True)
class Drafter:
    """Works on one clip. Its later rounds follow the first at once, while the back end still holds the clip."""

    style: Style
    model: Model
    clip: Clip | None
    settings: AnsweringSettings

    def drafts(self, attempts: Sequence[Attempt], replies: Sequence[Reply]) -> list[Draft]:
        read = [
            self._read_section(attempt, item, reply) if attempt.query.merged else self._read(attempt, item, reply)
            for attempt, reply in zip(attempts, replies, strict=True)
            for item in attempt.query.items
        ]
        drafts = [draft for draft, _ in read]
        sequels = {at: sequel for at, (_, sequel) in enumerate(read) if sequel}
        if sequels:
            (more,) = self.model.generate([Batch(self.clip, tuple(sequel.request for sequel in sequels.values()))])
            for (at, sequel), reply in zip(sequels.items(), more, strict=True):
                if reply.finish in ("stop", "length"):
                    answer = self._without_trace(sequel.after + reply.text)
                    drafts[at] = replace(drafts[at], answer=answer, finish=reply.finish)
        duration = self.clip.video.duration if self.clip else None
        drafts = [replace(draft, answer=submittable(_as_shown(draft), draft.answer, duration)) for draft in drafts]
        return [_in_item_order(draft) for draft in self._settled(drafts)]

    def _read(self, attempt: Attempt, item: Item, reply: Reply) -> tuple[Draft, _Sequel | None]:
        begun = self._without_trace(reply.text).strip()
        draft = Draft(attempt, item, begun, reply.finish, reply.thinking.strip())
        unanswered = not final_answer(begun)
        cut_short = reply.finish == "length" and (TASKS[item.task].is_open or outcome(item, begun) is None)
        if not attempt.request.thinking or reply.finish in ("refused", "error") or not (unanswered or cut_short):
            return draft, None
        request = replace(attempt.request, max_tokens=answer_tokens(item, self.settings))
        if not self.model.abilities.start:
            return draft, _Sequel(replace(request, thinking=False)) if unanswered else None
        begun = "" if unanswered else begun
        # The model writes the blank line itself: at the end of a text, two line breaks are another token.
        start = (draft.trace + _END_OF_THINKING + begun).rstrip()
        return draft, _Sequel(replace(request, start=start), begun)

    def _without_trace(self, text: str) -> str:
        """A specialist whose think block was closed for it may go on with its trace."""
        return _STRAY_SECTION.sub("", text) if self.style == "trace" else text

    def _read_section(self, attempt: Attempt, item: Item, reply: Reply) -> tuple[Draft, _Sequel | None]:
        tag = SECTION_TAGS[item.task]
        slices = slice_sections(reply.text, opening=SECTION_TAGS["scene_description"])
        if tag in slices:
            return Draft(attempt, item, slices[tag].text, "stop" if slices[tag].complete else reply.finish), None
        draft = Draft(attempt, item, "", reply.finish)
        if reply.finish == "error":
            return draft, None
        request = replace(attempt.request, max_tokens=answer_tokens(item, self.settings), stop=(f"</{tag}>",))
        if not self.model.abilities.start:
            return draft, _Sequel(replace(request, prompt=plain_query(self.style, item).prompt))
        earlier = join_sections({"scene": slices["scene"].text}) + "\n" if "scene" in slices else ""
        return draft, _Sequel(replace(request, start=f"{earlier}<{tag}>"))

    def _settled(self, drafts: list[Draft]) -> list[Draft]:
        """Put the options to the model wherever its reply named none of them."""
        choices = {
            at: Choice(
                render("answering/prompts/settle.jinja", trace=draft.trace, question=draft.attempt.query.prompt),
                ("Yes", "No") if TASKS[draft.item.task].outcome == "yes_no" else tuple(letters(draft.item)),
            )
            for at, draft in enumerate(drafts)
            if TASKS[draft.item.task].metric == "accuracy"
            and draft.finish != "error"
            and outcome(draft.item, draft.answer) is None
        }
        choices = {at: choice for at, choice in choices.items() if choice.options}
        if not (choices and self.settings.settle_by_choice):
            return drafts
        (results,) = self.model.choose([Batch(self.clip, tuple(choices.values()))])
        settled = {
            at: replace(drafts[at], answer=choice.options[probabilities.index(max(probabilities))], finish="stop")
            for (at, choice), probabilities in zip(choices.items(), results, strict=True)
            if probabilities
        }
        return [settled.get(at, draft) for at, draft in enumerate(drafts)]


def _as_shown(draft: Draft) -> Item:
    item, order = draft.item, draft.attempt.order
    if order is None:
        return item
    return replace(
        item,
        options=tuple(item.options[at] for at in order),
        canonical_options=tuple(item.canonical_options[at] for at in order),
    )


def _in_item_order(draft: Draft) -> Draft:
    order, names = draft.attempt.order, letters(draft.item)
    if order is None or (letter := outcome(draft.item, draft.answer)) is None:
        return draft
    return replace(draft, answer=names[order[names.index(letter)]])
