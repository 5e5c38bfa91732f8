from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ror_assets.cli.output import JsonFlag, ProjectOption, print_json, stdout
from ror_assets.errors import RorError, some
from ror_assets.progress import console, track

if TYPE_CHECKING:
    from ror_assets.reasoning.ask.inquiries import VideoAnswer

_FILE_SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".parquet")
_COLUMNS = ("video", "item_id", "asked", "task", "reply", "given_by", "disagree", "evidence", "known", "confidence")
_IN_WORDS = ("open_qa", "scene_description", "video_summarization", "temporal_description", "causal_linkage")


def ask(
    video: Annotated[Path, typer.Argument(exists=True, help="A video, or a folder of videos.")],
    questions: Annotated[list[str] | None, typer.Argument(help="Each in its own quotes, or a file of them.")] = None,
    question_file: Annotated[
        Path | None,
        typer.Option("--questions", metavar="FILE", help="A question on each line, or a file like the annotations."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="CSV", dir_okay=False, help="Also save the answers.")] = None,
    guess: Annotated[bool, typer.Option("--guess", help='Give the best guess in place of "Can\'t tell".')] = False,
    low_memory: Annotated[
        bool, typer.Option("--low-memory", help="Hold one model at a time, and load each again for every video.")
    ] = False,
    project: ProjectOption = Path(),
    as_json: JsonFlag = False,
) -> None:
    """Answer questions about videos from the facts and the champion, if any, or say that it cannot be told."""
    from ror_assets.api.asking import open_session
    from ror_assets.boards.loading import board_of
    from ror_assets.boards.tar import TAR
    from ror_assets.project.config import load_project
    from ror_assets.project.layout import CONFIG_FILE
    from ror_assets.project.settings.inputs import Inputs
    from ror_assets.reasoning.ask.inquiries import answer_each, inquiries, read_question_file
    from ror_assets.reasoning.typed_questions import typed_question
    from ror_assets.video.records import Unreadable

    loaded = load_project(project) if project != Path() or Path(CONFIG_FILE).exists() else None
    inputs, board = (loaded.inputs, board_of(loaded)) if loaded else (Inputs(), TAR)
    files = [Path(text) for text in questions or () if text.lower().endswith(_FILE_SUFFIXES)]
    items = [typed_question("", text) for text in questions or () if not text.lower().endswith(_FILE_SUFFIXES)]
    for file in filter(None, [*files, question_file]):
        if out and out.exists() and file.exists() and out.samefile(file):
            raise RorError(f"{out} holds the questions. Give --out another file.")
        items += read_question_file(file, board.tasks, inputs)
    planned = inquiries(video, items, loaded.own_paths if loaded else ())
    answers: list[VideoAnswer] = []
    failed: list[Unreadable] = []
    with open_session(loaded, len(planned) > 1 and not low_memory) as session:
        results = answer_each(session, planned, inputs.folder_fps, guess)
        for result in track(results, "Videos", len(planned)) if as_json else results:
            if isinstance(result, Unreadable):
                failed.append(result)
                continue
            answers += result
            if not as_json:
                _print(result, with_video=video.is_dir())
    if not answers:
        raise RorError(f"No video can be read: {some([one.video_id for one in failed])}. {failed[0].problem}")
    if out:
        _export(out, answers)
    if as_json:
        print_json({"answers": answers, "unreadable_videos": failed})
    for one in failed:
        console.print(f"Error: {one.problem}", style="red")
    if failed:
        raise typer.Exit(1)


def _print(answers: Sequence["VideoAnswer"], with_video: bool) -> None:
    if with_video:
        stdout.print(answers[0].video, style="bold underline")
    if answers[0].facts:
        stdout.print("\n  ".join(["Facts:", *answers[0].facts]) + "\n")
    for answer in answers:
        stdout.print(answer.question, style="bold")
        stdout.print(f"  {answer.answer}")
        if answer.known:
            stdout.print(f"  Given by {answer.given_by}, {answer.confidence:.0%} sure.", style="dim")
        elif answer.given_by:
            stdout.print(f"  A guess by {answer.given_by}: this is not known.", style="yellow")
        if answer.disagree:
            stdout.print("  The specialists disagree:", style="yellow")
            stdout.print("\n".join(f"    {name}: {text}" for name, text in answer.candidates.items()))
        # An open answer from the facts is its own evidence.
        if answer.evidence and not (answer.ground == "facts" and answer.task in _IN_WORDS):
            stdout.print("\n    ".join(["  Evidence:", *answer.evidence]))
        stdout.print()


def _export(path: Path, answers: Sequence["VideoAnswer"]) -> None:
    """Under the names `question` and `answer`, a sheet saved among the annotations would be read as gold."""
    from ror_assets.dataset.sheets import write_export

    rows = (
        (
            one.video,
            one.item_id,
            one.question,
            one.task,
            one.answer,
            one.given_by,
            one.disagree,
            "\n".join(one.evidence),
            one.known,
            one.confidence,
        )
        for one in answers
    )
    write_export(path, _COLUMNS, rows)
