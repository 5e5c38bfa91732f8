"""Where computed frames, features, replies and embeddings are kept."""

from dataclasses import dataclass, field
from pathlib import Path

from ror_assets.project.settings.stores import StoreSettings


@dataclass(frozen=True)
class Stores:
    root: Path
    caps: StoreSettings = field(default_factory=StoreSettings)

    @property
    def frames(self) -> Path:
        return self.root / "frames"

    @property
    def features(self) -> Path:
        return self.root / "features"

    @property
    def probes(self) -> Path:
        return self.root / "probes"

    @property
    def replies(self) -> Path:
        return self.root / "replies"

    @property
    def embeddings(self) -> Path:
        return self.root / "embeddings"
