"""The user's files, audited, repaired and split."""

from collections import Counter

from ror_assets.dataset import audit
from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.intake import read_annotations, read_questions
from ror_assets.dataset.items import Item, RawItem
from ror_assets.dataset.splits import Assignment, assign_splits, exclusions, leaks
from ror_assets.defs.sources import listing, model_files
from ror_assets.defs.step import Guarantee, Step, step
from ror_assets.defs.steps import loading
from ror_assets.defs.steps.loading import Asked, Sampled
from ror_assets.defs.work import Work
from ror_assets.errors import RorError
from ror_assets.progress import notice
from ror_assets.project.layout import CONFIG_FILE
from ror_assets.project.settings.recipe import Recipe
from ror_assets.tables import read_records, write_records
from ror_assets.traces.support import contradicted_by_video
from ror_assets.video.library import find_videos
from ror_assets.video.preload import decode_all
from ror_assets.video.records import Clip, Unreadable, Video
from ror_assets.video.store import FrameStore


def _durations(work: Work) -> dict[str, float]:
    return {video.video_id: video.duration for video in work.read("videos", Video)}


@step("data", sources=lambda project: listing(project, project.inputs.annotations))
def raw_annotations(work: Work) -> None:
    """The annotated questions as the user's files have them, each with a stable id."""
    if work.project.inputs.annotations is None:
        raise RorError(f"{work.project.root / CONFIG_FILE} names no `annotations`. Add a file or a folder.")
    work.write(RawItem, read_annotations(work.project.inputs.annotations))


@step("data", sources=lambda project: listing(project, project.inputs.test))
def test_questions(work: Work) -> None:
    """The questions to answer in the submission. Empty if the project has no test file."""
    path = work.project.inputs.test
    work.write(RawItem, read_questions(path) if path else [])


@step("data", ["raw_annotations", "test_questions"], sources=lambda project: listing(project, project.inputs.videos))
def videos(work: Work) -> None:
    """Each video that is at hand, measured from its frames. The others are in the table `unreadable_videos`."""
    ids = sorted({item.video_id for table in work.step.deps for item in work.read(table, RawItem)})
    folder = work.project.inputs.videos
    if folder and folder.is_dir():
        found, unreadable = find_videos(folder, ids, work.project.stores.root / "probes")
    else:
        problem = f"{folder} is not a folder" if folder else f"{CONFIG_FILE} names no `videos` folder"
        found, unreadable = [], [Unreadable(video_id, problem) for video_id in ids]
    work.write(Video, found)
    work.write(Unreadable, unreadable, "unreadable_videos")
    work.note({"missing or unreadable": len(unreadable), "minutes": sum(video.duration for video in found) / 60})


@step("data", ["raw_annotations", "videos"])
def annotation_audit(work: Work) -> None:
    """Invisible sources, timestamp faults, unanchored traces and contradictions, each with the offending words."""
    findings = audit.audit(work.read("raw_annotations", RawItem), _durations(work))
    work.write(audit.Finding, findings)
    work.note(audit.defect_counts(findings))


@step("data", ["raw_annotations", "videos"])
def canonical_annotations(work: Work) -> None:
    """The annotations with their questions parsed and every time settled as `<X.Y seconds>`, beside the originals."""
    work.write(Item, canonicalise(work.read("raw_annotations", RawItem), _durations(work)))


@step("data", ["test_questions", "videos"])
def canonical_questions(work: Work) -> None:
    """The test questions, parsed and settled as the annotations are."""
    work.write(Item, canonicalise(work.read("test_questions", RawItem), _durations(work)))


@step(
    "data",
    ["canonical_annotations", "test_questions", "videos"],
    settings=lambda project: (project.recipe.splits, project.recipe.seed),
    guarantees=[
        Guarantee("share_no_video", "No source is in two splits, or in a split and the test file."),
        Guarantee("no_copy_left_out", "No annotated video had to be left out as a copy.", blocking=False),
    ],
)
def splits(work: Work) -> None:
    """Train, validation and holdout by whole source videos. A video, once placed, never moves."""
    ledger = work.project.ledger
    tested = {item.video_id for item in work.read("test_questions", RawItem)}
    assignments = assign_splits(
        {item.video_id for item in work.read("canonical_annotations", Item)},
        tested,
        digests := {video.video_id: video.digest for video in work.read("videos", Video)},
        read_records(ledger, Assignment) if ledger.exists() else [],
        work.recipe.splits,
        work.recipe.seed,
    )
    write_records(work.output(ledger), Assignment, assignments)
    work.write(Assignment, [entry for entry in assignments if entry.reason != "removed"])
    work.check("share_no_video", leaks(assignments, tested, digests))
    work.check("no_copy_left_out", exclusions(assignments))


@step("data", ["videos"], settings=lambda project: (project.recipe.frames, project.inputs.missing_videos))
def frames(work: Work) -> None:
    """The frames that every model step is shown, decoded once. All unreadable videos are listed here."""
    settings = work.recipe.frames
    clips = [Clip(video, settings) for video in work.read("videos", Video)]
    # Past the store's cap, one new video would otherwise have most of the others decoded again.
    known = {row.video.digest: row.times for row in work.earlier(Sampled)}
    new = [clip for clip in clips if clip.video.digest not in known]
    times, broken = decode_all(new, FrameStore(work.project.stores))
    times |= {clip.video.video_id: known[clip.video.digest] for clip in clips if clip.video.digest in known}
    unreadable = [*work.read("unreadable_videos", Unreadable), *broken]
    if unreadable and (work.project.inputs.missing_videos == "stop" or not times):
        raise RorError(_missing_videos(unreadable, any_left=bool(times)))
    if unreadable:
        notice(f"Going on without {len(unreadable)} missing or unreadable videos.")
    rows = [
        Sampled(clip.video.video_id, settings.count, settings.size, times[clip.video.video_id], clip.video)
        for clip in clips
        if clip.video.video_id in times
    ]
    work.write(Sampled, rows)
    work.note({"videos left out": len(unreadable)})


def _missing_videos(unreadable: list[Unreadable], any_left: bool) -> str:
    problems = {video.problem for video in unreadable}
    if len(problems) == 1 and not any_left:
        return f"None of the {len(unreadable)} videos can be read: {problems.pop()}. Model steps need them."
    lines = [f"  {video.video_id}: {video.problem}" for video in unreadable]
    fix = f"Put them in place, or go on without them: set `missing_videos: skip` in {CONFIG_FILE}."
    heading = f"{len(unreadable)} videos are missing or unreadable:"
    return "\n".join([heading, *lines, fix if any_left else f"Check `videos` in {CONFIG_FILE}."])


@step(
    "data",
    loading.SPLIT,
    settings=lambda project: project.recipe.models[project.recipe.audit.model],
    sources=lambda project: model_files(project, project.recipe.audit.model),
    compute="sharded model",
    by_default=lambda project: project.recipe.audit.ask_model and project.inputs.annotations is not None,
)
def video_contradictions(work: Work) -> None:
    """Training items whose gold answer a model, watching the video, is sure is wrong."""
    with work.model(work.recipe.audit.model) as model:
        items = loading.split_items(work, "train")["train"]
        work.write(audit.Finding, contradicted_by_video(model, items, loading.clips(work)))


@step("data", [*loading.SPLIT, "canonical_questions"])
def subsets(work: Work) -> None:
    """The questions that every system answers: those of validation, of the holdout and of the submission."""
    annotated = loading.split_items(work, "validation", "holdout")
    rows = [Asked("validation", item) for item in annotated["validation"]]
    rows += [Asked("holdout", item) for item in annotated["holdout"]]
    rows += [Asked("submission", item) for item in work.read("canonical_questions", Item)]
    work.write(Asked, rows)
    work.note(Counter(row.subset for row in rows))


def steps(recipe: Recipe) -> list[Step]:
    inputs = [raw_annotations, test_questions, videos, canonical_annotations, canonical_questions]
    return [*inputs, annotation_audit, splits, frames, subsets, video_contradictions]
