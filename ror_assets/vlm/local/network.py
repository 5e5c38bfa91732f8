"""A loaded model, with the prompt building and the shared prefix that answering and training both use."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from ror_assets.errors import RorError
from ror_assets.files import digest, folder_digest
from ror_assets.progress import notice
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.video.records import Clip, Frames
from ror_assets.video.store import FrameStore
from ror_assets.vlm.local.chat import Chat, Ids
from ror_assets.vlm.local.checkpoint import QWEN_VL, locate, resolve_precision
from ror_assets.vlm.local.families import FAMILIES, family_of_decoder
from ror_assets.vlm.local.families.family import Family, Inputs
from ror_assets.vlm.local.features import FeatureStore, Prefix
from ror_assets.vlm.local.kernels import missing_kernels
from ror_assets.vlm.local.loading import adapts_vision, attach_adapter, load_pretrained
from ror_assets.vlm.local.past import Fork, Past, causal_mask


class Network:
    """One training example is `prefix.ids + suffix_ids(...) + target_ids(...)`, and a request is the first two.

        prefix = network.prefix(clip)
        _, past = network.run(*network.embed_prefix(prefix))
        for ids in suffixes_with_targets:
            hidden, _ = network.run(*network.embed_suffix(prefix, ids), past)
            logits = network.head(hidden)

    That needs `shares_prefix`. Any model can be run as `network.model(**network.plain_inputs(prefix, ids))`.
    """

    def __init__(self, settings: ModelSettings, stores: Stores, adapter: Path | None = None) -> None:
        self.settings = settings
        self.checkpoint = locate(settings, stores)
        self.model, self.processor = load_pretrained(self.checkpoint, settings)
        if adapter:
            attach_adapter(self.model, adapter, settings.name)
        self.chat = Chat(self.processor, settings.system)
        kind, text = self.model.config.model_type, self.model.config.get_text_config()
        kept_to_images = kind in QWEN_VL and not self.checkpoint.takes_video
        self.family = (Family if kept_to_images else FAMILIES.get(kind, Family))(self.model, self.chat)
        self.shares_prefix = True
        if kept_to_images:
            self.take_plain_path("it is shown single images. Set its frames_as to video")
        elif family_of_decoder(text) is None or self.family.decoder_type != text.model_type:
            self.take_plain_path(f"sharing a prefix is not known to be exact for this {kind} model")
        layer_types = getattr(text, "layer_types", None) or ()
        self.is_hybrid = "linear_attention" in layer_types
        if advice := missing_kernels(layer_types, self.device.type):
            notice(f"{settings.name}: {advice}")
        tower_adapter = folder_digest(adapter) if adapter and adapts_vision(adapter) else None
        tower = digest(self.checkpoint.identity, resolve_precision(settings), tower_adapter)
        self._features = FeatureStore(stores, tower)
        self._frames = FrameStore(stores)

    def take_plain_path(self, reason: str) -> None:
        self.shares_prefix = False
        notice(f"{self.settings.name} takes the slow, plain path of one pass for each prompt: {reason}.")

    @property
    def sees(self) -> bool:
        return self.processor is not self.chat.tokenizer

    @property
    def device(self) -> torch.device:
        return self.model.device

    @property
    def decoder(self) -> Any:
        """The language model, without its head."""
        return self.model.get_decoder()

    @property
    def head(self) -> Any:
        return self.model.get_output_embeddings()

    @property
    def context(self) -> int:
        """The most tokens that a prompt and its reply may have together."""
        return getattr(self.model.config.get_text_config(), "max_position_embeddings", None) or 2**31

    def fetch(self, clip: Clip | None, stored: bool = True) -> Prefix | Frames | None:
        """The reading and decoding that `prefix` needs. It uses no weights, so a background thread can do it."""
        if not (clip and clip.shows_frames):
            return None
        if not self.sees:
            raise RorError(f"{self.settings.name} reads only text, but was shown a video. Name a vision model.")
        return (self._features.get(clip) if stored and self.shares_prefix else None) or self._frames.load(clip)

    def prefix(self, clip: Clip | None, fetched: Prefix | Frames | None = None) -> Prefix:
        """The prefix under a frozen tower: from the store, or computed and stored."""
        if not (clip and clip.shows_frames):
            return self.live_prefix(clip)
        found = fetched or self.fetch(clip)
        if not isinstance(found, Prefix):
            with torch.no_grad():
                found = self._frames_prefix(clip, found)
            if self.shares_prefix:
                self._features.put(clip, found)
        return self._with_facts(found, clip)

    def live_prefix(self, clip: Clip | None, frames: Frames | None = None) -> Prefix:
        """The prefix from the tower as it is now, with gradients. The store is neither read nor written."""
        prefix = self._frames_prefix(clip, frames) if clip and clip.shows_frames else self._text_prefix()
        return self._with_facts(prefix, clip)

    def thinking_prefix(self, prefix: Prefix, clip: Clip | None) -> Prefix:
        """What a clip's prefix becomes for a prompt that thinks. Some templates then begin with a system turn."""
        if not (clip and clip.shows_frames):
            return self._with_facts(self._text_prefix(thinking=True), clip)
        plain, thinking = self.chat.heads()
        if prefix.ids[: len(plain)] != plain:
            raise RorError(f"The chat template of {self.settings.name} cannot think about a video. Name another model.")
        return prefix.with_head(len(plain), thinking)

    def encode(self, inputs: Inputs, plain: bool) -> Prefix:
        """The prefix of the processor's output. The plain path leaves the tower to the model."""
        ids, lead = self.chat.cut(inputs["input_ids"][0].tolist())
        positions = self.family.positions(inputs)[..., : len(ids)]
        if plain:
            return Prefix(ids, lead, positions, pixels=dict(inputs))
        return Prefix(ids, lead, positions, self.family.features(inputs))

    def suffix_ids(self, prefix: Prefix, prompt: str, thinking: bool = False, start: str = "") -> Ids:
        """From the end of the prefix to where the model takes over."""
        ids = self.chat.suffix(prefix.ids, prefix.lead, prompt, thinking) + self.chat.start(start, thinking)
        self.check_length(prefix, len(ids) + 1, prompt)
        return ids

    def target_ids(self, answer: str, thinking: str | None = None) -> Ids:
        """What follows `suffix_ids(prefix, prompt, thinking is not None)`, up to and with the end of the turn."""
        return self.chat.target(answer, thinking)

    def check_length(self, prefix: Prefix, tokens: int, prompt: str) -> None:
        if len(prefix.ids) + tokens > self.context:
            raise RorError(
                f"The prompt that begins {prompt.strip()[:60]!r} takes {tokens:,} tokens after the {len(prefix.ids):,} "
                f"before it, and {self.settings.name} reads at most {self.context:,}. "
                "Shorten it, or lower the frames' count or size."
            )

    def embed_prefix(self, prefix: Prefix) -> tuple[Tensor, Tensor]:
        """Input embeddings shaped (1, tokens, width), and their positions. See `Family.features` for the width."""
        ids = torch.tensor([prefix.ids], dtype=torch.long, device=self.device)
        embeddings = self.model.get_input_embeddings()(ids)
        if prefix.features is not None:
            places = (ids == self.family.placeholder)[..., None]
            embeddings = pad(embeddings, (0, prefix.features.shape[1] - embeddings.shape[2]))
            embeddings = embeddings.masked_scatter(places, prefix.features.to(embeddings))
        return embeddings, prefix.positions.to(self.device)

    def embed_suffix(self, prefix: Prefix, ids: Sequence[int], skipped: int = 0) -> tuple[Tensor, Tensor]:
        """The same for text that comes `skipped` tokens after the prefix."""
        first = prefix.next_position + skipped
        positions = torch.arange(first, first + len(ids), device=self.device)
        embeddings = self.model.get_input_embeddings()(torch.tensor([ids], device=self.device))
        return embeddings, positions.expand(*prefix.positions.shape[:-1], -1)

    def run(self, embeddings: Tensor, positions: Tensor, past: Past | None = None) -> tuple[Tensor, Past]:
        """The last hidden states of one unpadded run of tokens, and the past after it. `past` stays as it was."""
        past = past or Past()
        tokens = embeddings.shape[1]
        if not tokens:
            return embeddings, past
        mask = causal_mask(past.length, tokens, embeddings) if past.length else None
        fork = Fork(past)
        return self.through_layers(embeddings, positions, fork, mask), fork.after(tokens)

    def through_layers(
        self, hidden: Tensor, positions: Tensor, cache: Any, mask: Tensor | None, **extra: Any
    ) -> Tensor:
        """The decoder's own layers, without the masks and the cache that its `forward` would build."""
        decoder = self.decoder
        hidden, *later_features = hidden.split(decoder.config.hidden_size, dim=-1)
        rotation = decoder.rotary_emb(hidden, positions)
        for layer in decoder.layers:
            own_mask = None if hasattr(layer, "linear_attn") else mask
            hidden = layer(hidden, position_embeddings=rotation, attention_mask=own_mask, cache=cache, **extra)
            if later_features:
                hidden = hidden + later_features.pop(0)
        return decoder.norm(hidden)

    def plain_inputs(self, prefix: Prefix, ids: Sequence[int]) -> dict[str, Tensor]:
        """The model's arguments for the prefix and `ids` as one sequence."""
        whole = torch.tensor([(*prefix.ids, *ids)], device=self.device)
        if prefix.features is not None:
            embeddings, positions = zip(self.embed_prefix(prefix), self.embed_suffix(prefix, ids), strict=True)
            return {
                "inputs_embeds": torch.cat(embeddings, dim=1),
                "position_ids": torch.cat(positions, dim=-1),
                "attention_mask": torch.ones_like(whole),
            }
        inputs = {}
        for name, value in (prefix.pixels or {}).items():
            if name.endswith("token_type_ids"):
                value = pad(value, (0, whole.shape[1] - value.shape[1]))
            inputs[name] = value.to(self.device, self.model.dtype if _is_pixels(name, value) else None)
        return inputs | {"input_ids": whole, "attention_mask": torch.ones_like(whole)}

    def _text_prefix(self, thinking: bool = False) -> Prefix:
        ids, lead = self.chat.text_prefix(thinking)
        return Prefix(ids, lead, torch.arange(len(ids))[None])

    def _frames_prefix(self, clip: Clip, frames: Frames | None) -> Prefix:
        frames = frames or self._frames.load(clip)
        inputs = self.family.inputs(clip, frames)
        if (tokens := inputs["input_ids"].shape[1]) >= self.context:
            raise RorError(
                f"{clip.video.path}: {len(frames.times)} frames of {clip.frames.size} px take {tokens:,} tokens, and "
                f"{self.settings.name} reads at most {self.context:,}. Lower the frames' count or size."
            )
        return self.encode(inputs, plain=not self.shares_prefix)

    def _with_facts(self, prefix: Prefix, clip: Clip | None) -> Prefix:
        if not (clip and clip.facts):
            return prefix
        return prefix.followed_by(*self.chat.preamble(prefix.ids, prefix.lead, clip.facts))


def _is_pixels(name: str, value: Tensor) -> bool:
    """Qwen2.5-VL's seconds are numbers too, but bf16 would round them and move the frames' positions."""
    return value.is_floating_point() and name != "second_per_grid_ts"
