"""Recognises a reply that has begun to repeat itself, by the rule of vLLM's `repetition_detection`."""

from collections.abc import Sequence

SHORTEST_LOOP, LONGEST_LOOP, REPEATS = 16, 256, 4
"""In tokens. A shorter pattern counts once it has filled as much room, so a row of a few zeros is no loop."""

_CHARACTERS_PER_TOKEN = 4


def loop_size(tokens: Sequence[object], longest: int = LONGEST_LOOP) -> int:
    """The length of the pattern that the sequence ends with, `REPEATS` times over; 0 if there is none."""
    for size in range(SHORTEST_LOOP, min(longest, len(tokens) // REPEATS) + 1):
        if tokens[-1] == tokens[-1 - size] and tokens[-(REPEATS - 1) * size :] == tokens[-REPEATS * size : -size]:
            return size
    return 0


def without_loop(text: str) -> str:
    """The text with the pattern that it ends in said once. Shown its own loop, a model carries on with it."""
    size = loop_size(text, longest=2 * LONGEST_LOOP * _CHARACTERS_PER_TOKEN)
    end = len(text)
    while size and end > size and text[end - 1] == text[end - 1 - size]:
        end -= 1
    return text[:end]
