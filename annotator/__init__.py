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
_HOMES = dict(zip(__all__, ("api", "explanation", "settings", "texts", "cut.solver"), strict=True))


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"annotator.{_HOMES[name]}"), name)
    return globals()[name]
