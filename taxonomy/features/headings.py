"""The broad subjects' names in other languages. It imports nothing heavy."""

from functools import cache
from importlib.resources import files


@cache
def headings() -> dict[str, dict[str, str]]:
    """By language, and then by its English name, each broad subject's name."""
    lines = files("taxonomy.features").joinpath("headings.txt").read_text(encoding="utf-8").splitlines()
    rows = {code: names.split(" | ") for code, _, names in (line.partition(": ") for line in lines if line[0] != "#")}
    return {code: dict(zip(rows["en"], names, strict=True)) for code, names in rows.items()}
