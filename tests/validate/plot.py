"""Draws the comparisons as one SVG picture, on logarithmic axes."""

from dataclasses import dataclass
from math import log
from typing import Sequence

from simulator import Point

WIDTH, HEIGHT = 470, 330  # of a panel
LEFT, RIGHT, TOP, BOTTOM = 56, 444, 40, 280
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")
CYCLES = {str(cycles): float(cycles) for cycles in (3, 10, 30, 100, 300)}


def text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {more}>{words}</text>'


def line(places: Sequence[tuple[float, float]], colour: str, width: float = 1) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}" fill-opacity="0.7"/>'


@dataclass(frozen=True)
class Axis:
    label: str
    ticks: dict[str, float]

    def fraction(self, value: float) -> float:
        least, most = min(self.ticks.values()) / 1.3, max(self.ticks.values()) * 1.3
        return log(value / least) / log(most / least)


@dataclass(frozen=True)
class Panel:
    title: str
    across: Axis
    up: Axis

    def x(self, value: float) -> float:
        return LEFT + (RIGHT - LEFT) * self.across.fraction(value)

    def y(self, value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * self.up.fraction(value)

    def frame(self) -> list[str]:
        shapes = [
            text(LEFT, TOP - 14, self.title, "start", 'font-weight="bold"'),
            text((LEFT + RIGHT) / 2, BOTTOM + 36, self.across.label),
            text(-(TOP + BOTTOM) / 2, 18, self.up.label, more='transform="rotate(-90)"'),
        ]
        for name, value in self.across.ticks.items():
            x = self.x(value)
            shapes += [line([(x, TOP), (x, BOTTOM)], "#e4e4e4"), text(x, BOTTOM + 16, name)]
        for name, value in self.up.ticks.items():
            y = self.y(value)
            shapes += [line([(LEFT, y), (RIGHT, y)], "#e4e4e4"), text(LEFT - 6, y + 4, name, "end")]
        return shapes


def curves(title: str, across: Axis, values: Sequence[int], points: Sequence[Point]) -> list[str]:
    """Each row of points has one for each of `values`."""
    panel = Panel(title, across, Axis("Cycles a load", CYCLES))
    shapes = panel.frame() + [text(RIGHT - 4, BOTTOM - 8, "Dots: silicon. Lines: pmusim", "end")]
    for index, row in enumerate(dict.fromkeys(point.row for point in points)):
        colour = COLOURS[index]
        placed = list(zip(map(panel.x, values), (point for point in points if point.row == row)))
        shapes.append(line([(x, panel.y(point.simulated)) for x, point in placed], colour, 1.5))
        shapes += [dot(x, panel.y(point.reference), colour) for x, point in placed]
        shapes.append(text(LEFT + 6, TOP + 14 + 15 * index, row, "start", f'fill="{colour}"'))
    return shapes


def scatter(title: str, against: str, ticks: Sequence[float], points: list[Point]) -> list[str]:
    named = {f"{tick:g}": tick for tick in ticks}
    panel = Panel(title, Axis(f"Cycles: {against}", named), Axis("Cycles: pmusim", named))
    shapes = panel.frame() + [line([(LEFT, BOTTOM), (RIGHT, TOP)], "#777")]
    return shapes + [dot(panel.x(p.reference), panel.y(p.simulated), COLOURS[0]) for p in points]


def picture(panels: Sequence[list[str]]) -> str:
    """Two panels to a row."""
    size = f'width="{2 * WIDTH}" height="{(len(panels) + 1) // 2 * HEIGHT}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        f'<rect {size} fill="white"/>',
    ]
    for index, shapes in enumerate(panels):
        place = f"translate({index % 2 * WIDTH} {index // 2 * HEIGHT})"
        lines += [f'<g transform="{place}">', "".join(shapes), "</g>"]
    return "\n".join([*lines, "</svg>", ""])
