"""Answering a clip's questions with SmolVLM2-256M, against transformers' `generate` and llama.cpp's server.

Every side starts from the video file with cold stores, and decodes greedily in the same precision. The times leave
out imports and loading the model, which a run pays once. `generate` shares nothing between clips, so one clip gives its
ratios; llama.cpp gets three. The peers decode the video once, which favours them.

llama.cpp needs `llama-server` on the PATH and the `bench` group of packages. ROR_BENCH_PEER=llama.cpp runs it alone.
"""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import ON_CPU_CLOCK, Measurement, clock, main, measure
from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.intake import read_annotations
from ror_assets.dataset.items import by_video
from ror_assets.dataset.questions import question_text
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.video.frames import decode_clip
from ror_assets.video.library import find_videos
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Batch, Request
from ror_assets.vlm.local.checkpoint import locate, resolve_device, resolve_precision
from ror_assets.vlm.local.model import LocalModel

MODEL = ModelSettings(name="HuggingFaceTB/SmolVLM2-256M-Video-Instruct")


@dataclass(frozen=True)
class Size:
    frames: FrameSettings
    questions: int
    tokens: int
    videos: tuple[int, int]
    """The two numbers of videos whose peak memory is compared."""


SIZES = {
    "full": Size(FrameSettings(count=8, size=512), 12, 48, (3, 9)),
    "short": Size(FrameSettings(count=2, size=512), 12, 48, (3, 9)),
    "smoke": Size(FrameSettings(count=2, size=128), 2, 4, (1, 2)),
}


@dataclass(frozen=True)
class Outcome:
    seconds: float
    texts: list[str]


def batches_from(data: Path, size: Size) -> list[Batch[Request]]:
    batches = []
    for video_id, raw in list(by_video(read_annotations(data / "street-qa/train")).items())[: max(size.videos)]:
        (video,), _ = find_videos(data / "street-qa/videos", [video_id])
        items = canonicalise(raw, {video_id: video.duration})[: size.questions]
        batches.append(Batch(Clip(video, size.frames), tuple(Request(question_text(i), size.tokens) for i in items)))
    return batches


def product(batches: Sequence[Batch[Request]]) -> Outcome:
    with TemporaryDirectory() as folder:
        model = LocalModel(MODEL, Stores(Path(folder)))
        model.load()
        started = clock()
        texts = [reply.text for replies in model.generate(batches) for reply in replies]
        return Outcome(clock() - started, texts)


def peer(batch: Batch[Request], together: bool) -> Outcome:
    import torch
    from transformers import AutoModelForImageTextToText, AutoProcessor
    from transformers.video_utils import VideoMetadata

    clip = batch.clip
    assert clip is not None
    with TemporaryDirectory() as folder:
        weights = locate(MODEL, Stores(Path(folder))).fetch_weights()
    dtype = {"fp32": torch.float32, "bf16": torch.bfloat16}[resolve_precision(MODEL)]
    model = AutoModelForImageTextToText.from_pretrained(weights, dtype=dtype).to(resolve_device(MODEL))
    processor = AutoProcessor.from_pretrained(weights, padding_side="left")
    processor.video_processor.size = processor.video_processor.max_image_size = {"longest_edge": clip.frames.size}
    processor.image_seq_len = (clip.frames.size // 64) ** 2

    started, texts = clock(), []
    frames = decode_clip(clip)
    milliseconds = [round(seconds * 1000) for seconds in frames.times]
    metadata = VideoMetadata(clip.video.frame_count, 1000, duration=clip.video.duration, frames_indices=milliseconds)
    for requests in [batch.requests] if together else [(request,) for request in batch.requests]:
        chats = [
            [{"role": "user", "content": [{"type": "video"}, {"type": "text", "text": request.prompt}]}]
            for request in requests
        ]
        inputs = processor(
            text=processor.apply_chat_template(chats, add_generation_prompt=True),
            videos=[frames.images.copy()] * len(chats),
            video_metadata=[metadata] * len(chats),
            do_sample_frames=False,
            padding=True,
            return_tensors="pt",
        ).to(model.device, dtype)
        ids = model.generate(**inputs, max_new_tokens=requests[0].max_tokens, do_sample=False, use_cache=True)
        texts += processor.batch_decode(ids[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
    return Outcome(clock() - started, [text.strip() for text in texts])


def llama_cpp(batches: Sequence[Batch[Request]]) -> Outcome:
    import torch

    from benchmarks.llama_cpp import convert, serve

    with TemporaryDirectory() as name:
        folder = Path(name)
        convert(locate(MODEL, Stores(folder)).fetch_weights(), folder)
        with serve(folder, len(batches), torch.get_num_threads()) as server:
            started, loaded = clock(), server.cpu_seconds
            replies = server.answer(batches)
            seconds = clock() - started + (server.cpu_seconds - loaded if ON_CPU_CLOCK else 0)
    read, cached = (sum(reply["timings"][key] for reply in replies) for key in ("prompt_n", "cache_n"))
    written = sum(reply["tokens_predicted"] for reply in replies)
    print(f"llama.cpp read {read:,} prompt tokens, had {cached:,} in its cache, and wrote {written:,}")
    return Outcome(seconds, [reply["content"].strip() for reply in replies])


def against_llama_cpp(batches: Sequence[Batch[Request]]) -> dict[str, float]:
    if not shutil.which("llama-server"):
        print("llama.cpp is left out: llama-server is not on the PATH.")
        return {}
    ours, theirs = measure(product, batches).value, measure(llama_cpp, batches).value
    same = sum(text == other for text, other in zip(ours.texts, theirs.texts, strict=True))
    print(f"{len(batches)} clips: watching once {ours.seconds:.1f} s, llama.cpp {theirs.seconds:.1f} s")
    print(f"{same} of {len(ours.texts)} texts are the same")
    return {"answer_vs_llama_cpp": theirs.seconds / ours.seconds}


def run(data: Path) -> dict[str, float]:
    size = SIZES[os.environ.get("ROR_BENCH_SIZE", "full")]
    batches = batches_from(data, size)
    print(f"{size.questions} questions a clip, {size.frames.count} frames of {size.frames.size} px")
    ratios = against_llama_cpp(batches[:3])
    if os.environ.get("ROR_BENCH_PEER") == "llama.cpp":
        return ratios
    print(f"{'':28}{'seconds':>9}{'peak MiB':>10}{'same texts':>12}", flush=True)
    ours = measure(product, batches[:1])

    def shown(name: str, side: Measurement) -> Measurement:
        same = sum(text == other for text, other in zip(ours.value.texts, side.value.texts, strict=False))
        print(f"{name:28}{side.value.seconds:9.1f}{side.peak_mib:10.0f}{same:9}/{len(ours.value.texts)}", flush=True)
        return side

    shown("watching once", ours)
    loop = shown("generate, per question", measure(peer, batches[0], False))
    batched = shown("generate, one batch", measure(peer, batches[0], True))
    few, many = (shown(f"watching once, {count} clips", measure(product, batches[:count])) for count in size.videos)
    return ratios | {
        "answer_vs_loop": loop.value.seconds / ours.value.seconds,
        "answer_vs_batch": batched.value.seconds / ours.value.seconds,
        "answer_memory_vs_batch": batched.peak_mib / ours.peak_mib,
        "answer_memory_growth": many.peak_mib / few.peak_mib,
    }


if __name__ == "__main__":
    main(run)
