"""Turns the files in drawings/ into SVG.

A drawing starts with `name width top-colour bottom-colour`; with a name alone it is a part for others to use.
It is 100 high and x is 0 in its middle. Indented shapes follow, split by new lines or semicolons:

    red o X Y RX [RY [ANGLE]]      an ellipse              = red ...             also mirrored
    red r X Y W H [RADIUS]         a rectangle             *N,DX,DY red ...      N times, moved on
    red M... Z                     a filled SVG path       @N,X,Y red ...        N times around a point
    red ~WIDTH M...                a stroked path          red/40 ...            40% opaque
    red PART X Y SCALE [ANGLE]     a part, where the colour `own` is red
"""

import re
from pathlib import Path
from typing import NamedTuple

COLOURS = {
    "ink": "#23283b", "night": "#171d45", "navy": "#2c3e73", "blue": "#3f7fc4", "sky": "#9fd4ee", "ice": "#dff1f7",
    "white": "#ffffff", "cream": "#fdf1d8", "sand": "#f1d39b", "yellow": "#ffcf4a", "gold": "#f2a93b",
    "orange": "#ee7b35", "red": "#d9443c", "wine": "#8f2d47", "pink": "#f59ab0", "blush": "#fcd5cb",
    "purple": "#7656a8", "lilac": "#b9a5de", "teal": "#23979b", "mint": "#b5e3cf", "lime": "#9ccb5a",
    "green": "#4c9f5c", "pine": "#23634f", "brown": "#8a5637", "bark": "#54362b", "tan": "#c98f58",
    "grey": "#9aa5b5", "slate": "#566279", "own": "currentColor",
}  # fmt: skip


class Drawing(NamedTuple):
    width: int
    svg: str


def read_drawings(folder: Path) -> dict[str, Drawing]:
    text = "\n".join(path.read_text() for path in sorted(folder.glob("*.txt")))
    parts, scenes = "", {}
    for block in re.split(r"\n+(?=\S)", text.strip()):
        heading, body = block.split("\n", 1)
        name, *frame = heading.split()
        shapes = "".join(shape_svg(shape.split()) for shape in re.split(r"[;\n]", body) if shape.strip())
        parts += f'<g id="{name}">{shapes}</g>'
        if frame:
            scenes[name] = frame
    return {name: scene(name, int(width), top, bottom, parts) for name, (width, top, bottom) in scenes.items()}


def scene(name: str, width: int, top: str, bottom: str, parts: str) -> Drawing:
    stops = f'<stop stop-color="{COLOURS[top]}"/><stop offset=".85" stop-color="{COLOURS[bottom]}"/>'
    return Drawing(
        width,
        f'<svg viewBox="{-width / 2} 0 {width} 100" stroke-linecap="round" stroke-linejoin="round">'
        f'<defs><linearGradient id="backdrop" x2="0" y2="1">{stops}</linearGradient>{parts}</defs>'
        f'<rect x="{-width / 2}" width="{width}" height="100" fill="url(#backdrop)"/><use href="#{name}"/></svg>',
    )


def shape_svg(words: list[str]) -> str:
    first, *rest = words
    if first[0] in "=*@":
        return "".join(f'<g transform="{transform}">{shape_svg(rest)}</g>' for transform in copies(first))
    colour, _, opacity = first.partition("/")
    paint = f'color="{COLOURS[colour]}" opacity="{opacity or 100}%"'
    return f'<g fill="currentColor" {paint}>{outline(rest)}</g>'


def copies(modifier: str) -> list[str]:
    if modifier == "=":
        return ["scale(1)", "scale(-1 1)"]
    count, x, y = map(float, modifier[1:].split(","))
    if modifier[0] == "*":
        return [f"translate({x * step} {y * step})" for step in range(int(count))]
    return [f"rotate({360 * step / count} {x} {y})" for step in range(int(count))]


def outline(words: list[str]) -> str:
    match words:
        case ["o", x, y, rx, *more]:
            ry, angle = (*more, "0")[:2] if more else (rx, "0")
            return f'<ellipse cx="{x}" cy="{y}" rx="{rx}" ry="{ry}" transform="rotate({angle} {x} {y})"/>'
        case ["r", x, y, width, height, *radius]:
            return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{"".join(radius) or 0}"/>'
        case [stroke, *path] if stroke.startswith("~"):
            return f'<path d="{" ".join(path)}" fill="none" stroke="currentColor" stroke-width="{stroke[1:]}"/>'
        case [start, *_] if start.startswith("M"):
            return f'<path d="{" ".join(words)}"/>'
    part, x, y, scale, *turn = words
    return f'<use href="#{part}" transform="translate({x} {y}) scale({scale}) rotate({"".join(turn) or 0})"/>'
