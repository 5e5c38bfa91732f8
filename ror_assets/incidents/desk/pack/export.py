"""Makes a pack in one go, for the command line."""

import getpass
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ror_assets.incidents.desk.pack.bundle import CLIP, Contents, check_is_free, write_pack
from ror_assets.incidents.desk.pack.clip import Cut, Spotter, write_clip
from ror_assets.incidents.log.footage import cutting_of
from ror_assets.incidents.log.records import Region
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.progress import track


def export_pack(
    log: IncidentLog,
    event_id: str,
    path: Path,
    spotter: Spotter | None,
    regions: Sequence[Region] = (),
    with_note: bool = False,
) -> dict[str, str]:
    """`regions` are blurred as well as those that were drawn in the desk."""
    check_is_free(path)
    with log.open() as transaction:
        entry = transaction.entry(event_id)
    cut = Cut(cutting_of(log, entry), (*entry.details.regions, *regions), spotter, entry.details.camera)
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder) / CLIP
        write_clip(cut, clip, lambda frames: track(frames, "Finding people and vehicles", len(frames)))
        return write_pack(log, Contents(entry, cut, clip, getpass.getuser(), with_note), path)
