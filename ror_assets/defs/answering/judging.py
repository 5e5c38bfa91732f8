"""From candidates to the submission. All that is fitted is fitted on validation."""

from collections import Counter
from collections.abc import Iterator

import dagster as dg

from ror_assets.boards.loading import board_of, submission_file
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import TASKS
from ror_assets.defs.answering import views
from ror_assets.defs.data import views as data
from ror_assets.defs.declaring import on_gpu, only_with, version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.lineage.sources import Source
from ror_assets.defs.resources import Models, Tables
from ror_assets.errors import RorError
from ror_assets.progress import notice
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.project.settings.answering import CHECKED, COMBINED
from ror_assets.reasoning.judge.routing import routing_table
from ror_assets.reasoning.records import Calibration, EditTrial, Hearing, Route, Verdict
from ror_assets.scoring.records import ItemScore

GROUP = "judging"


def definitions(project: Project) -> Iterator[object]:
    yield from _verdicts(project)
    yield from _final_answers(project)


def _verdicts(project: Project) -> Iterator[object]:
    recipe, judge = project.recipe, project.recipe.judge
    everyone, contenders = views.all_candidates(recipe), views.heard(recipe)
    heard = judge.model_dump(exclude={"policy", "compare", "overrule_at", "caution", "least_skill"})
    board = board_of(project)
    # A question typed into `ror ask` is taken for one of TAR's tasks, on any board.
    tasks = list(TASKS | board.tasks)
    is_checked, is_combined = judge.policy == CHECKED, judge.policy == COMBINED
    uses_facts = is_checked or judge.sees != "frames" or (is_combined and recipe.answers_from_facts)
    read_by = is_checked, uses_facts and recipe.facts, is_combined and (recipe.scoring, board)
    ranked_by = judge.outside, judge.routing, judge.favourite, recipe.contender_names

    @dg.asset(deps=everyone, code_version=version(project, recipe.scoring, board), **on_gpu())
    @skip_if_fresh
    def validation_scores(tables: Tables, models: Models) -> None:
        """Each candidate's score on validation: all that the judge may be fitted on."""
        offers = [(row.system, row) for row in views.candidates(tables, everyone)]
        tables.write(ItemScore, views.score_systems(tables, models.scorer(), "validation", offers))

    @dg.asset(deps=["validation_scores"], code_version=version(project, ranked_by, tasks))
    @skip_if_fresh
    def routes(tables: Tables) -> None:
        """The specialists ranked on each task by their validation score. The first is the expected winner."""
        scores = tables.read("validation_scores", ItemScore)
        tables.write(Route, routing_table(scores, recipe.contender_names, judge, tasks))

    @dg.asset(
        deps=["routes", *data.facts_if(uses_facts)],
        code_version=version(project, heard, judge.judging_policies, recipe.models[judge.model], contenders, read_by),
        **on_gpu(sharded=True),
    )
    @skip_if_fresh
    def judge_hearings(tables: Tables, models: Models) -> dg.MaterializeResult:
        """On each contested item: what the facts, the other candidates or the judge's model say of each candidate."""
        offered, ranked = views.candidates(tables, contenders), tables.read("routes", Route)
        hearings = views.stages(tables, models).hearings(
            recipe.models[judge.model], data.subsets(tables), offered, ranked, uses_facts
        )
        tables.write(Hearing, hearings)
        return dg.MaterializeResult(metadata=dict(Counter(hearing.ground for hearing in hearings)))

    @dg.asset(deps=["judge_hearings"], code_version=version(project, judge))
    @skip_if_fresh
    def judge_calibration(tables: Tables, models: Models) -> None:
        """What validation teaches the judge: each specialist's weight, or the margin past which it may overrule."""
        hearings, scores = tables.read("judge_hearings", Hearing), tables.read("validation_scores", ItemScore)
        offered = views.candidates(tables, contenders)
        fitted = views.stages(tables, models).calibration(data.subsets(tables), offered, hearings, scores)
        tables.write(Calibration, [fitted])

    @dg.asset(deps=["judge_calibration"], code_version=version(project, judge, contenders))
    @skip_if_fresh
    def judge_verdicts(tables: Tables, models: Models) -> None:
        """Every policy's pick for every item. No answer is reworded."""
        (calibration,), hearings = tables.read("judge_calibration", Calibration), tables.read("judge_hearings", Hearing)
        offered = views.candidates(tables, contenders)
        tables.write(
            Verdict, views.stages(tables, models).verdicts(data.subsets(tables), offered, hearings, calibration)
        )

    yield from (validation_scores, routes, judge_hearings, judge_calibration, judge_verdicts)


def _final_answers(project: Project) -> Iterator[object]:
    policy, grounding, windows = (
        project.recipe.judge.policy,
        project.recipe.grounding,
        views.window_sources(project.recipe),
    )
    board = board_of(project)
    told_by = policy, grounding, grounding.structure and board.structure
    if windows and grounding.windows_file:
        yield Source(
            "window_file", "Your events' times: `grounding.windows_file`.", [project.root / grounding.windows_file]
        )

    @dg.asset(
        deps=["judge_verdicts", *windows],
        code_version=version(project, told_by, project.recipe.scoring, board),
        **on_gpu(),
    )
    @skip_if_fresh
    def edit_trials(tables: Tables, models: Models) -> dg.MaterializeResult:
        """What each step of the story and each grounded edit does to the validation score."""
        verdicts, story = tables.read("judge_verdicts", Verdict), views.story(tables, models)
        trials = views.stages(tables, models).edit_trials(verdicts, story, views.own_windows(tables))
        tables.write(EditTrial, trials)
        return dg.MaterializeResult(metadata={f"gain of {trial.edit}": trial.gain for trial in trials})

    decided = "edit_trials" if grounding.validate_edits else "judge_verdicts"
    if grounding.validate_edits:
        yield edit_trials

    @dg.asset(deps=[decided], code_version=version(project, told_by), **(on_gpu() if grounding.second_pass else {}))
    @skip_if_fresh
    def story_verdicts(tables: Tables, models: Models) -> dg.MaterializeResult:
        """The chosen verdicts, made to tell one story about each clip."""
        verdicts = [verdict for verdict in tables.read("judge_verdicts", Verdict) if verdict.subset != "validation"]
        told = views.stages(tables, models).told(verdicts, views.story(tables, models), views.edit_trials(tables))
        tables.write(Verdict, told)
        return dg.MaterializeResult(metadata=dict(Counter(step for verdict in told for step in verdict.edits)))

    @dg.asset(deps=["story_verdicts"], code_version=version(project, policy, grounding))
    @skip_if_fresh
    def place_name_edit(tables: Tables, models: Models) -> dg.MaterializeResult:
        """The chosen verdicts, with only the place name burned into the frames added to scene descriptions."""
        return _edit(tables, models, without="event_windows")

    @dg.asset(deps=["story_verdicts", *windows], code_version=version(project, policy, grounding))
    @skip_if_fresh
    def event_window_edit(tables: Tables, models: Models) -> dg.MaterializeResult:
        """The chosen verdicts, with only open answers anchored to the event's window."""
        return _edit(tables, models, without="place_names")

    @dg.asset(deps=["place_name_edit", "event_window_edit"], code_version=version(project, policy, grounding))
    @skip_if_fresh
    def final_verdicts(tables: Tables, models: Models) -> dg.MaterializeResult:
        """The chosen verdicts with both grounded edits: the system called `judged`, which `ror ask` serves."""
        return _edit(tables, models)

    @dg.asset(
        deps=["final_verdicts"], code_version=version(project, board_of(project)), metadata=only_with(project, "test")
    )
    @skip_if_fresh
    def judged_submission(tables: Tables) -> dg.MaterializeResult:
        """The answers to the test questions, as `out/submission.csv`, or `.json` if the board is a form."""
        questions = tables.read("canonical_questions", Item)
        if not questions:
            raise RorError(f"{project.root / CONFIG_FILE} names no `test` file, so there is nothing to submit.")
        by_item = {one.item_id: one for one in tables.read("final_verdicts", Verdict) if one.subset == "submission"}
        verdicts = [by_item[question.item_id] for question in questions]
        answers = {one.item_id: one.answer for one in verdicts}
        board_of(project).files.write_submission(tables.output(submission_file(project)), questions, answers)
        tables.write(Verdict, verdicts)
        if blind := sum(not verdict.saw_video for verdict in verdicts):
            notice(f"{blind} answers were made without video: see `saw_video` in the table judged_submission.")
        return dg.MaterializeResult(metadata={"made without video": blind})

    yield from (story_verdicts, place_name_edit, event_window_edit, final_verdicts, judged_submission)


def _edit(tables: Tables, models: Models, without: str | None = None) -> dg.MaterializeResult:
    verdicts = tables.read("story_verdicts", Verdict)
    windows = None if without == "event_windows" else views.own_windows(tables)
    edited = views.stages(tables, models).final(verdicts, windows, without, views.edit_trials(tables))
    tables.write(Verdict, edited)
    return dg.MaterializeResult(metadata={"edited": sum(old != new for old, new in zip(verdicts, edited, strict=True))})
