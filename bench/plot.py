"""Draws the OpenCL benchmark's results as an SVG dot plot."""

import math
from collections.abc import Iterator, Mapping
from statistics import geometric_mean
from xml.sax.saxutils import escape

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 140, 730, 84, 18
# Label, colour and the outline of the marker. The colours stay apart under colour blindness.
SERIES = {
    "wavejit": ("wavejit", "#d55e00", "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0"),
    "native": ("native vector C", "#0072b2", "m-5 0l5-5l5 5l-5 5z"),
}


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" {attributes}>{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def marker(series: str, x: float, y: float) -> str:
    _, colour, outline = SERIES[series]
    return f'<path d="M{x:.1f} {y:.1f}{outline}" fill="{colour}"/>'


def shapes(rows: Mapping[str, Mapping[str, float]], bottom: int) -> Iterator[str]:
    powers = [0.0, *(math.log2(speed) for row in rows.values() for speed in row.values())]
    low, high = math.floor(min(powers) - 0.1), math.ceil(max(powers) + 0.1)

    def place(speed: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(speed) - low) / (high - low)

    for power in range(low, high + 1):
        x = place(2.0**power)
        label = "PoCL" if power == 0 else f"{2**power}" if power > 0 else f"1/{2**-power}"
        yield line(x, TOP - ROW / 2, x, bottom, "#ddd" if power else "#222")
        yield text(x, bottom + 12, label, 'text-anchor="middle"')
    for index, (name, row) in enumerate(rows.items()):
        y = TOP + ROW * index
        weight = ' font-weight="bold"' if index == 0 else ""
        yield text(LEFT - 12, y, name, f'text-anchor="end"{weight}')
        yield line(place(1), y, place(row["wavejit"]), y, SERIES["wavejit"][1])
        yield from (marker(series, place(row[series]), y) for series in reversed(SERIES))
    for index, (series, (label, _, _)) in enumerate(SERIES.items()):
        yield marker(series, LEFT + 5 + 90 * index, 58)
        yield text(LEFT + 16 + 90 * index, 58, label)


def draw(seconds: Mapping[str, Mapping[str, float]], host: str) -> str:
    speeds = {
        name: {series: times["pocl"] / times[series] for series in SERIES}
        for name, times in seconds.items()
    }
    means = {series: geometric_mean(row[series] for row in speeds.values()) for series in SERIES}
    ordered = sorted(speeds.items(), key=lambda item: -item[1]["wavejit"])
    bottom = TOP + ROW * len(speeds) + ROW // 2
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 30}"'
        ' font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 16, "Speed as a multiple of PoCL's, on a log scale", 'font-size="15"'),
        text(LEFT, 36, host, 'fill="#666"'),
        *shapes({"geometric mean": means, **dict(ordered)}, bottom),
        "</svg>\n",
    ]
    return "\n".join(parts)
