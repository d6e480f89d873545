"""Text to keywords: the word model, K-means, the cluster graph and its MAX-CUT."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from annotator.api import Annotator
    from annotator.cut.solver import max_cut
    from annotator.explanation import Explanation
    from annotator.settings import Settings
    from annotator.texts import Texts

__all__ = ["Annotator", "Explanation", "Settings", "Texts", "max_cut"]

# Searching imports this package and must not pay for numba or SciPy, so its API loads on first use.
_HOMES = {
    "Annotator": "annotator.api",
    "Explanation": "annotator.explanation",
    "Settings": "annotator.settings",
    "Texts": "annotator.texts",
    "max_cut": "annotator.cut.solver",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]
