"""The questions of an evaluation. All that have an answer and a video are scored, and so make up the holdout."""

from collections import Counter
from collections.abc import Iterator, Sequence

import dagster as dg

from ror_assets.boards.board import Board
from ror_assets.boards.loading import board_of
from ror_assets.dataset.items import Item, RawItem
from ror_assets.dataset.tasks import SHAPES, task_of
from ror_assets.defs.data import views
from ror_assets.defs.declaring import only_with, version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.resources import Tables
from ror_assets.errors import RorError
from ror_assets.preflight.planning.selection import few_videos
from ror_assets.progress import notice
from ror_assets.project.layout import CONFIG_FILE, Project

GROUP = "data"


@dg.asset(deps=["raw_annotations"])
@skip_if_fresh
def test_questions(tables: Tables) -> None:
    """The questions that have no answer. They are in the submissions, and in no score."""
    tables.write(RawItem, [item for item in tables.read("questions", RawItem) if not item.answer.strip()])


@dg.asset(deps=["canonical_annotations", "canonical_questions", "frames"])
@skip_if_fresh
def subsets(tables: Tables) -> dg.MaterializeResult:
    """The questions that every model answers: those that are scored, and those that are only submitted."""
    clips = views.clips(tables)
    rows = [
        views.Asked("holdout" if item.video_id in clips else "submission", item)
        for item in tables.read("canonical_annotations", Item)
    ]
    rows += [views.Asked("submission", item) for item in tables.read("canonical_questions", Item)]
    tables.write(views.Asked, rows)
    return dg.MaterializeResult(metadata=dict(Counter(str(row.subset) for row in rows)))


def definitions(project: Project) -> Iterator[object]:
    inputs, limit, board = project.inputs, project.recipe.evaluate.limit, board_of(project)

    @dg.asset(
        deps=["annotation_files", *(["video_files"] if limit else [])],
        code_version=version(
            project, board, inputs.columns, limit and (limit, inputs.group_pattern, inputs.find_groups)
        ),
        metadata=only_with(project, "annotations"),
    )
    @skip_if_fresh
    def raw_annotations(tables: Tables) -> None:
        """The questions that have an answer. The table `questions` has all that are asked, in their file's order."""
        if inputs.annotations is None:
            raise RorError(f"{project.root / CONFIG_FILE} names no `annotations`. Add the questions' file or folder.")
        items = board.read_questions(inputs.annotations, columns=inputs.columns)
        videos = few_videos(items, limit, project, {}) if limit else {item.video_id for item in items}
        asked = [item for item in items if item.video_id in videos]
        annotated = [item for item in asked if item.answer.strip()]
        _say_what_cannot_be_scored(annotated, board)
        tables.write(RawItem, annotated)
        tables.write(RawItem, asked, "questions")
        tables.write(RawItem, [item for item in items if item.video_id not in videos], "questions_over_limit")

    yield raw_annotations


def _say_what_cannot_be_scored(items: Sequence[RawItem], board: Board) -> None:
    """Before the models run, which can take hours."""
    if unreadable := [item for item in items if not board.is_readable(item, board.gold_answer(item))]:
        first = unreadable[0]
        notice(
            f"{len(unreadable):,} gold answers cannot be read, and will not be scored. {first.file}, {first.place} "
            f"has {first.answer!r:.60}: write {SHAPES[str(task_of(first).outcome)]}."
        )
