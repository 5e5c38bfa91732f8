"""Submissions made elsewhere, as candidates."""

from collections.abc import Mapping
from pathlib import Path

from ror_assets.boards.board import Board
from ror_assets.boards.tar import TAR
from ror_assets.dataset.answers import submittable
from ror_assets.errors import RorError
from ror_assets.reasoning.records import Candidate, Subsets
from ror_assets.reasoning.specialists.protocol import Kit, Specialist
from ror_assets.video.records import Clip


class Outside(Specialist):
    """A submission made elsewhere. It is about particular videos, and so no part of a registered system."""

    path: Path

    def answer(self, subsets: Subsets, kit: Kit) -> list[Candidate]:
        return outside_candidates(self.name, self.path, subsets, kit.clips, kit.board)


def outside_candidates(
    system: str, path: Path, subsets: Subsets, clips: Mapping[str, Clip], board: Board = TAR
) -> list[Candidate]:
    """A candidate for each row that names one of these items."""
    predictions = board.files.read_submission(path, [item for items in subsets.values() for item in items])
    durations = {video_id: clip.video.duration for video_id, clip in clips.items()}
    candidates = [
        Candidate(
            system,
            subset,
            item.item_id,
            item.video_id,
            item.task,
            submittable(item, predictions[item.item_id], durations.get(item.video_id)),
        )
        for subset, items in subsets.items()
        for item in items
        if item.item_id in predictions
    ]
    if not candidates:
        raise RorError(
            f"{path}: no {board.files.key} in it belongs to the project's test, validation or holdout items. "
            f"Point judge.outside.{system}.path at a submission for the project's test file, or remove the entry."
        )
    return candidates
