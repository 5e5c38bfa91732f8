"""Tells, before anything runs, that an upgrade will cost a retraining."""

from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version as installed

from ror_assets.defs.lineage.stamps import read_stamp
from ror_assets.errors import RorError
from ror_assets.project.kept_adapters import kept_adapter
from ror_assets.project.layout import Project
from ror_assets.reasoning.training import jobs
from ror_assets.reasoning.training.adapters import read_adapter
from ror_assets.tables import read_rows
from ror_assets.video import records
from ror_assets.vlm.local import checkpoint


def store_formats() -> dict[str, int]:
    """The constants that stand for code in the keys of stored frames, replies and adapters."""
    return {
        "how frames are taken from a video": records.FRAME_FORMAT,
        "how prompts are put to a model": checkpoint.PROMPT_FORMAT,
        "how adapters are trained": jobs.TRAINER_FORMAT,
    }


def retraining_warnings(project: Project, assets: Iterable[str]) -> dict[str, str]:
    """Why, for each of these assets that holds an adapter which an upgrade has outdated."""
    trained = (name for name in assets if (project.adapters / name).is_dir() and not kept_adapter(project, name))
    reasons = {name: _reasons(project, name) for name in trained}
    return {name: " ".join([f"{name} will be trained again.", *why]) for name, why in reasons.items() if why}


def _reasons(project: Project, asset: str) -> list[str]:
    # Without a whole adapter there is nothing that an upgrade could cost.
    with suppress(RorError, OSError, KeyError):
        for row in read_rows(project.table(asset)):
            then, now = read_adapter(project.root / row["path"]).transformers_version, installed("transformers")
            formats = stamp.store_formats if (stamp := read_stamp(project, asset)) else {}
            reasons = [
                f"This release has changed {what}. To keep the adapter, go back to the release that trained it."
                for what, number in store_formats().items()
                if formats.get(what, 1) != number
            ]
            if then != now:
                reasons.append(
                    f"It was trained under transformers {then}, and {now}, which is installed, may show a video to the "
                    f"model in another way. To keep the adapter and the stored replies, install transformers=={then}."
                )
            return reasons
    return []
