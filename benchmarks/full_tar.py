"""What the `paper` recipe would cost on all of TAR: arithmetic on token counts, never a measurement.

Texts are counted in a part of TAR's annotations, with SmolLM2's tokenizer, and scaled to the whole by the video.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean

from transformers import AutoTokenizer

from benchmarks.harness import data_folder
from ror_assets.cli.output import print_table
from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.intake import read_annotations
from ror_assets.dataset.items import Item, by_video
from ror_assets.dataset.questions import question_text
from ror_assets.project.recipes import load_recipe
from ror_assets.project.settings.recipe import Recipe

TOKENIZER = "HuggingFaceTB/SmolLM2-360M-Instruct"
VIDEOS, QUESTIONS, TEST_CLIPS = 3_669, 44_040, 80
TRACE_WORDS = 450
WRITER_RULES, JUDGE_RULES = 300, 80
"""About the tokens of each prompt's own words."""
HEARINGS = 3
"""Every item is taken to be contested, and heard in both orders and once with the guided rubric."""

SMALL, LARGE = 9e9, 27e9
"""Parameters. A forward pass takes two operations for each, and LoRA training with checkpointing six."""
OPERATIONS_A_SECOND = 300e12
STEPS_A_SECOND = {SMALL: 30, LARGE: 15}
"""Assumed of one H100: 30% of its peak in bf16, and a decoding step that costs the same for any batch up to 16."""


@dataclass(frozen=True)
class Texts:
    """Mean tokens."""

    question: float
    answer: float
    longest_answer: float
    """Of a video. Its answers are decoded together, so this one sets the number of steps."""
    reasoning: float
    trace: float


@dataclass(frozen=True)
class Stage:
    name: str
    parameters: float
    clips: float
    prompts: float
    """For each clip."""
    read: float
    """A prompt's tokens after the clip. In training, its target's too."""
    written: float = 0
    longest: float = 0
    trains: bool = False

    def cost(self, clip_tokens: int, once: bool) -> tuple[float, float]:
        """The tokens that go through the language model in passes of many, and the hours with decoding."""
        tokens = self.clips * (clip_tokens * (1 if once else self.prompts) + self.prompts * self.read)
        steps = self.clips * (self.longest if once else self.prompts * self.written)
        operations = tokens * self.parameters * (6 if self.trains else 2)
        return tokens, (operations / OPERATIONS_A_SECOND + steps / STEPS_A_SECOND[self.parameters]) / 3600


def count_texts(items: list[Item], tokens: Callable[[str], int]) -> Texts:
    def mean(texts: Iterable[str]) -> float:
        return fmean(map(tokens, texts))

    reasoning = mean(item.reasoning for item in items)
    return Texts(
        mean(map(question_text, items)),
        mean(item.answer for item in items),
        fmean(max(tokens(item.answer) for item in own) for own in by_video(items).values()),
        reasoning,
        TRACE_WORDS * reasoning / fmean(len(item.reasoning.split()) for item in items),
    )


def stages(recipe: Recipe, texts: Texts) -> list[Stage]:
    each, scored = QUESTIONS / VIDEOS, VIDEOS * (recipe.splits.validation + recipe.splits.holdout)
    taught, asked = VIDEOS - scored, scored + TEST_CLIPS
    reason, recite = (taught * recipe.specialists[name].training.epochs for name in ("reason", "recite"))
    question, answer, longest, trace = texts.question, texts.answer, texts.longest_answer, texts.trace
    return [
        # The writer is taken to think for as long as it writes, and to pass at the first attempt.
        Stage("Traces", SMALL, taught, each, WRITER_RULES + question + answer + texts.reasoning, 2 * trace, 2 * trace),
        Stage("Training reason", SMALL, reason, each, question + trace + answer, trains=True),
        Stage("Training recite", LARGE, recite, each, question + answer, trains=True),
        Stage("Answers of base", SMALL, asked, each, question, answer, longest),
        Stage("Answers of reason", SMALL, asked, each, question, trace + answer, trace + longest),
        Stage("Answers of recite", LARGE, asked, each, question, answer, longest),
        Stage("Judging", LARGE, asked, each * HEARINGS, JUDGE_RULES + question + 2 * answer),
    ]


def main() -> None:
    recipe, tokenizer = load_recipe("paper"), AutoTokenizer.from_pretrained(TOKENIZER)
    items = canonicalise(read_annotations(data_folder() / "tar/train"), {})
    texts = count_texts(items, lambda text: len(tokenizer.tokenize(text)))
    # Qwen3.5 has a token for each 32 px square of a pair of frames, here of 16:9.
    clip = recipe.frames.count // 2 * round(recipe.frames.size / 32) * round(recipe.frames.size * 9 / 16 / 32)
    print(f"Tokens: clip {clip}, " + ", ".join(f"{name} {mean:.0f}" for name, mean in vars(texts).items()))
    costs = {one.name: (*one.cost(clip, once=False), *one.cost(clip, once=True)) for one in stages(recipe, texts)}
    costs["All"] = tuple(map(sum, zip(*costs.values(), strict=True)))
    print_table(
        ("Stage", "Million tokens, by question", "Hours", "Million tokens, watching once", "Hours"),
        ((name, f"{a / 1e6:.0f}", f"{b:.0f}", f"{c / 1e6:.0f}", f"{d:.1f}") for name, (a, b, c, d) in costs.items()),
    )


if __name__ == "__main__":
    main()
