"""The parties' paths as a drawing to lay over a still."""

from dataclasses import dataclass

from ror_assets.incidents.log.records import Entry
from ror_assets.incidents.pages.wording import named
from ror_assets.templating import render

# Told apart with any colour vision, and bright against a road.
_COLOURS = ("#ffd23f", "#56b4e9", "#ff7eb6", "#ffffff")
_WIDTH = 1000
_SHORTEST_STEP = 0.004


@dataclass(frozen=True)
class Path:
    name: str
    colour: str
    points: list[tuple[float, float]]
    """In fractions of the frame. A party that stood still has one."""


def paths_of(entry: Entry) -> list[Path]:
    """A party has the models' name for it only while people have not corrected the parties."""
    parties = entry.said.parties if entry.said and "parties" not in entry.corrected else ()
    paths = []
    for place, course in enumerate(entry.courses):
        points: list[tuple[float, float]] = []
        for point in course.points:
            if not points or abs(point.x - points[-1][0]) + abs(point.y - points[-1][1]) >= _SHORTEST_STEP:
                points.append((point.x, point.y))
        if points:
            name = named(parties[place]) if place < len(parties) else f"party {place + 1}"
            paths.append(Path(name, _COLOURS[place % len(_COLOURS)], points))
    return paths


def drawing(entry: Entry, width: int, height: int) -> str:
    """SVG, for a frame of this shape. Each path starts at a dot and ends in an arrow."""
    size = (_WIDTH, round(_WIDTH * height / width))
    return render("incidents/pages/templates/paths.svg", paths=paths_of(entry), size=size)
