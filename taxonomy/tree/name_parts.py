"""Takes a class's name apart again, into the words and subjects that `naming` joined. It imports nothing heavy."""

import re
from functools import cache
from importlib.resources import files

from taxonomy.features.headings import headings
from taxonomy.recipe import fold

NAMELESS = "Other"
LEFTOVERS = "Other Subjects"
OBJECTS, PEOPLE, PLACES, RELIGION = "Objects", "People", "Places", "Religion"  # subjects that have rules of their own
_ENDING = re.compile(r"(?: etc\.| \(General\)| \(\d+\))+$")


def name_parts(name: str) -> list[str]:
    """`Dogs, Cats etc.` has the parts `Dogs` and `Cats`."""
    return re.split(" & |, ", _ENDING.sub("", name))


def joins_parts(name: str) -> bool:
    """Whether a name lists some of what its class holds, and is no one word for all of it."""
    return len(name_parts(name)) > 1 or name.endswith(" etc.")


def is_stock_name(part: str) -> bool:
    """Whether picdex has this name in stock, so that no image need have said it."""
    return fold(part) in _stock_names()


@cache
def _stock_names() -> frozenset[str]:
    lines = files("taxonomy.features").joinpath("subjects.txt").read_text(encoding="utf-8").splitlines()
    names = [NAMELESS, LEFTOVERS, *(line.partition(":")[0] for line in lines if not line.startswith("#"))]
    names += [name for own in headings().values() for name in own.values()]
    return frozenset(fold(part) for name in names for part in name_parts(name))
