"""Turns a question as someone typed it into an item, telling its task from its wording."""

import re

from ror_assets.dataset.items import RawItem
from ror_assets.dataset.limits import MAX_QUESTION_CHARACTERS
from ror_assets.dataset.questions import parse_question
from ror_assets.errors import RorError
from ror_assets.files import digest

_TIME = r"(?:\d:\d\d|\d\s*(?:s|secs?|seconds?)\b)"
_EXPLAIN = r"\b(?:explain|explanation|why|justify)\b"
_AUXILIARY = (
    r"(?:(?:in|at|after|before|during|between|from|by|based on)\b[^?]{,80}?, )?"
    r"(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would|should)(?:n['’]t)?\b(?! you\b)"
)
# "Is the car red or blue?" opens like a Yes-or-No question, and is none.
_YES_NO = rf"(?:.*\byes(?: or |/)no\b|{_AUXILIARY}(?![^?]*\bor\b(?! not\b)))"
_GENERAL = r"(?:the |this |its )?(?:(?:overall|physical|different|various) ){,2}"

# The first that matches at the start of the stem decides.
_WORDINGS = {
    "bcq_openended": rf"(?=.*{_EXPLAIN}){_YES_NO}",
    "bcq": _YES_NO,
    "temporal_localization": r"(?:when (?:does|do|did|is|are|was|were)|(?:at|during) (?:what|which) (?:time|point))\b",
    "causal_linkage": rf"(?=.*\b(?:relationship|related?|connect\w*|link\w*|leads? to)\b).*{_TIME}.*{_TIME}",
    "temporal_description": r"(?:describe|what (?:happen|occur|is happening)).*\b(?:between|from) \d",
    "scene_description": (
        rf"(?:describe|what is|what are) {_GENERAL}(?:scene|setting|(?:road )?layout|environment|surroundings)"
        r"|what does the scene look like\b"
    ),
    "video_summarization": (
        r"summari[sz]e\b|.*\b(?:a|brief|short) summary\b|(?:what|describe)\b.{,12}\b(?:key|main) (?:traffic )?events\b"
        r"|what (?:\w+ )?events (?:and anomalies|occur in th)"
        r"|(?:what (?:happens|happened|occurs)(?: in)?|describe)(?: (?:the|this) (?:traffic )?(?:video|clip))?\W*$"
    ),
}


def typed_question(video_id: str, question: str) -> RawItem:
    text = question.strip()
    if not text:
        raise RorError('A question is empty. Put each one in quotes, such as "Does the van stop?".')
    if len(text) > MAX_QUESTION_CHARACTERS:
        raise RorError(
            f"A question has {len(text):,} characters, and the limit is {MAX_QUESTION_CHARACTERS:,}. Shorten it."
        )
    first = re.search(r"(?<!\S)\(?a\) ", text)
    if first and re.search(r"\s\(?b\) ", text[first.end() :]):
        text = re.sub(r"(?<!\S)\(?[a-h]\) ", lambda mark: mark[0].upper(), text)
    task = _task(text)
    return RawItem(digest(task, text)[:16], video_id, task, text)


def _task(question: str) -> str:
    _, options = parse_question("mcq", question)
    if options:
        return "mcq_openended" if re.search(r"(?i)\bexplanation\b|\bexplain\b", question) else "mcq"
    wording = re.sub(r"^(?:please |(?:can|could) you (?:please )?)", "", " ".join(question.lower().split()))
    return next((task for task, pattern in _WORDINGS.items() if re.match(pattern, wording)), "open_qa")
