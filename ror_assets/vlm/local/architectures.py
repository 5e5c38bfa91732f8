"""What differs between kinds of model: how frames are shown and encoded, and where tokens are placed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers.video_utils import VideoMetadata

from ror_assets.video.records import Clip, Frames
from ror_assets.vlm.local.chat import Chat

Inputs = Mapping[str, Tensor]


class Architecture:
    """Any model that transformers can run. Each prompt gets a pass of its own over the clip."""

    shares_prefix = False

    def __init__(self, model: Any, chat: Chat) -> None:
        self.model = model
        self.chat = chat
        self.processor = chat.processor

    def inputs(self, clip: Clip, frames: Frames) -> Inputs:
        """The processor's output for the conversation up to the prompt."""
        # Video processors differ in whether they tell the model a frame's time, so it is written out beside each.
        media = [
            part
            for time in frames.times
            for part in ({"type": "text", "text": f"<{time:.1f} seconds>"}, {"type": "image"})
        ]
        return self._process(media, images=[list(frames.images)])

    def features(self, inputs: Inputs) -> Tensor:
        """The vision tower's output: one row for each of the prefix's placeholders."""
        raise NotImplementedError

    @property
    def placeholder(self) -> int:
        raise NotImplementedError

    def positions(self, inputs: Inputs) -> Tensor:
        return torch.arange(inputs["input_ids"].shape[1])[None]

    def _process(self, media: list[dict[str, str]], **arguments: Any) -> Inputs:
        return self.processor(
            text=[self.chat.opening(media)], add_special_tokens=False, return_tensors="pt", **arguments
        )

    def _process_video(self, clip: Clip, images: np.ndarray, times: tuple[float, ...], **arguments: Any) -> Inputs:
        # Processors take a frame's time to be its index over the frame rate, which is wrong for a variable rate.
        # Counting in milliseconds gives them the true times.
        metadata = VideoMetadata(
            total_num_frames=round(clip.video.duration * 1000),
            fps=1000,
            duration=clip.video.duration,
            frames_indices=[round(time * 1000) for time in times],
        )
        video = torch.tensor(images).permute(0, 3, 1, 2)
        return self._process(
            [{"type": "video"}],
            videos=[video],
            video_metadata=[metadata],
            do_sample_frames=False,
            input_data_format="channels_first",
            **arguments,
        )


class Llama(Architecture):
    """Text only, such as SmolLM2."""

    shares_prefix = True


class SmolVLM(Architecture):
    shares_prefix = True

    def inputs(self, clip: Clip, frames: Frames) -> Inputs:
        # The processor scales each frame to a fixed square whatever it is passed, so that square is set here.
        config = self.model.config
        token_side = config.vision_config.patch_size * config.scale_factor
        tokens_across = max(1, round(clip.frames.size / token_side))
        square = {"longest_edge": tokens_across * token_side}
        self.processor.image_seq_len = tokens_across**2
        self.processor.video_processor.max_image_size = square
        return self._process_video(clip, frames.images, frames.times, size=square)

    def features(self, inputs: Inputs) -> Tensor:
        tower, connector = self.model.model.vision_model, self.model.model.connector
        frames = inputs["pixel_values"][0].to(self.model.device, self.model.dtype)
        # On a CPU, one frame's activations stay in its caches; a GPU needs many frames to be kept busy.
        groups = frames.split(1 if frames.is_cpu else 32)
        return torch.cat([connector(tower(group).last_hidden_state) for group in groups]).flatten(0, 1)

    @property
    def placeholder(self) -> int:
        return self.model.config.image_token_id


class Qwen35(Architecture):
    """Linear attention mixed with full attention, and positions along time, height and width."""

    shares_prefix = True

    def inputs(self, clip: Clip, frames: Frames) -> Inputs:
        images, times = frames.images, frames.times
        if len(times) == 1:  # Frames are encoded in pairs.
            images, times = images.repeat(2, axis=0), times * 2
        # The processor's own budget is for the whole video, so more frames would silently mean smaller ones.
        unbounded = {"shortest_edge": 1, "longest_edge": 2**62}
        return self._process_video(clip, images, times, size=unbounded, cap_pixels_per_frame=False)

    def features(self, inputs: Inputs) -> Tensor:
        pixels, grid = (inputs[name].to(self.model.device) for name in ("pixel_values_videos", "video_grid_thw"))
        return torch.cat(self.model.model.get_video_features(pixels, grid, return_dict=True).pooler_output)

    @property
    def placeholder(self) -> int:
        return self.model.config.video_token_id

    def positions(self, inputs: Inputs) -> Tensor:
        return self.model.model.get_rope_index(
            inputs["input_ids"], inputs["mm_token_type_ids"], video_grid_thw=inputs["video_grid_thw"]
        )[0]


ARCHITECTURES: dict[str, type[Architecture]] = {"llama": Llama, "smolvlm": SmolVLM, "qwen3_5": Qwen35}
