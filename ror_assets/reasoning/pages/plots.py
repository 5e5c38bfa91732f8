"""Plots as image files, for Dagster's metadata."""

import io
from collections.abc import Sequence


def loss_curve_png(losses: Sequence[float]) -> bytes:
    """The training loss at each step."""
    # A bare Figure, unlike pyplot, needs no display and keeps no global state.
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(5.6, 2.8), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.plot(range(1, len(losses) + 1), losses, color="#2563eb", linewidth=1.4, marker="." if len(losses) < 30 else "")
    axes.set(xlabel="Step", ylabel="Loss")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    content = io.BytesIO()
    figure.savefig(content, format="png")
    return content.getvalue()
