"""What the votes say: the majority on each pair, a test for every two systems, the ranking and the winner."""

import filecmp
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, count
from pathlib import Path
from statistics import fmean
from typing import Literal

from ror_assets.dataset.sheets import write_sheet
from ror_assets.errors import RorError, some
from ror_assets.files import atomic_file
from ror_assets.progress import notice
from ror_assets.review.records import Meeting, Study, Vote, meetings
from ror_assets.review.statistics import Agreement, agreement, majority, sign_flip_p
from ror_assets.review.store import VoteStore
from ror_assets.scoring.resampling import holm
from ror_assets.scoring.significance import Conclusion, conclude


@dataclass(frozen=True)
class PairResult:
    a: str
    b: str
    subject: str
    """The video of a report, or the item of an answer."""
    video_id: str
    votes_a: int
    votes_b: int
    votes_tie: int
    majority: Literal["a", "b", "tie"]
    """`tie` also where nothing has more than half of the votes."""


@dataclass(frozen=True)
class Match:
    """Two systems, over the pairs that have a vote."""

    a: str
    b: str
    wins_a: int
    wins_b: int
    ties: int
    identical: int
    """Subjects on which both say the same. Nobody is asked about those."""
    unvoted: int
    videos: int
    p_value: float
    p_holm: float
    """Corrected for the number of matches, and the ground of `verdict`."""
    verdict: Conclusion
    """Of `a` against `b`."""


@dataclass(frozen=True)
class Standing:
    rank: int
    system: str
    file: str
    points: float
    """One for each match won, and a half for each one that is level."""
    win_share: float | None
    """The share of pairs won, with a tie as half, averaged over its matches. It parts systems level on points."""
    wins: int
    ties: int
    losses: int
    missing: int
    """Subjects that its file lacks."""
    winner: bool = False
    clear: bool = False
    """It is the winner, and beats every other system by more than chance."""


@dataclass(frozen=True)
class Results:
    kind: Literal["reports", "answers"]
    winner: str | None
    """None until every match has a vote and one system stands alone at the top."""
    clear: bool
    ranking: tuple[Standing, ...]
    matches: tuple[Match, ...]
    agreement: Agreement
    other_votes: int
    """Votes on texts that are in none of these files now, or that say the same. They are kept, and not counted."""
    pairs: tuple[PairResult, ...]


def read_results(folder: Path, study: Study | None = None) -> Results:
    """The results of the study last served from this review folder, or of the same votes on another study."""
    store = VoteStore(folder)
    return tally(study or store.study(), store.votes())


def export_winner(folder: Path, path: Path, study: Study | None = None, keep_old: bool = False) -> str:
    """Write all of the winner's rows as raters saw them, even if its file has changed since. Returns its name.

    With `keep_old`, a different file that is at `path` already is kept beside it.
    """
    store = VoteStore(folder)
    study = study or store.study()
    results = read_results(folder, study)
    if results.winner is None:
        raise RorError(f"The review in {folder} has no winner: {why_no_winner(results)}. Collect more votes.")
    if path.is_dir():
        raise RorError(f"{path} is a folder. Name the file to write, such as {path / 'final.csv'}.")
    if path.resolve() in {store.path.resolve(), *(Path(system.file).resolve() for system in study.systems)}:
        raise RorError(f"{path} is one of the review's own files, and would be overwritten. Export to another path.")
    rows = next(system.rows for system in study.systems if system.name == results.winner)
    try:
        with atomic_file(path) as draft:
            write_sheet(draft, study.header, rows.values())
            if keep_old and path.exists() and not filecmp.cmp(path, draft, shallow=False):
                _set_aside(path)
    except OSError as error:
        raise RorError(f"{path} cannot be written: {error.strerror}. Export to another path.") from error
    if lacking := [subject.key for subject in study.subjects if subject.key not in rows]:
        noun = "videos" if study.kind == "reports" else "questions"
        notice(
            f"{path} is incomplete: the winner, {results.winner}, lacks {len(lacking)} of the {len(study.subjects)} "
            f"{noun} ({some(lacking)}). Add them before you submit it."
        )
    return results.winner


def _set_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.old{number}") for number in count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    notice(f"{path} was there already. The earlier file is now {kept}.")


def why_no_winner(results: Results) -> str:
    if unheard := [match for match in results.matches if not match.videos]:
        return f"nobody has voted on {unheard[0].a} against {unheard[0].b}"
    return " and ".join(standing.system for standing in results.ranking if standing.rank == 1) + " are level"


def tally(study: Study, votes: Sequence[Vote]) -> Results:
    cast = defaultdict(list)
    for vote in votes:
        cast[vote.pair].append(vote)
    met: dict[tuple[str, str], list[Meeting]] = {(a.name, b.name): [] for a, b in combinations(study.systems, 2)}
    for meeting in meetings(study):
        met[meeting.a, meeting.b].append(meeting)
    voted = {
        names: [one for one in group if one.pair.key in cast and not one.identical] for names, group in met.items()
    }
    pairs = {names: [_pair_result(entry, cast[entry.pair.key]) for entry in group] for names, group in voted.items()}
    matches = _corrected([_match(*names, met[names], pairs[names]) for names in met])
    ranking = _ranking(study, matches)
    agreed = agreement({entry.pair.key: cast[entry.pair.key] for group in voted.values() for entry in group}.values())
    return Results(
        kind=study.kind,
        winner=ranking[0].system if ranking[0].winner else None,
        clear=ranking[0].clear,
        ranking=ranking,
        matches=matches,
        agreement=agreed,
        other_votes=len(votes) - agreed.votes,
        pairs=tuple(pair for group in pairs.values() for pair in group),
    )


def _pair_result(meeting: Meeting, votes: Sequence[Vote]) -> PairResult:
    a, b, subject = meeting.place_of_a, 1 - meeting.place_of_a, meeting.pair.subject
    counts, won = Counter(vote.preferred for vote in votes), majority(votes)
    outcome: Literal["a", "b", "tie"] = "tie" if won is None else "a" if won == a else "b"
    return PairResult(meeting.a, meeting.b, subject.key, subject.video_id, counts[a], counts[b], counts[None], outcome)


def _match(a: str, b: str, met: Sequence[Meeting], pairs: Sequence[PairResult]) -> Match:
    margins: Counter[str] = Counter()
    for pair in pairs:
        margins[pair.video_id] += {"a": 1, "b": -1, "tie": 0}[pair.majority]
    outcomes = Counter(pair.majority for pair in pairs)
    identical = sum(meeting.identical for meeting in met)
    p_value = sign_flip_p(margins.values())
    counts = (outcomes["a"], outcomes["b"], outcomes["tie"], identical, len(met) - identical - len(pairs))
    return Match(a, b, *counts, videos=len(margins), p_value=p_value, p_holm=p_value, verdict="no clear difference")


def _corrected(matches: Sequence[Match]) -> tuple[Match, ...]:
    return tuple(
        replace(match, p_holm=p_holm, verdict=conclude(match.wins_a - match.wins_b, p_holm, match.videos))
        for match, p_holm in zip(matches, holm([match.p_value for match in matches]), strict=True)
    )


def _ranking(study: Study, matches: Sequence[Match]) -> tuple[Standing, ...]:
    """By matches won first, so that a system which beats each of the others is always on top."""
    standings = []
    for system in study.systems:
        records = [(match.wins_a, match.ties, match.wins_b) for match in matches if match.a == system.name]
        records += [(match.wins_b, match.ties, match.wins_a) for match in matches if match.b == system.name]
        shares = [(won + tied / 2) / (won + tied + lost) for won, tied, lost in records if won + tied + lost]
        wins, ties, losses = map(sum, zip(*records, strict=True))
        points = sum((share > 0.5) + (share == 0.5) / 2 for share in shares)
        missing = sum(subject.key not in system.rows for subject in study.subjects)
        share = round(fmean(shares), 9) if shares else None
        standings.append(Standing(0, system.name, system.file, points, share, wins, ties, losses, missing))

    def merit(standing: Standing) -> tuple[float, float]:
        return standing.points, standing.win_share or 0.0

    ranked = [replace(one, rank=1 + sum(merit(other) > merit(one) for other in standings)) for one in standings]
    first, *others = sorted(ranked, key=lambda standing: standing.rank)
    if others[0].rank > 1 and all(match.videos for match in matches):
        beaten = sum((match.a, match.verdict) == (first.system, "better") for match in matches)
        beaten += sum((match.b, match.verdict) == (first.system, "worse") for match in matches)
        first = replace(first, winner=True, clear=beaten == len(others))
    return (first, *others)
