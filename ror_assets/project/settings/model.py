"""A model, and where it runs."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from ror_assets.project.settings.section import Section
from ror_assets.project.settings.server import ServerSettings


class Price(Section):
    prompt: NonNegativeFloat = 0
    """For a million tokens read."""
    reply: NonNegativeFloat = 0
    """For a million tokens written, thinking included."""
    hour: NonNegativeFloat = 0
    """For an hour of the machine that the model runs on."""

    def of(self, prompt_tokens: int, reply_tokens: int, seconds: float) -> float:
        return (prompt_tokens * self.prompt + reply_tokens * self.reply) / 1e6 + seconds / 3600 * self.hour


class NetworkSettings(Section):
    """Weights that are loaded in this process."""

    speed_only = frozenset({"device"})

    name: str
    """A Hugging Face model id or a folder."""
    revision: str | None = None
    """A branch, tag or commit on the hub. A model that is already cached is used as it is: name a commit to update."""
    precision: Literal["auto", "fastest", "fp32", "bf16"] = "auto"
    """`auto` is bf16 on a GPU and fp32 on a CPU. `fastest` is also bf16 on a CPU that computes in it."""
    device: str = "auto"
    """`auto`, `cpu` or a torch device such as `cuda:1`."""


class ModelSettings(NetworkSettings):
    """A language model."""

    speed_only = frozenset({"device", "batch_size", "cache_gib", "price"})
    added_later = {"frames_as": "images", "system": ""}

    quantization: Literal["nf4"] | None = None
    """`nf4` loads the language model in 4 bits. The vision tower stays as it is."""
    batch_size: PositiveInt = 16
    """The most prompts decoded together."""
    cache_gib: PositiveFloat | None = None
    """The most memory for the KV cache of those prompts and their clips. By default, half of what is free."""
    frames_as: Literal["video", "images"] = "video"
    """How Qwen2.5-VL and Qwen3-VL see a clip in process. Separate `images` take the slower, plain path."""
    system: str = ""
    """A system prompt, before the frames of every request, in training too. `prompts` sets it for the specialists."""
    server: ServerSettings | None = None
    """Ask this server instead of loading the weights. Training always loads them."""
    price: Price | None = None
    """What it costs, in any one currency. Only `ror plan` and `ror doctor --trial` read it."""
