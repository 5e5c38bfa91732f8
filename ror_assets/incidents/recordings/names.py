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
# Synology ends one with AM or PM, and Axis with the time and two serial numbers.
_DATE_FOLDER = re.compile(
    rf"(?:{DATE}|{_MONTH}|20\d\d)(?:[-_ T.]?\d[-_.:\dZ]*)?(?:[-_ ]?[AP]M)?|20\d{{6}}_\d{{6}}_.+|"
    + YEAR_LAST.replace("year", "y")
)
_BELOW_A_DATE = re.compile(r"\d{1,4}|\d\dh(?:our)?|dav|mp4|video_\d+", re.IGNORECASE)
# Where recorders sort one camera's files by why they were kept.
_SORTING = re.compile(
    r"(?:normal|events?|emergency|emr|evt|sos|ro|lock(?:ed)?|protect(?:ed)?|parking|manual|impact|saved|g-?sensor|"
    r"cont|loop|movie|video|record|recent|sentry|dcim|\d{3}media)(?:[-_ ]?(?:rec|clips|videos?|files))?|"
    r"(?:motion|motion_timelapse|timelapse|incabin)_rec",
    re.IGNORECASE,
)
# The folders of a memory card, such as DCIM/100EVENT.
_ON_A_CARD = re.compile(r"/DCIM/\d{3}\w{1,5}(?=/)", re.IGNORECASE)
# A dashcam's folder for each lens: Front/NO20260314-170656-000123F.
_LENS = re.compile(r"/(?:(front|f)|(rear|back|r|inside|interior|cabin))/[^/]*\d(?-i:[FRBI])\.\w+$", re.IGNORECASE)
# The monitor's folder, and then those of the date and the event.
_ZONEMINDER = re.compile(r"/events/([^/]+)/(?:[-\d]+/)+(?:\d+-video|incomplete)[^/]*$")
_DAHUA_CHANNEL, _FIRST_CHANNEL = re.compile(r"/(\d{3})/dav/"), "001"
# Hikvision's ch01_, D01_ and 192.168.1.64_01_, and Dahua's NVR_ch2_main_.
_CHANNEL_IN_FILE = re.compile(r"^(?:(?:.+_)?(?i:ch)|[AD]|[\d.]{7,15}_)(\d{1,3})_(?:main_|sub\d?_|extra\d?_)?20\d{12}")
_BLUE_IRIS, _BLUE_IRIS_FOLDERS = re.compile(r"^([^.]+)\.20\d{6}_\d{4}"), ("New", "Stored", "Alerts")
_REOLINK = re.compile(r"^(.+)_(\d\d)_20\d{12}$")


def camera_in_path(path: Path, pattern: str | None = None) -> str:
    """The name that the path states, or else the nearest lasting folder, with what tells its cameras apart."""
    if name := stated_name(path, pattern):
        return name
    folder, label = _lasting_folder(path), label_of(path)
    if label and folder in _BLUE_IRIS_FOLDERS and _BLUE_IRIS.search(path.stem):
        return label
    if (reolink := _REOLINK.search(path.stem)) and _is_within(reolink[1], folder):
        # A camera that stands alone calls itself 00 or 01.
        label = reolink[2] if int(reolink[2]) > 1 else None
    elif label and (label == "ch01" or _is_within(label, folder)):
        label = None
    channel, lens = _channel(path), _LENS.search(path.as_posix())
    parts = folder, label, channel != _FIRST_CHANNEL and channel, lens and lens[2] and lens[2].lower()
    return "_".join(part for part in parts if part)


def stated_name(path: Path, pattern: str | None) -> str | None:
    """What the pattern's first group, or else the whole pattern, matches. Otherwise what its recorder calls it."""
    if (found := pattern and re.search(pattern, path.as_posix())) and (name := found[min(1, found.re.groups)]):
        return name
    if found := next(filter(None, (one.search(path.stem) for one in _NAMED_IN_FILE)), None):
        return found[1]
    return path.parent.name if FRIGATE.search(path.with_suffix("").as_posix()) else None


def label_of(path: Path) -> str | None:
    """What tells the files in one folder apart. It is no name: cameras in other folders may have the same."""
    if found := _CHANNEL_IN_FILE.search(path.stem):
        return f"ch{int(found[1]):02}"
    if found := _REOLINK.search(path.stem):
        return f"{found[1]}_{found[2]}".removesuffix("_00")
    return found[1] if (found := _BLUE_IRIS.search(path.stem)) else None


def is_on_its_channel(path: Path, camera_id: str) -> bool:
    """Dahua keeps a folder for each channel. A camera has the first, unless its name ends in another."""
    its = re.search(r"_(0\d\d)$", camera_id)
    return _channel(path) in (None, its[1] if its else _FIRST_CHANNEL)


def plain(name: str) -> str:
    """The same for North Gate and north_gate, and for ch2 and ch02."""
    return re.sub(r"[\W_]|(?<!\d)0+(?=\d)", "", name).casefold()


def _is_within(label: str, folder: str) -> bool:
    return plain(label) in plain(folder) or plain(label).endswith(plain(folder))


def _channel(path: Path) -> str | None:
    found = _DAHUA_CHANNEL.search(path.as_posix())
    return found[1] if found else None


def _lasting_folder(path: Path) -> str:
    text = path.as_posix()
    if found := _ZONEMINDER.search(text):
        return found[1]
    is_from_a_recorder, is_below_a_date = "/DCIM/" in text.upper() or time_in_path(path) is not None, False
    folders = Path(_ON_A_CARD.sub("", text)).parent.parts[1 : -1 if _LENS.search(text) else None]
    lasting = path.parent.name
    for folder in folders:
        if _DATE_FOLDER.fullmatch(folder):
            is_below_a_date = True
        elif not (is_below_a_date and _BELOW_A_DATE.fullmatch(folder)):
            lasting = lasting if is_from_a_recorder and _SORTING.fullmatch(folder) else folder
    return lasting
