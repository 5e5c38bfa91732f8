"""The name of the camera that made a file, from its path. It must be the same tomorrow, so it is never a date."""

import re
from pathlib import Path

from ror_assets.incidents.recordings.times import DATE, FRIGATE, YEAR_LAST, time_in_path

_NAMED_IN_FILE = (
    # Tesla: 2026-04-02_17-45-10-front.
    re.compile(r"^20\d\d-\d\d-\d\d_\d\d-\d\d(?:-\d\d)?-(front|back|(?:left|right)_(?:repeater|pillar))$"),
    # UniFi: North Gate - 3-14-2026, 11.21.12pm.
    re.compile(r"^(.+?)(?: -)? \d\d?-\d\d?-20\d\d, "),
)
_MONTH = r"20\d\d[-_.]?(?:0[1-9]|1[0-2])"
_DATE_FOLDER = re.compile(rf"(?:{DATE}|{_MONTH}|20\d\d)(?:[-_ T.]?\d[-_.:\dZ]*)?|{YEAR_LAST.replace('year', 'y')}")
_BELOW_A_DATE = re.compile(r"\d{1,4}|\d\dh(?:our)?|dav|mp4|video_\d+", re.IGNORECASE)
# Where recorders sort one camera's files by why they were kept.
_SORTING = re.compile(
    r"(?:normal|events?|emergency|emr|evt|sos|ro|lock(?:ed)?|protect(?:ed)?|parking|manual|impact|saved|g-?sensor|"
    r"cont|loop|movie|video|record|recent|sentry|dcim|\d{3}media)(?:[-_ ]?(?:rec|clips|videos?|files))?",
    re.IGNORECASE,
)
_DAHUA_CHANNEL, _FIRST_CHANNEL = re.compile(r"/(\d{3})/dav/"), "001"


def camera_in_path(path: Path, pattern: str | None = None) -> str:
    """The name that the path states, or else the nearest lasting folder."""
    if name := _stated_name(path, pattern):
        return name
    channel = _channel(path)
    return _lasting_folder(path) + (f"_{channel}" if channel not in (None, _FIRST_CHANNEL) else "")


def may_be_of(path: Path, camera_id: str, pattern: str | None = None) -> bool:
    """False where the path tells of another camera, as some recorders keep all of theirs in one folder."""
    if name := _stated_name(path, pattern):
        return name == camera_id
    its = re.search(r"_(0\d\d)$", camera_id)
    return _channel(path) in (None, its[1] if its else _FIRST_CHANNEL)


def _stated_name(path: Path, pattern: str | None) -> str | None:
    """What the pattern's first group, or else the whole pattern, matches. Otherwise what its recorder calls it."""
    if (found := pattern and re.search(pattern, path.as_posix())) and (name := found[min(1, found.re.groups)]):
        return name
    if found := next(filter(None, (one.search(path.stem) for one in _NAMED_IN_FILE)), None):
        return found[1]
    return path.parent.name if FRIGATE.search(path.with_suffix("").as_posix()) else None


def _channel(path: Path) -> str | None:
    found = _DAHUA_CHANNEL.search(path.as_posix())
    return found[1] if found else None


def _lasting_folder(path: Path) -> str:
    is_from_a_recorder, is_below_a_date = time_in_path(path) is not None, False
    lasting = path.parent.name
    for folder in path.parent.parts[1:]:
        if _DATE_FOLDER.fullmatch(folder):
            is_below_a_date = True
        elif not (is_below_a_date and _BELOW_A_DATE.fullmatch(folder)):
            lasting = lasting if is_from_a_recorder and _SORTING.fullmatch(folder) else folder
    return lasting
