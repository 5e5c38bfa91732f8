"""Turns prompts, starts and targets into the token ids that the model's own chat template gives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, takewhile
from typing import Any

from jinja2 import TemplateError

from ror_assets.errors import RorError
from ror_assets.vlm.interface import END_THINK, THINK

_PROMPT, _ANSWER = "\x00prompt\x00", "\x00answer\x00"

Ids = tuple[int, ...]


@dataclass(frozen=True)
class _Block:
    """How a model marks its thinking."""

    opening: str = f"{THINK}\n"
    closing: str = END_THINK
    gap: str = "\n\n"
    """Between the block and the answer."""


_GEMMA_BLOCK = _Block("<|channel>thought\n", "<channel|>", "")


def common_length(*sequences: Sequence[object]) -> int:
    """How many items they all begin with."""
    return sum(1 for _ in takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False)))


class Chat:
    """A conversation is cut in three: the prefix that a clip's prompts share, a prompt's suffix, and the reply.

    The prefix ends on a control token, where no tokenizer merges across, so the parts add up to the whole.
    """

    def __init__(self, processor: Any, system: str = "") -> None:
        self.processor, self._system = processor, system
        self.tokenizer = getattr(processor, "tokenizer", processor)
        self._controls = {
            index: token.content
            for index, token in self.tokenizer.added_tokens_decoder.items()
            if token.special or re.fullmatch(r"<.+>", token.content)
        }
        self._control = re.compile("|".join(map(re.escape, self._controls.values())) or "(?!)")
        self._block = _GEMMA_BLOCK if _GEMMA_BLOCK.closing in str(processor.chat_template) else _Block()
        self._after = cache(self._after_prompt)
        self.opens_by_mode = self.opening() != self.opening(thinking=True)
        """Whether the text before the frames differs when the model is to think, as by a system turn."""
        self.closing = self._encode(f"\n{self._block.closing}{self._block.gap}")
        """Ends the thinking."""

        asked = self._render([self._message("user", _PROMPT)], thinking=False, open_reply=True)
        answered = self._render([self._message("user", _PROMPT), self._message("assistant", _ANSWER)], thinking=False)
        before, _, after = answered.partition(_ANSWER)
        self._gap = " " if before == f"{asked} " else ""
        self._trims = f" {_PROMPT} " not in self._render([self._message("user", f" {_PROMPT} ")], thinking=False)
        ending = [index for index in self._encode(after) if index in self._controls]
        self.end_of_turn: int = ending[0] if ending else self.tokenizer.eos_token_id

    def opening(self, media: Sequence[dict[str, str]] = (), thinking: bool = False) -> str:
        """The template's text before the prompt, with the placeholders that the processor expands."""
        return self._render([self._message("user", _PROMPT, media)], thinking, True).partition(_PROMPT)[0]

    def heads(self) -> tuple[Ids, Ids]:
        """The first tokens of a conversation, and those that take their place when the model is to think."""
        plain, thinking = (self._encode(self.opening(thinking=mode)) for mode in (False, True))
        same = common_length(plain[::-1], thinking[::-1])
        return plain[: len(plain) - same], thinking[: len(thinking) - same]

    def cut(self, opening: Sequence[int]) -> tuple[Ids, str]:
        """The prefix of a tokenised opening, and the text left over, which each suffix begins with."""
        end = max((place + 1 for place, index in enumerate(opening) if index in self._controls), default=0)
        return tuple(opening[:end]), self._decode(opening[end:])

    def text_prefix(self, thinking: bool = False) -> tuple[Ids, str]:
        return self.cut(self._encode(self.opening(thinking=thinking)))

    def preamble(self, prefix: Ids, lead: str, text: str) -> tuple[Ids, str]:
        """What a paragraph before every prompt adds to the prefix, and the new lead.

        Its last word is left to the suffixes, since tokenizers cut before a space but merge across line breaks.
        """
        text = text.strip()
        body = text.rpartition(" ")[0].rstrip()
        if not body:
            return (), f"{lead}{text}\n\n"
        return self._continuing(prefix, lead + body, ""), f"{text.removeprefix(body)}\n\n"

    def suffix(self, prefix: Ids, lead: str, prompt: str, thinking: bool) -> Ids:
        """From the end of the prefix to where the reply begins."""
        return self._continuing(prefix, lead + (prompt.strip() if self._trims else prompt), self._after(thinking))

    def start(self, text: str, thinking: bool) -> Ids:
        """A reply's first words. They may close the think block."""
        # A space belongs to the word after it. Left dangling, it is a token that the model has hardly seen there.
        text = text.rstrip(" ")
        if not text:
            return ()
        if not thinking:
            return self._reply("", text if text[0].isspace() else self._gap + text)
        thought, closing, answer = text.partition(END_THINK)
        answer = answer if self._block.gap else answer.lstrip("\n")
        return self._reply("", thought) + (self._reply(self._block.closing, answer) if closing else ())

    def target(self, answer: str, thinking: str | None) -> Ids:
        """A whole reply, as an adapter should learn to write it."""
        if thinking is None:
            return (*self.start(answer.strip(), thinking=False), self.end_of_turn)
        closed = self._with_text("", thinking.strip(), f"\n{self._block.closing}")
        return (*closed, *self._reply("", self._block.gap + answer.strip()), self.end_of_turn)

    def words(self, text: str) -> Ids:
        return self._with_text("", text, "")

    def text(self, ids: Sequence[int]) -> str:
        """What a reply says: control tokens are left out, except those of the think block."""
        opening, closing = self._block.opening.rstrip(), self._block.closing
        text = self._decode([index for index in ids if self._controls.get(index, "") in opening + closing])
        return text.replace(opening, THINK).replace(closing, END_THINK)

    def _continuing(self, prefix: Ids, text: str, markup: str) -> Ids:
        """Tokenised after the prefix's last control token, so that no tokenizer takes it for the start of a text."""
        anchor = self._controls.get(prefix[-1], "") if prefix else ""
        return self._with_text(anchor, text, markup)[1 if anchor else 0 :]

    def _reply(self, markup: str, text: str) -> Ids:
        """Tokenised after a line break, so that no tokenizer adds the space that it gives the start of a text."""
        anchor, ids = self._encode("\n"), self._with_text(f"\n{markup}", text, "")
        if text[:1].isspace() or ids[: len(anchor)] != anchor:
            return self._with_text(markup, text, "")
        return ids[len(anchor) :]

    def _with_text(self, before: str, text: str, after: str) -> Ids:
        """Tokenise `text` between markup. A control token spelt in it is broken in two, and so stays text."""
        whole = before + text + after
        cuts = [0, *(len(before) + match.start() + 1 for match in self._control.finditer(text)), len(whole)]
        return tuple(index for start, end in pairwise(cuts) for index in self._encode(whole[start:end]))

    def _after_prompt(self, thinking: bool) -> str:
        _, found, after = self._render([self._message("user", _PROMPT)], thinking, True).partition(_PROMPT)
        if not found:
            raise RorError("The model's chat template leaves out the user's text. Name another model.")
        opened = after.rstrip().endswith(self._block.opening.rstrip())
        if thinking and not opened:
            return after + self._gap + self._block.opening
        return f"{after}\n{self._block.closing}{self._block.gap}" if opened and not thinking else after

    def _message(self, role: str, text: str, media: Sequence[dict[str, str]] = ()) -> dict[str, Any]:
        text_only = self.processor is self.tokenizer
        return {"role": role, "content": text if text_only else [*media, {"type": "text", "text": text}]}

    def _render(self, messages: list[dict[str, Any]], thinking: bool, open_reply: bool = False) -> str:
        switch = {"enable_thinking": thinking} if "enable_thinking" in str(self.processor.chat_template) else {}
        turns = [self._message("system", self._system), *messages] if self._system else messages
        fix = "Put those words in the tasks' templates instead."
        try:
            text = self.processor.apply_chat_template(turns, add_generation_prompt=open_reply, tokenize=False, **switch)
        except TemplateError as error:
            raise RorError(f"The model's chat template failed: {error}. {fix if self._system else ''}") from error
        if self._system.strip() not in text:
            raise RorError(f"The model's chat template leaves a system prompt out. {fix}")
        return str(text)

    def _encode(self, text: str) -> Ids:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def _decode(self, ids: Sequence[int]) -> str:
        return self.tokenizer.decode(list(ids), clean_up_tokenization_spaces=False)
