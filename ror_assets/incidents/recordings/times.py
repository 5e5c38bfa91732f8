"""When a recording began. A time is naive where it is a wall clock's, and aware where it names an instant."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import av

from ror_assets.errors import RorError
from ror_assets.video.burned_clock import read_clock
from ror_assets.video.container import open_video
from ror_assets.video.records import Video

DATE = r"(?<!\d)(?P<year>20\d\d)[-_./]?(?P<month>[01]\d)[-_./]?(?P<day>[0-3]\d)"
_TIME = (
    r"(?P<hour>[0-2]\d|(?<= )\d(?=[.:]))[-_.:h]?(?P<minute>[0-5]\d)(?:[-_.:m]?(?P<second>[0-5]\d)(?:\d{3})?)?(?!\d)"
    r"(?:\s?(?P<half>(?i:[ap]))(?i:m)(?![A-Za-z]))?"
)
# A bare -0800 is as often a file's number or its last minute, so it counts only in an ISO 8601 stamp.
_ZONE = r"(?:(?:\.\d+)?(?P<utc>Z|[ _]?(?:UTC|GMT))(?![A-Za-z])(?P<offset>[+-][01]?\d(?::?[0-5]\d)?(?!\d))?)?"
_ISO_OFFSET = re.compile(r"\dT\d\d[-_.:]?\d\d[-_.:]?\d\d(?:\.\d+)?([+-](?:0\d|1[0-4]):?(?:00|30|45))(?!\d)")
_SIX_DIGITS = r"(?P<hour>[0-2]\d)(?P<minute>[0-5]\d)(?P<second>[0-5]\d)(?!\d)"
YEAR_LAST = r"(?<!\d)(?P<one>\d\d?)[-_.](?P<other>\d\d?)[-_.](?P<year>20\d\d)(?P<comma>,)?"
_IN_NAME = [
    re.compile(rf"{DATE}(?:[-_ T.]{{0,3}}| at ){_TIME}{_ZONE}"),
    re.compile(rf"{YEAR_LAST}(?:[-_ ]{{1,3}}| at ){_TIME}{_ZONE}"),
    # Nextbase and Mio: 260402_174510.
    re.compile(rf"(?<!\d)(?P<year>[1-3]\d)(?P<month>[01]\d)(?P<day>[0-3]\d)[-_]{_SIX_DIGITS}"),
]
# 2026-03-14/17/north/06.56, which is always in UTC.
FRIGATE = re.compile(rf"{DATE}/(?P<hour>[0-2]\d)/[^/]+/(?P<minute>[0-5]\d)\.(?P<second>[0-5]\d)(?P<utc>)$")
# A folder for each hour, as Wyze has: 20260314/17/06.
_BY_THE_HOUR = re.compile(rf"{DATE}/(?P<hour>[0-2]\d)/(?P<minute>[0-5]\d)(?:[-_.m]?(?P<second>[0-5]\d)s?)?$")
_IN_FOLDERS = [
    FRIGATE,
    _BY_THE_HOUR,
    # A folder for each day, perhaps with one for each camera inside it: 2026-03-14/north/0800.
    re.compile(rf"{DATE}/(?:[^/]+/)?{_TIME}$"),
    # Dahua: 2026-04-02/001/dav/19/19.53.47-19.53.50[M][0@0][0].
    re.compile(rf"{DATE}/(?:[^/]+/){{0,3}}(?P<hour>[0-2]\d)([-_.:])(?P<minute>[0-5]\d)\5(?P<second>[0-5]\d)[^/]*$"),
]
# Seconds or milliseconds since 1970, from 2017 on.
_UNIX_TIME = re.compile(r"(?<![0-9A-Za-z])(1[5-9]\d{8})(?:\d{3})?(?![0-9A-Za-z])")
# A camera whose clock was never set writes 1904, 1970 or 2000.
_FIRST_REAL_YEAR = 2001


def time_in_path(path: Path, day_first: bool | None = None) -> datetime | None:
    for found in _readings(path):
        if _is_a_counter(path, found):
            return None
        with suppress(ValueError):
            return _moment(found.groupdict(), path.stem, day_first)
    if seconds := _UNIX_TIME.search(path.stem):
        moment = datetime.fromtimestamp(int(seconds[1]), UTC)
        return moment if moment <= datetime.now(UTC) else None
    return None


def is_numbered(path: Path) -> bool:
    """Whether what looks like a time in its name only counts the files."""
    return any(_is_a_counter(path, found) for found in _readings(path))


def _readings(path: Path) -> Iterator[re.Match[str]]:
    whole = path.with_suffix("").as_posix()
    for pattern in (*_IN_NAME, *_IN_FOLDERS):
        found = pattern.search(whole, len(whole) - len(path.stem) if pattern in _IN_NAME else 0)
        if found and not (pattern is _BY_THE_HOUR and _repeats_its_hour(path)):
            yield found


def _repeats_its_hour(path: Path) -> bool:
    """17/1706 is 17:06, unless it lies among names such as 0656."""
    if not (path.stem.isdecimal() and len(path.stem) == 4 and path.stem.startswith(hour := path.parent.name)):
        return False
    return all(other.name.startswith(hour) for other in path.parent.glob(f"{'[0-9]' * 4}{path.suffix}"))


def _is_a_counter(path: Path, found: re.Match[str]) -> bool:
    """0012 may be a time or a file's number. The files beside it tell: after 0059 a clock goes on with 0100."""
    start, end = found.start("hour"), max(found.end("minute"), found.end("second"))
    digits = found.string[start:end]
    if not digits.isdecimal() or len(digits) not in (4, 6) or int(digits) > 9999:
        return False

    def has(number: int) -> bool:
        with suppress(OSError):
            return Path(f"{found.string[:start]}{number:0{len(digits)}}{found.string[end:]}{path.suffix}").exists()
        return False

    number = int(digits)
    return has(60) or (number < 60 and (digits == "0001" or has(number - 1) or has(number + 1)) and not has(100))


def in_its_pass(moment: datetime, zone: str | None, path: Path, length: Callable[[], float]) -> datetime:
    """A wall clock shows an hour twice when summer time ends. When the file was written says which is meant."""
    if moment.tzinfo is None:
        clock = ZoneInfo(zone) if zone else None
        first, second = (moment.replace(tzinfo=clock, fold=fold).timestamp() for fold in (0, 1))
        with suppress(RorError, OSError, av.FFmpegError):
            if second > first and abs(path.stat().st_mtime - length() - second) < (second - first) / 2:
                return moment.replace(fold=1)
    return moment


def _moment(parts: dict[str, str], name: str, day_first: bool | None) -> datetime:
    month, day = (int(parts["month"]), int(parts["day"])) if "month" in parts else _month_and_day(parts, day_first)
    hour = int(parts["hour"])
    if half := parts.get("half"):
        hour = hour % 12 + 12 * (half.lower() == "p")
    year, minute, second = 2000 + int(parts["year"][-2:]), int(parts["minute"]), int(parts["second"] or 0)
    return datetime(year, month, day, hour, minute, second, tzinfo=_zone(parts, name))


def _month_and_day(parts: dict[str, str], day_first: bool | None) -> tuple[int, int]:
    one, other = int(parts["one"]), int(parts["other"])
    if one > 12 or other > 12 or one == other:
        return min(one, other), max(one, other)
    # UniFi, which alone writes a comma after the year, puts the month first.
    if day_first is None and not parts["comma"]:
        raise ValueError("the date reads both ways")
    return (other, one) if day_first and not parts["comma"] else (one, other)


def _zone(parts: dict[str, str], name: str) -> timezone | None:
    iso = _ISO_OFFSET.search(name)
    if offset := parts.get("offset") or (iso and iso[1]):
        digits = offset[1:].replace(":", "")
        hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
        return timezone(timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if offset[0] == "-" else 1))
    return None if parts.get("utc") is None else UTC


def time_on_screen(video: Video, day_first: bool | None = None) -> datetime | None:
    with suppress(RorError, OSError):
        reading = read_clock(video, day_first)
        return reading.moment if reading else None
    return None


def time_in_metadata(path: Path) -> datetime | None:
    with suppress(RorError, OSError, KeyError, ValueError), open_video(path) as stream:
        tags = {name.lower(): value for name, value in (stream.metadata | stream.container.metadata).items()}
        # Apple's tag keeps the local time, and survives an export.
        written = datetime.fromisoformat(tags.get("com.apple.quicktime.creationdate") or tags["creation_time"])
        return written.replace(microsecond=0) if written.year >= _FIRST_REAL_YEAR else None
    return None
