"""Turns a question as someone typed it into an item, telling its task from its wording."""

import re

from ror_assets.dataset.items import RawItem
from ror_assets.dataset.limits import MAX_QUESTION_CHARACTERS
from ror_assets.dataset.wording import task_by_wording
from ror_assets.errors import RorError
from ror_assets.files import digest
from ror_assets.reasoning.claims.statements import ASKING_WHETHER

_IN_PASSING = re.compile(r"(?i)^any\w* (?!idea)[^?]*\?$|, (?:right|correct)\?$|^(?:can|do) you see (?:an?|any\w*) ")
"""Yes-or-no questions as people say them: "Any crashes?"."""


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
    task = task_by_wording(text)
    if task == "open_qa" and (ASKING_WHETHER.match(text) or _IN_PASSING.search(text)):
        task = "bcq"
    return RawItem(digest(task, text)[:16], video_id, task, text)
