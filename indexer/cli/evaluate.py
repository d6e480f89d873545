"""`picdex evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from annotator.errors import PicdexError
from indexer.cli import options as o
from indexer.cli.connecting import collection_at
from indexer.cli.output import counted, print_json, print_table, say, show

if TYPE_CHECKING:
    from indexer.evaluation.report import KeywordReport, Report, SearchReport

WEAKEST_SHOWN = 5


def evaluate(
    labels: Annotated[str, Argument(metavar="LABELS", help="A table with the columns id, and labels, class or both.")],
    store: o.StoreAddress = o.DEFAULT_STORE,
    view: o.ViewName = "default",
    columns: o.Columns = None,
    top: Annotated[int, Option("--top", min=1, max=100, metavar="N", help="The largest N of P(N) and C(N).")] = 10,
    plot: Annotated[
        Path | None, Option("--plot", metavar="FILE", help="Draw P(N) and C(N) to a .png, .svg or .pdf file.")
    ] = None,
    as_json: o.AsJson = False,
) -> None:
    """Measure keywords, search and a directory against your own labels."""
    from indexer.evaluation import report as reporting
    from indexer.evaluation.labels import read_sample
    from indexer.evaluation.plot import check_plot_path, plot_top_n

    if plot:
        check_plot_path(plot)
    report = reporting.evaluate(collection_at(store), read_sample(labels, columns or ()), view, top)
    if plot:
        if not report.keywords:
            raise PicdexError("--plot draws the keywords' figures, which need a column of labels.")
        plot_top_n({"Before refinement": report.keywords.before, "After refinement": report.keywords.after}, plot)
        say(f"Drew {plot}.")
    for what, count in report.left_out.items():
        say(f"Left out {what}: {count:,}")
    if as_json:
        print_json(report)
    else:
        _show(report)


def _show(report: "Report") -> None:
    if report.keywords:
        _show_keywords(report.keywords)
    if report.search:
        _show_search(report.search)
    if directory := report.directory:
        sample = f"{counted(directory.images, 'image')} in {counted(directory.classes, 'class')}"
        show(f"Directory {directory.view}: {sample}, {directory.unfiled:,} unfiled")
        show(f"F-measure {directory.f_measure:.3f}")


def _show_keywords(keywords: "KeywordReport") -> None:
    before, after = keywords.before, keywords.after
    show(f"Keywords: {counted(keywords.images, 'image')}, before and after refinement")
    by_n = zip(before.precision, after.precision, before.coverage, after.coverage, strict=True)
    rows = [(n, *(f"{figure:.3f}" for figure in figures)) for n, figures in enumerate(by_n, 1)]
    print_table(("N", "P(N) before", "P(N) after", "C(N) before", "C(N) after"), rows)
    show(f"Keywords that name a label: {before.right_keywords:.1%} before, {after.right_keywords:.1%} after")
    show(f"Labels that a keyword names: {before.labels_named:.1%} before, {after.labels_named:.1%} after")
    show("")


def _show_search(search: "SearchReport") -> None:
    show(f"Search: {counted(len(search.queries), 'label')} over {counted(search.images, 'image')}")
    show(f"MAP {search.before:.3f} before (BM25), {search.after:.3f} after")
    if weakest := [each for each in sorted(search.queries, key=lambda each: each.after) if each.after < 1]:
        rows = [(each.query, each.relevant, f"{each.before:.3f}", f"{each.after:.3f}") for each in weakest]
        print_table(("weakest", "images", "before", "after"), rows[:WEAKEST_SHOWN])
    show("")
