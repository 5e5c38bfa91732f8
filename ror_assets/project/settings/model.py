"""A model, and where it runs."""

from typing import Literal

from pydantic import PositiveInt

from ror_assets.project.settings.section import Section
from ror_assets.project.settings.server import ServerSettings


class ModelSettings(Section):
    speed_only = frozenset({"device", "batch_size"})

    name: str
    """A Hugging Face model id or a folder."""
    revision: str | None = None
    """A branch, tag or commit on the hub. A model that is already cached is used as it is: name a commit to update."""
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    """`auto` is bf16 on a GPU and fp32 on a CPU."""
    quantization: Literal["nf4"] | None = None
    """`nf4` loads the language model in 4 bits. The vision tower stays as it is."""
    device: str = "auto"
    """`auto`, `cpu` or a torch device such as `cuda:1`."""
    batch_size: PositiveInt = 16
    """The most prompts decoded together."""
    server: ServerSettings | None = None
    """Ask this server instead of loading the weights. Training always loads them."""
