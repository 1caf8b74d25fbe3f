"""Draws each kernel's speed over its best peer's as an SVG, for a light page or a dark one."""

import math
from html import escape

from results import AHEAD, Run, ratio, time_of

WIDTH, LEFT, RIGHT, TOP, PITCH = 640, 150, 620, 58, 18
# Each has a contrast of about 4 to 1 against both white and near-black.
INK, WIN, LOSS = "#767c85", "#2f81d8", "#d1600f"
MOST = 16  # A limit further off than this is drawn at the edge.


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def upright(x: float, top: float, bottom: float, style: str) -> str:
    return f'<path d="M{x:.1f} {top}V{bottom}" stroke="{INK}" {style}/>'


def svg(run: Run) -> str:
    results = run.modes["full"]
    speeds = {k: r for k, row in results.items() if (r := ratio(row, "best", "raddle"))}
    least = math.floor(math.log2(min([0.5, *speeds.values()])))
    most = math.ceil(math.log2(max([MOST, *speeds.values()])))
    bottom = TOP + PITCH * len(speeds)

    def place(speed: float) -> float:
        return LEFT + (RIGHT - LEFT) * (min(math.log2(speed), most) - least) / (most - least)

    parts = [
        text(0, 14, "Raddle's speed over the best peer's, on a logarithmic scale"),
        text(0, 30, "The dashed line is the goal. A ring is the machine's limit."),
    ]
    for speed in (2.0**power for power in range(least, most + 1)):
        style = {1: "", AHEAD: 'stroke-dasharray="4 3"'}.get(speed, 'opacity=".25"')
        parts.append(upright(place(speed), TOP - 4, bottom, style))
        parts.append(text(place(speed), TOP - 8, f"{speed:g}x", "middle"))
    for index, kernel in enumerate(sorted(speeds, key=lambda k: -speeds[k])):
        speed, y = speeds[kernel], TOP + PITCH * index + PITCH // 2
        bar = f"M{place(1):.1f} {y}H{place(speed):.1f}"
        parts.append(f'<path d="{bar}" stroke="{WIN if speed >= 1 else LOSS}" stroke-width="12"/>')
        parts += [text(0, y + 4, kernel), text(LEFT - 16, y + 4, f"{speed:.2f}", "end")]
        if (limit := run.limits.get(kernel)) and (best := time_of(results[kernel], "best")):
            x = place(best / limit.ms)
            parts.append(
                f'<circle cx="{x:.1f}" cy="{y}" r="4" fill="none" stroke="{INK}" stroke-width="2"/>'
            )
    size = f'width="{WIDTH}" viewBox="0 0 {WIDTH} {bottom + 4}"'
    font = f'font-family="sans-serif" font-size="12" fill="{INK}"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>', *parts, "</svg>\n"]
    )
