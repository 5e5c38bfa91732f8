"""TAR, the Traffic Anomaly Reasoning benchmark: Track 3 of the 2026 AI City Challenge."""

from ror_assets.boards.board import Board
from ror_assets.dataset.tasks import TASKS

TAR = Board("tar", TASKS.values(), structure={"bcq": ("Yes", "No")})
