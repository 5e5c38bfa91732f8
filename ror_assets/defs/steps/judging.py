"""From candidates to the submission. All that is fitted is fitted on validation."""

from collections import Counter
from collections.abc import Iterator

from ror_assets.answering import grounding
from ror_assets.answering.calibration import fit
from ror_assets.answering.hearing import hear
from ror_assets.answering.records import Calibration, Hearing, Route, Verdict
from ror_assets.answering.routing import routing_table
from ror_assets.answering.verdicts import decide
from ror_assets.answering.windows import Window, read_windows
from ror_assets.dataset.items import Item
from ror_assets.dataset.submissions import check_submission, write_submission
from ror_assets.defs.sources import listing, model_files, scorer_files
from ror_assets.defs.step import Guarantee, Step, has_annotations, step
from ror_assets.defs.steps import loading
from ror_assets.defs.work import Work
from ror_assets.errors import RorError
from ror_assets.progress import notice
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.project.settings.recipe import Recipe
from ror_assets.scoring.records import ItemScore


def _judge(project: Project) -> object:
    return project.recipe.judge


def _hearing_settings(project: Project) -> object:
    judge = project.recipe.judge
    asked = judge.model_dump(exclude={"policy", "compare", "overrule_at", "caution", "least_skill"})
    return asked, judge.judging_policies, project.recipe.models[judge.model]


def _fitting_steps(recipe: Recipe) -> Iterator[Step]:
    @step(
        "judging",
        [*loading.all_candidates(recipe), "subsets"],
        settings=loading.similarity_settings,
        sources=scorer_files,
        compute="model",
    )
    def validation_scores(work: Work) -> None:
        """Each candidate's score on validation: all that the judge may be fitted on."""
        work.write(ItemScore, loading.score_candidates(work, "validation"))

    @step(
        "judging",
        ["validation_scores"],
        settings=lambda project: (project.recipe.judge.outside, [*project.recipe.contenders]),
    )
    def routes(work: Work) -> None:
        """The specialists ranked on each task by their validation score. The first is the expected winner."""
        scores = work.read("validation_scores", ItemScore)
        work.write(Route, routing_table(scores, list(work.recipe.contenders), work.recipe.judge))

    @step(
        "judging",
        [*loading.contenders(recipe), "routes", *loading.SUBSETS],
        settings=_hearing_settings,
        sources=lambda project: model_files(project, project.recipe.judge.model),
        compute="sharded model",
    )
    def judge_hearings(work: Work) -> None:
        """The frozen judge's probabilities, in both orders, on each item that the pre-filter leaves contested."""
        subsets, candidates, judge = loading.subsets(work), loading.candidates(work), work.recipe.judge
        with work.model(judge.model) as model:
            hearings = hear(model, subsets, candidates, work.read("routes", Route), loading.clips(work), judge)
        work.write(Hearing, hearings)
        work.note(Counter(hearing.ground for hearing in hearings))

    @step("judging", ["judge_hearings", "validation_scores"], settings=_judge)
    def judge_calibration(work: Work) -> None:
        """For each task, the margin past which the judge may overrule; none where validation shows no gain."""
        hearings, scores = work.read("judge_hearings", Hearing), work.read("validation_scores", ItemScore)
        work.write(Calibration, [fit(hearings, scores, work.recipe.judge)])

    @step(
        "judging",
        [*loading.contenders(recipe), "judge_hearings", "judge_calibration", "validation_scores", "subsets"],
        settings=_judge,
    )
    def judge_verdicts(work: Work) -> None:
        """Every policy's pick for every item. No answer is reworded."""
        (calibration,) = work.read("judge_calibration", Calibration)
        subsets, hearings = loading.subsets(work), work.read("judge_hearings", Hearing)
        work.write(Verdict, decide(subsets, loading.candidates(work), hearings, calibration, work.recipe.judge))

    yield from (validation_scores, routes, judge_hearings, judge_calibration, judge_verdicts)


def _chosen(work: Work) -> list[Verdict]:
    verdicts = work.read("judge_verdicts", Verdict)
    return [one for one in verdicts if one.policy == work.recipe.judge.policy and one.subset != "validation"]


def _write_edited(work: Work, verdicts: list[Verdict]) -> None:
    work.write(Verdict, verdicts)
    work.note({"edited": sum(bool(verdict.edits) for verdict in verdicts)})


@step(
    "judging",
    ["judge_verdicts", "frames"],
    settings=lambda project: (project.recipe.judge.policy, project.recipe.grounding.place_names),
)
def place_name_edit(work: Work) -> None:
    """The chosen verdicts, with the place name burned into the frames added to scene descriptions."""
    verdicts, settings = _chosen(work), work.recipe.grounding
    places = grounding.read_places(verdicts, loading.clips(work), settings, work.project.stores)
    _write_edited(work, grounding.add_place_names(verdicts, places, settings))


def windows_file(project: Project) -> object:
    return listing(project, (file := project.recipe.grounding.windows_file) and project.root / file)


def own_windows(work: Work) -> dict[str, Window] | None:
    """The user's event windows, if the recipe uses any."""
    settings = work.recipe.grounding
    if not (settings.event_windows and settings.windows_file):
        return None
    return read_windows(work.project.root / settings.windows_file, loading.clips(work))


@step(
    "judging",
    ["judge_verdicts", "frames"],
    settings=lambda project: (
        project.recipe.judge.policy,
        project.recipe.grounding.model_dump(exclude={"place_names"}),
    ),
    sources=windows_file,
)
def event_window_edit(work: Work) -> None:
    """The chosen verdicts, with open answers anchored to the event's window."""
    _write_edited(work, grounding.anchor_to_windows(_chosen(work), own_windows(work), work.recipe.grounding))


@step("judging", ["place_name_edit", "event_window_edit"])
def final_verdicts(work: Work) -> None:
    """The chosen verdicts with both grounded edits, which touch different tasks: the system called `judged`."""
    pairs = zip(work.read("place_name_edit", Verdict), work.read("event_window_edit", Verdict), strict=True)
    _write_edited(work, [placed if placed.edits else anchored for placed, anchored in pairs])


@step(
    "judging",
    ["final_verdicts", "canonical_questions"],
    guarantees=[Guarantee("is_complete", "Every test question has one answer that the official parser can read.")],
    by_default=lambda project: has_annotations(project) and project.inputs.test is not None,
)
def judged_submission(work: Work) -> None:
    """The answers to the test questions, as `out/submission.csv`."""
    questions = work.read("canonical_questions", Item)
    if not questions:
        raise RorError(f"{work.project.root / CONFIG_FILE} names no `test` file, so there is nothing to submit.")
    by_item = {one.item_id: one for one in work.read("final_verdicts", Verdict) if one.subset == "submission"}
    verdicts = [by_item[question.item_id] for question in questions]
    path = work.output(work.project.out / "submission.csv")
    write_submission(path, {verdict.item_id: verdict.answer for verdict in verdicts})
    work.write(Verdict, verdicts)
    if blind := sum(not verdict.saw_video for verdict in verdicts):
        notice(f"{blind} answers were made without video: see `saw_video` in the table judged_submission.")
    work.note({"made without video": blind})
    checked = check_submission(questions, path)
    work.check("is_complete", [*checked.errors, *checked.warnings])


def steps(recipe: Recipe) -> list[Step]:
    return [*_fitting_steps(recipe), place_name_edit, event_window_edit, final_verdicts, judged_submission]
