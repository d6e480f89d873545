"""Draws P(N) and C(N) of several methods, as in the annotation paper's figures 4 and 5."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from annotator.errors import PicdexError
from indexer.evaluation.measures import TopN

# No file carries its date, so that the same figures give the same bytes.
_METADATA: dict[str, dict[str, None]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
_MARKERS = "osD^v<>PX*"


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in _METADATA:
        raise PicdexError(f"Cannot draw {path}: end its name in .png, .svg or .pdf.")
    if not path.parent.is_dir():
        raise PicdexError(f"Cannot draw {path}: there is no folder {path.parent}.")


def plot_top_n(curves: Mapping[str, TopN], path: Path) -> None:
    check_plot_path(path)
    figure = Figure(figsize=(9, 4), layout="constrained")
    precision, coverage = figure.subplots(1, 2)
    for number, (name, curve) in enumerate(curves.items()):
        places, marker = range(1, len(curve.precision) + 1), _MARKERS[number % len(_MARKERS)]
        precision.plot(places, curve.precision, marker=marker, label=name)
        coverage.plot(places, curve.coverage, marker=marker)
    for axes, title in (precision, "Precision, P(N)"), (coverage, "Coverage, C(N)"):
        axes.set(title=title, xlabel="N, the number of keywords", ylim=(0, 1.02))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=min(4, len(curves)), frameon=False)
    with rc_context({"svg.hashsalt": "picdex"}):
        figure.savefig(path, dpi=150, metadata=_METADATA[path.suffix.lower()])
