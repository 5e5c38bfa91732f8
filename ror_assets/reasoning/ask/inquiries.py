"""`ror ask`: which questions go to which video, and the answers as they come."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ror_assets.dataset.intake import read_loose_questions
from ror_assets.dataset.items import RawItem, by_video
from ror_assets.dataset.limits import read_text
from ror_assets.dataset.tasks import Task
from ror_assets.errors import RorError
from ror_assets.progress import notice
from ror_assets.project.settings.inputs import Inputs
from ror_assets.reasoning.ask.answer import Answer
from ror_assets.reasoning.ask.session import Session, own_facts
from ror_assets.reasoning.typed_questions import typed_question
from ror_assets.video.library import list_videos, locate_videos
from ror_assets.video.names import bare_id
from ror_assets.video.probe import probe
from ror_assets.video.records import Unreadable

_OPTION_LINE = re.compile(r"\s*\(?[A-Ha-h][.)]")


@dataclass(frozen=True, kw_only=True)
class VideoAnswer(Answer):
    video: str
    item_id: str


@dataclass(frozen=True)
class Inquiry:
    """One video, and all that is asked of it."""

    video_id: str
    path: Path
    items: tuple[RawItem, ...]


def read_question_file(path: Path, tasks: Mapping[str, Task], inputs: Inputs) -> list[RawItem]:
    """Any file that annotations come in, or plain text with a question on each line and its options beneath."""
    if path.suffix.lower() not in (".txt", ".md", "") or path.is_dir():
        return read_loose_questions(path, tasks, inputs.columns)
    questions: dict[int, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if questions and _OPTION_LINE.match(line):
            questions[next(reversed(questions))] += f"\n{line.strip()}"
        elif line.strip() and not line.lstrip().startswith("#"):
            questions[number] = line
    items = []
    for number, question in questions.items():
        try:
            items.append(typed_question("", question))
        except RorError as error:
            raise RorError(f"{path}, line {number}: {error}") from error
    return items


def inquiries(videos: Path, items: Sequence[RawItem], leave_out: Sequence[Path] = ()) -> list[Inquiry | Unreadable]:
    """An item that names a video is asked of that one. The others are asked of every video."""
    if not items:
        raise RorError("There is no question. Put each one in quotes, or name a file of them with --questions.")
    named = by_video(items)
    for_all = named.pop("", [])
    if not videos.is_dir():
        own = [name for name in named if bare_id(Path(name).name) == bare_id(videos.name)]
        if not (own or for_all):
            raise RorError(f"No question names {videos.name}. Give the folder of the videos that the questions name.")
        if len(own) < len(named):
            notice(f"The questions about {len(named) - len(own):,} other videos are left out.")
        return [Inquiry(videos.stem, videos, (*for_all, *(item for name in own for item in named[name])))]
    paths, missing = locate_videos(videos, named)
    every = list_videos([videos], leave_out) if for_all else {}
    taken = {path.resolve() for path in paths.values()}
    paths |= {name: path for name, path in every.items() if path.resolve() not in taken}
    return [*missing, *(Inquiry(name, path, (*for_all, *named.get(name, ()))) for name, path in paths.items())]


def answer_each(
    session: Session, planned: Sequence[Inquiry | Unreadable], fps: float, guess: bool = False
) -> Iterator[list[VideoAnswer] | Unreadable]:
    """A video that cannot be read holds up no other. A model that fails stops all."""
    rows = session.told_about({one.video_id: one.path for one in planned if isinstance(one, Inquiry)})
    for one in planned:
        if isinstance(one, Unreadable):
            yield one
            continue
        try:
            video = probe(one.path, fps=fps)
        except (RorError, OSError) as error:
            yield Unreadable(one.video_id, str(error))
            continue
        told = own_facts(video, rows.get(one.video_id, ()))
        answers = zip(one.items, session.ask(video, one.items, guess, told), strict=True)
        yield [VideoAnswer(**asdict(answer), video=one.video_id, item_id=item.item_id) for item, answer in answers]
