"""From a model's replies to answers fit to submit, with a second round for replies that stop short of one."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import TypeVar

from ror_assets.dataset.answers import final_answer, outcome, submittable
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.project.settings.answering import AnsweringSettings
from ror_assets.reasoning.options import letters, outcomes
from ror_assets.reasoning.specialists.prompting import (
    SECTION_TAGS,
    Query,
    Style,
    join_sections,
    plain_query,
    slice_sections,
)
from ror_assets.reasoning.specialists.weighing import Asking, askings, mean_of
from ror_assets.reasoning.traces.form import SECTIONS, TAG
from ror_assets.templating import render
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Batch, Choice, Finish, Model, Probabilities, Prompt, Reply, Request, TextChoice

_Result = TypeVar("_Result")

_END_OF_THINKING = "\n</think>\n\n"
_END_OF_THOUGHT = re.compile(r"[.!?](?!\S)|</\w+>")
_STRAY_SECTION = re.compile(rf"<({'|'.join(SECTIONS)})>.*?(?:</\1>|\Z)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Attempt:
    """One asking of a query: the plain one, a sample, or a vote."""

    clip: Clip | None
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
    probabilities: tuple[float, ...] = ()

    @property
    def confidence(self) -> float | None:
        """The probability of the outcome that it gave."""
        chances = dict(zip(outcomes(self.item), self.probabilities, strict=False))
        return chances.get(outcome(self.item, self.answer) or "")


@dataclass(frozen=True)
class _Sequel:
    """A second request for a draft, and the words that its reply follows."""

    request: Request
    after: str = ""


def answer_tokens(item: Item, settings: AnsweringSettings) -> int:
    return settings.answer_tokens if task_of(item).is_open else settings.closed_tokens


@dataclass(frozen=True)
class Drafter:
    style: Style
    model: Model
    settings: AnsweringSettings

    def drafts(self, replied: Sequence[tuple[Attempt, Reply]]) -> list[Draft]:
        """The attempts at one clip must be next to each other."""
        read = [
            self._read_section(attempt, item, reply) if attempt.query.merged else self._read(attempt, item, reply)
            for attempt, reply in replied
            for item in attempt.query.items
        ]
        drafts = [draft for draft, _ in read]
        sequels = {at: sequel for at, (_, sequel) in enumerate(read) if sequel}
        drafts = self._continued(drafts, sequels)
        # A model may end its turn right after the block that was closed for it, and a blank scores -4.9 by BERTScore.
        thoughtless = {
            at: _Sequel(replace(sequel.request, thinking=False, start=""))
            for at, sequel in sequels.items()
            if sequel.request.thinking and not final_answer(drafts[at].answer)
        }
        drafts = [_cleaned(draft) for draft in self._continued(drafts, thoughtless)]
        choices = {at: choice for at, draft in enumerate(drafts) if (choice := self._settling_choice(draft))}
        for at, probabilities in _ask(self.model.choose, drafts, choices):
            if probabilities:
                likeliest = choices[at].options[probabilities.index(max(probabilities))]
                drafts[at] = replace(drafts[at], answer=likeliest, finish="stop")
        return [_in_item_order(draft) for draft in drafts]

    @property
    def chooses_by_text(self) -> bool:
        return self.settings.choose_by == "text" and self.model.abilities.scores_text

    def needs_no_reply(self, item: Item) -> bool:
        """Whether its probabilities alone will answer it, with no trace before them."""
        return self.chooses_by_text and self.style != "trace" and task_of(item).is_choice and bool(outcomes(item))

    def weighed(self, drafts: Sequence[Draft]) -> list[Draft]:
        """With the model's probability of each outcome. When it chooses by text, the likeliest is its answer."""
        if not (self.settings.confidence or self.chooses_by_text):
            return list(drafts)
        ways = [
            (at, asking)
            for at, draft in enumerate(drafts)
            if draft.finish != "error" and (self.settings.weigh_explained or task_of(draft.item).is_choice)
            for asking in askings(draft.item, self.settings.votes, self.chooses_by_text)
        ]
        choices = {place: self._choice(drafts[at], asking) for place, (at, asking) in enumerate(ways)}
        asked: list[list[tuple[Asking, Probabilities]]] = [[] for _ in drafts]
        for place, probabilities in _ask(self.model.choose, [drafts[at] for at, _ in ways], choices):
            at, asking = ways[place]
            asked[at].append((asking, probabilities))
        return [self._with_probabilities(draft, mean_of(its)) for draft, its in zip(drafts, asked, strict=True)]

    def _with_probabilities(self, draft: Draft, probabilities: tuple[float, ...]) -> Draft:
        # A Yes or No that follows a trace stands: only letters are beyond a small model.
        stands = draft.answer and not draft.item.options
        if probabilities and self.chooses_by_text and task_of(draft.item).is_choice and not stands:
            draft = replace(draft, answer=outcomes(draft.item)[probabilities.index(max(probabilities))], finish="stop")
        return replace(draft, probabilities=probabilities)

    def _choice(self, draft: Draft, asking: Asking) -> Choice:
        # A trace names letters, which hold only for the order that it was written for.
        trace = draft.trace if asking.by_text or asking.order == draft.attempt.order else ""
        prompt = _after(trace, plain_query(self.style, asking.item, asking.order).prompt)
        return (TextChoice if asking.by_text else Choice)(prompt, asking.replies)

    def _continued(self, drafts: Sequence[Draft], sequels: Mapping[int, _Sequel]) -> list[Draft]:
        replies = _ask(self.model.generate, drafts, {at: sequel.request for at, sequel in sequels.items()})
        continued = {
            at: replace(drafts[at], answer=self._without_trace(sequels[at].after + reply.text), finish=reply.finish)
            for at, reply in replies
            if reply.finish in ("stop", "length")
        }
        return [continued.get(at, draft) for at, draft in enumerate(drafts)]

    def _read(self, attempt: Attempt, item: Item, reply: Reply) -> tuple[Draft, _Sequel | None]:
        begun = self._without_trace(reply.text).strip()
        draft = Draft(attempt, item, begun, reply.finish, reply.thinking.strip())
        unanswered = not final_answer(begun)
        cut_short = reply.finish == "length" and (task_of(item).is_open or outcome(item, begun) is None)
        if not attempt.request.thinking or reply.finish in ("refused", "error") or not (unanswered or cut_short):
            return draft, None
        request = replace(attempt.request, max_tokens=answer_tokens(item, self.settings))
        if not self.model.abilities.start:
            return draft, _Sequel(replace(request, thinking=False)) if unanswered else None
        thought, begun = (_wound_up(draft.trace), "") if unanswered else (draft.trace, begun)
        # The model writes the blank line itself: at the end of a text, two line breaks are another token.
        start = (thought + _END_OF_THINKING + begun).rstrip()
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

    def _settling_choice(self, draft: Draft) -> Choice | None:
        """The options, put to the model where its reply named none of them."""
        unread = task_of(draft.item).is_choice and not draft.answer and draft.finish != "error"
        if not (unread and outcomes(draft.item) and self.settings.settle_by_choice) or self.chooses_by_text:
            return None
        return Choice(_after(draft.trace, draft.attempt.query.prompt), outcomes(draft.item))


def _after(trace: str, question: str) -> str:
    return render("reasoning/specialists/prompts/settle.jinja", trace=trace, question=question)


def _ask(
    verb: Callable[[Iterable[Batch[Prompt]]], Iterator[list[_Result]]],
    drafts: Sequence[Draft],
    prompts: Mapping[int, Prompt],
) -> list[tuple[int, _Result]]:
    """Put prompts, given by their drafts' places, to the model in one batch a clip."""
    batches = [
        Batch(clip, tuple(prompts[at] for at in places))
        for clip, places in groupby(prompts, key=lambda at: drafts[at].attempt.clip)
    ]
    return list(zip(prompts, chain.from_iterable(verb(batches)), strict=True)) if batches else []


def _wound_up(trace: str) -> str:
    """A trace without its unfinished sentence, which the model would finish as its answer, and with no tag open."""
    trace = trace[: max((end.end() for end in _END_OF_THOUGHT.finditer(trace)), default=len(trace))]
    tags = TAG.findall(trace)
    return f"{trace}</{tags[-1][1]}>" if tags and not tags[-1][0] else trace


def _cleaned(draft: Draft) -> Draft:
    item, order, clip = draft.item, draft.attempt.order, draft.attempt.clip
    as_shown = replace(item, options=tuple(item.options[at] for at in order)) if order else item
    return replace(draft, answer=submittable(as_shown, draft.answer, clip.video.duration if clip else None))


def _in_item_order(draft: Draft) -> Draft:
    order, names = draft.attempt.order, letters(draft.item)
    if order is None or (letter := outcome(draft.item, draft.answer)) is None:
        return draft
    return replace(draft, answer=names[order[names.index(letter)]])
