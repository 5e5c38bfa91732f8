"""Tells the task of a question that names none, from its wording and its gold answer."""

import re
from collections.abc import Sequence

from ror_assets.dataset.answers import plain_words
from ror_assets.dataset.intervals import intended_interval
from ror_assets.dataset.questions import parse_question
from ror_assets.dataset.tasks import TASKS

_TIME = r"(?:\d:\d\d|\d\s*(?:s|secs?|seconds?)\b)"
_EXPLAIN = r"\b(?:explain|explanation|why|justify)\b"
# "What could explain the crash?" and "Answer without explanation" ask for none.
_ASKS_TO_EXPLAIN = re.compile(
    r"(?:^|[.?!:,;(] ?|\b(?:and|then|also|please|briefly|you) )explain\b"
    r"|(?<!not )(?<!n't )\b(?:with|by|and|plus|give|provide|add|include|write) (?!no\b)(?:[\w-]+ ){,2}explanation\b",
    re.IGNORECASE | re.MULTILINE,
)
_AUXILIARY = (
    r"(?:(?:in|at|after|before|during|between|from|by|based on)\b[^?]{,80}?, )?"
    r"(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would|should)(?:n['’]t)?\b(?! you\b)"
)
# "Is the car red or blue?" opens like a Yes-or-No question, and is none. "Is a bus or a van there?" is one.
_ANY_OF = (
    r"(?= (?:there|an?|some\w*)\b|(?:(?!\bor\b)[^?])*\b(?:any\w*|either)\b)"
    r"(?![^?]*\bor (?:is|are|was|were|do|does|did)\b)"
)
_YES_NO = rf"(?:.*\byes(?: or |/)no\b|{_AUXILIARY}(?:{_ANY_OF}|(?![^?]*\bor\b(?! (?:not|more|fewer|less)\b))))"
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


def task_by_wording(question: str) -> str:
    _, options = parse_question("mcq", question)
    if options:
        return "mcq_openended" if _ASKS_TO_EXPLAIN.search(question) else "mcq"
    wording = re.sub(r"^(?:please |(?:can|could) you (?:please )?)", "", " ".join(question.lower().split()))
    return next((task for task, pattern in _WORDINGS.items() if re.match(pattern, wording)), "open_qa")


def task_by_answer(question: str, answer: str) -> str:
    """A closed task is taken only if the gold answer has its shape."""
    task = task_by_wording(question)
    if not answer.strip():
        return task
    if TASKS[task].outcome == "letter":
        return "mcq" if _only_names_one(answer, parse_question("mcq", question)[1]) else task
    # Its options were not found. As a choice it gets a notice, where as free text it would be scored without one.
    if re.fullmatch(r"\(?[A-E][.)]?", answer.strip()):
        return "mcq"
    if opening := re.match(r"(?i)\s*(?:yes|no)(?:[.!]?\s*\Z|([.,:;!]))", answer):
        return "bcq_openended" if opening[1] else "bcq"
    if (task == "temporal_localization" or answer.lstrip().startswith("{")) and intended_interval(answer):
        return "temporal_localization"
    return "open_qa" if TASKS[task].outcome else task


def _only_names_one(answer: str, options: Sequence[str]) -> bool:
    """Whether it is an option's letter, number or words alone. TAR gives letter and words as the explanation."""
    words = plain_words(answer)
    return bool(re.fullmatch(r"(?:option )?(?:[a-z]|\d+(?: 0)?)", words)) or words in map(plain_words, options)
