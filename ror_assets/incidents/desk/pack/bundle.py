"""Puts a clip, its page and their hashes into a folder or a ZIP file."""

import base64
import hashlib
import zipfile
from dataclasses import dataclass
from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.files import atomic_file, atomic_folder, write_bytes
from ror_assets.incidents.desk.pack.clip import Cut
from ror_assets.incidents.log.edits import decision_on
from ror_assets.incidents.log.footage import frames_between
from ror_assets.incidents.log.records import Entry
from ror_assets.incidents.log.store import IncidentLog, now
from ror_assets.incidents.pages import paths, wording
from ror_assets.templating import render
from ror_assets.video.encode import jpeg
from ror_assets.video.frames import stream_images
from ror_assets.video.geometry import fit
from ror_assets.video.probe import probe
from ror_assets.video.records import Video

CLIP, PAGE, HASHES = "clip.mp4", "index.html", "SHA256SUMS"
CAN_MISS = "Automatic blurring can miss people and number plates. Watch the whole clip before you pass it on."

_STILL_SIZE = 860


@dataclass(frozen=True)
class Contents:
    entry: Entry
    cut: Cut
    clip: Path
    who: str
    with_note: bool = False
    """The note is internal, and goes out only by choice."""


def check_is_free(path: Path) -> None:
    if path.is_file() or (path.is_dir() and (_is_zip(path) or any(path.iterdir()))):
        raise RorError(f"{path} exists, and a pack overwrites nothing. Move it, or give --out another path.")


def pack_page(log: IncidentLog, contents: Contents, clip_link: str = CLIP) -> str:
    entry, clip = contents.entry, probe(contents.clip)
    with log.open() as transaction:
        recording, history = transaction.recording(entry.video_digest), transaction.history(entry.event_id)
    start, end = contents.cut.cutting.span
    details = entry.details
    moments = {"Start": details.start, "Contact" if details.kind == "accident" else "Closest": details.contact}
    stills = [
        (name, time, _still(clip, time - start))
        for name, time in (moments | {"End": details.end}).items()
        if start - 1e-3 <= time <= end + 1e-3
    ]
    untold = {"status", "listed", *(() if contents.with_note else ["note"])}
    changes = [(one, [name for name in one.before if name not in untold]) for one in history]
    return render(
        "incidents/desk/pack/pack.html",
        **vars(contents) | {"clip": clip, "clip_link": clip_link, "start": start, "end": end, "stills": stills},
        recording=recording,
        changes=[(one, names) for one, names in changes if names or set(one.before) != {"note"}],
        decision=decision_on(entry, history),
        noted=next(
            (one for one in reversed(history) if "note" in one.after and not one.undone and one.action != "undid"), None
        ),
        paths=paths.paths_of(entry),
        drawing=paths.drawing(entry, clip.width, clip.height),
        made_at=now(),
        can_miss=CAN_MISS,
        wording=wording,
    )


def write_pack(log: IncidentLog, contents: Contents, path: Path) -> dict[str, str]:
    """Gives the hashes of the source and the clip, which the event's history also keeps."""
    files = {PAGE: pack_page(log, contents).encode(), CLIP: contents.clip.read_bytes()}
    sums = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    _save(files | {HASHES: "".join(f"{value}  {name}\n" for name, value in sums.items()).encode()}, path)
    hashes = {"source_sha256": contents.entry.video_digest, "clip_sha256": sums[CLIP]}
    choices = {"blurred": contents.cut.spotter is not None, "with_note": contents.with_note}
    with log.open(write=True) as transaction:
        transaction.record(contents.entry.event_id, contents.who, "handed over", {}, hashes | choices)
    return hashes


def _still(clip: Video, time: float) -> str:
    """From the blurred clip, so that the page shows nothing that the clip hides."""
    frame = frames_between(clip, time + 1e-3, time).start
    (image,) = stream_images(clip, [frame], *fit(clip.width, clip.height, _STILL_SIZE))
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg(image)).decode()}"


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _save(files: dict[str, bytes], path: Path) -> None:
    if _is_zip(path):
        with atomic_file(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
    elif path.is_dir():
        for name, data in files.items():
            write_bytes(path / name, data)
    else:
        with atomic_folder(path) as draft:
            for name, data in files.items():
                (draft / name).write_bytes(data)
