"""Reads the files under review: incident reports, or TAR submissions with their questions."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from ror_assets.dataset import submissions
from ror_assets.dataset.answers import options_of
from ror_assets.dataset.intake import read_questions
from ror_assets.dataset.sheets import read_sheet
from ror_assets.errors import RorError
from ror_assets.incidents.captions import sheet
from ror_assets.incidents.records import Report
from ror_assets.progress import notice
from ror_assets.review.records import Study, Subject, System, meetings
from ror_assets.video.names import bare_id

MOST_SYSTEMS = 20


def read_study(files: Sequence[Path], test: Path | None = None) -> Study:
    """The order of `files` changes nothing."""
    if not 2 <= len(files) <= MOST_SYSTEMS:
        raise RorError(f"A review compares 2 to {MOST_SYSTEMS} files, and you gave {len(files)}.")
    for file in files:
        if not file.is_file():
            raise RorError(f"{file} is not a file. Give each system's CSV.")
    named = _named(files)
    study = _answers(named, test) if test else _reports(named)
    _require_overlap(study)
    return study


def _named(files: Sequence[Path]) -> dict[str, Path]:
    """A file's stem, with as much more of its path as tells it from the others."""
    paths = [file.resolve() for file in files]
    if repeated := [path for path, count in Counter(paths).items() if count > 1]:
        raise RorError(f"{repeated[0]} is given twice. Give each system's file once.")
    # Links keep the names that the user gave them.
    forms = [file.parent.resolve() / file.name for file in files]
    if len({form.with_suffix("") for form in forms}) == len(forms):
        forms = [form.with_suffix("") for form in forms]

    def name(form: Path) -> str:
        depth = 1
        while sum(other.parts[-depth:] == form.parts[-depth:] for other in forms) > 1:
            depth += 1
        return "/".join(form.parts[-depth:])

    return dict(sorted((name(form), file) for form, file in zip(forms, files, strict=True)))


def _reports(files: dict[str, Path]) -> Study:
    systems, spellings = [], dict[str, str]()
    for name, file in files.items():
        if _is_submission(file):
            raise RorError(f"{file} is a TAR submission. Add --test FILE, so that raters see the questions.")
        reports = sheet.read_reports(file)
        keys = video_keys([report.video_id for report in reports])
        rows = {keys[report.video_id]: _row(report) for report in reports}
        for video_id, key in keys.items():
            spellings[key] = max(spellings.get(key, ""), video_id, key=len)
        systems.append(System(name, str(file.absolute()), rows))
    subjects = tuple(Subject(key, video_id) for key, video_id in spellings.items())
    return Study("reports", tuple(sheet.COLUMNS.values()), tuple(systems), subjects)


def _answers(files: dict[str, Path], test: Path) -> Study:
    subjects = {
        item.item_id: Subject(item.item_id, item.video_id, item.question, bool(options_of(item)))
        for item in read_questions(test)
    }
    systems = []
    for name, file in files.items():
        if sheet.is_report_sheet(file):
            raise RorError(f"{file} holds incident reports, and --test is for TAR submissions. Leave --test out.")
        predictions = submissions.read_submission(file, subjects)
        if not predictions.keys() & subjects.keys():
            raise RorError(f"{file} answers no question of {test}. Give the test file that it was made for.")
        systems.append(System(name, str(file.absolute()), {row[0]: row for row in predictions.items()}))
    return Study("answers", submissions.COLUMNS, tuple(systems), tuple(subjects.values()))


def _row(report: Report) -> tuple[str, ...]:
    values = (getattr(report, field) for field in sheet.COLUMNS)
    return tuple("" if value is None else str(value) for value in values)


def _is_submission(file: Path) -> bool:
    try:
        read_sheet(file, submissions.COLUMNS)
    except RorError:
        return False
    return True


def video_keys(video_ids: Collection[str]) -> dict[str, str]:
    """Each id's bare form, unless the list holds several ids with that form."""
    bare = {video_id: bare_id(video_id) for video_id in video_ids}
    uses = Counter(bare.values())
    return {video_id: key if uses[key] == 1 else video_id for video_id, key in bare.items()}


def _require_overlap(study: Study) -> None:
    keys = {subject.key for subject in study.subjects}
    noun = "video" if study.kind == "reports" else "question"
    for a, b in combinations(study.systems, 2):
        if not keys & a.rows.keys() & b.rows.keys():
            raise RorError(f"{a.file} and {b.file} share no {noun}. Compare files made for the same videos.")
        if all(meeting.identical for meeting in meetings(replace(study, systems=(a, b)))):
            raise RorError(f"{a.file} and {b.file} say the same on every {noun} that they share. Leave one out.")
    for system in study.systems:
        if missing := len(keys - system.rows.keys()):
            notice(f"{system.file} lacks {missing} of the {len(keys)} {noun}s, and is compared on the rest.")
