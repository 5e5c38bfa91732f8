"""The questions as they are read, and the subsets that every system answers.

An evaluation has no splits: all its questions that have an answer and a video are scored, and make up the holdout.
"""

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
from ror_assets.defs.lineage.sources import Source
from ror_assets.defs.resources import Tables
from ror_assets.errors import RorError
from ror_assets.preflight.planning.selection import few_videos
from ror_assets.progress import notice
from ror_assets.project.layout import CONFIG_FILE, Project


def definitions(project: Project) -> Iterator[object]:
    inputs, board, is_evaluation = project.inputs, board_of(project), project.recipe.is_evaluation
    limit = project.recipe.evaluate.limit if is_evaluation else None
    choosing = limit and (limit, inputs.group_pattern, inputs.find_groups)
    reading = version(project, inputs.columns, board, is_evaluation, choosing)
    yield Source("annotation_files", "Your annotated questions: `annotations` in ror.yaml.", [inputs.annotations])
    yield Source("test_file", "Your questions to answer: `test` in ror.yaml.", [inputs.test])

    @dg.asset(
        deps=["annotation_files", *(["video_files"] if limit else [])],
        code_version=reading,
        metadata=only_with(project, "annotations"),
    )
    @skip_if_fresh
    def raw_annotations(tables: Tables) -> None:
        """The annotated questions as your files have them, each with a stable id."""
        if inputs.annotations is None:
            raise RorError(f"{project.root / CONFIG_FILE} names no `annotations`. Add a file or a folder.")
        if not is_evaluation:
            tables.write(RawItem, board.read_annotations(inputs.annotations, columns=inputs.columns))
            return
        items = board.read_questions(inputs.annotations, columns=inputs.columns)
        videos = few_videos(items, limit, project, {}) if limit else {item.video_id for item in items}
        asked = [item for item in items if item.video_id in videos]
        annotated = [item for item in asked if item.answer.strip()]
        _say_what_cannot_be_scored(annotated, board)
        tables.write(RawItem, annotated)
        tables.write(RawItem, asked, "questions")
        tables.write(RawItem, [item for item in items if item.video_id not in videos], "questions_over_limit")

    @dg.asset(
        deps=["raw_annotations" if is_evaluation else "test_file"],
        code_version=reading,
        metadata=only_with(project, "annotations"),
    )
    @skip_if_fresh
    def test_questions(tables: Tables) -> None:
        """The questions that are in the submission, and in no score. Empty if the project has none."""
        if is_evaluation:
            tables.write(RawItem, [item for item in tables.read("questions", RawItem) if not item.answer.strip()])
        else:
            tables.write(RawItem, board.read_questions(inputs.test, columns=inputs.columns) if inputs.test else [])

    @dg.asset(deps=["canonical_annotations" if is_evaluation else "splits", "frames", "canonical_questions"])
    @skip_if_fresh
    def subsets(tables: Tables) -> dg.MaterializeResult:
        """The questions that every system answers: those of validation, of the holdout and of the submission."""
        if is_evaluation:
            clips, items = views.clips(tables), tables.read("canonical_annotations", Item)
            rows = [views.Asked("holdout" if item.video_id in clips else "submission", item) for item in items]
        else:
            annotated = views.split_items(tables, "validation", "holdout")
            rows = [views.Asked("validation", item) for item in annotated["validation"]]
            rows += [views.Asked("holdout", item) for item in annotated["holdout"]]
        rows += [views.Asked("submission", item) for item in tables.read("canonical_questions", Item)]
        tables.write(views.Asked, rows)
        return dg.MaterializeResult(metadata=dict(Counter(str(row.subset) for row in rows)))

    yield from (raw_annotations, test_questions, subsets)


def _say_what_cannot_be_scored(items: Sequence[RawItem], board: Board) -> None:
    """Before the models run, which can take hours."""
    if unreadable := [item for item in items if not board.is_readable(item, board.gold_answer(item))]:
        first = unreadable[0]
        notice(
            f"{len(unreadable):,} gold answers cannot be read, and will not be scored. {first.file}, {first.place} "
            f"has {first.answer!r:.60}: write {SHAPES[str(task_of(first).outcome)]}."
        )
