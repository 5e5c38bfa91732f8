"""Puts a clip, its page and their hashes into a folder or a ZIP file."""

import base64
import hashlib
import zipfile
from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.files import atomic_file, atomic_folder, write_bytes
from ror_assets.incidents.desk.pack.clip import Cut
from ror_assets.incidents.log.footage import frames_between
from ror_assets.incidents.log.records import Entry
from ror_assets.incidents.log.store import IncidentLog, now
from ror_assets.templating import render
from ror_assets.video.encode import jpeg
from ror_assets.video.frames import stream_images
from ror_assets.video.geometry import fit
from ror_assets.video.probe import probe
from ror_assets.video.records import Video

CLIP, PAGE, HASHES = "clip.mp4", "index.html", "SHA256SUMS"
CAN_MISS = "Automatic blurring can miss people and number plates. Watch the whole clip before you pass it on."

_STILL_SIZE = 640


def check_is_free(path: Path) -> None:
    if path.is_file() or (path.is_dir() and (_is_zip(path) or any(path.iterdir()))):
        raise RorError(f"{path} exists, and a pack overwrites nothing. Move it, or give --out another path.")


def write_pack(log: IncidentLog, entry: Entry, cut: Cut, clip_path: Path, who: str, path: Path) -> dict[str, str]:
    """Gives the hashes of the source and the clip, which the event's history also keeps."""
    clip = probe(clip_path)
    with log.open() as transaction:
        recording, history = transaction.recording(entry.video_digest), transaction.history(entry.event_id)
    start, end = cut.cutting.span
    details = entry.details
    moments = {"Start": details.start, "Contact" if details.kind == "accident" else "Closest": details.contact}
    stills = [
        (name, time, _still(clip, time - start))
        for name, time in (moments | {"End": details.end}).items()
        if start - 1e-3 <= time <= end + 1e-3
    ]
    values = {"recording": recording, "history": history, "start": start, "end": end, "stills": stills}
    page = render(
        "incidents/desk/pack/pack.html",
        entry=entry,
        cut=cut,
        clip=clip,
        who=who,
        made_at=now(),
        can_miss=CAN_MISS,
        **values,
    )
    files = {PAGE: page.encode(), CLIP: clip_path.read_bytes()}
    files[HASHES] = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in files.items()).encode()
    _save(files, path)
    hashes = {"source_sha256": entry.video_digest, "clip_sha256": clip.digest}
    with log.open(write=True) as transaction:
        transaction.record(entry.event_id, who, "handed over", {}, hashes | {"blurred": cut.spotter is not None})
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
