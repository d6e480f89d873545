"""The runs of `index` that would lose so much that they need `--force`."""

from urllib.parse import unquote

from indexer.operations.update import StartedUpdate
from indexer.options import IndexOptions, Summary
from indexer.pipeline.identity import Generation
from indexer.pipeline.reading import ROWS_OF
from indexer.pipeline.updating.overlaps import OVERLAPS, clash_among
from indexer.record import PIPED


def refusal(update: StartedUpdate, summary: Summary, options: IndexOptions, live: Generation | None) -> str:
    """Why a run that has merged its records should stop there, with the cure. Empty if it may go on."""
    run, before = update.run, update.count_before

    def size_of(table: str) -> int:
        stored = (live.count_from(table) if table else before) if live else 0
        return max(stored, run.total.counts.get(ROWS_OF + table, 0))

    if clash := clash_among(run.spilled(OVERLAPS), size_of):
        earlier = unquote(clash.earlier.rpartition("/")[2]) if clash.earlier not in ("", PIPED) else "the collection"
        count = clash.other_pictures + clash.other_texts
        return (
            f"{clash.name} has other {'pictures' if clash.other_pictures else 'texts'} than "
            f"{'an earlier sheet' if clash.is_one_file else earlier} under {count:,} "
            f"of the same ids, such as {clash.example!r}: give each table ids of its own, know the images by their "
            "addresses with --column id=, or add --force to overwrite them"
        )
    if options.replace and before:
        if summary.images * 2 <= before:
            return f"--replace would leave {summary.images:,} of {before:,} images: add --force if that is meant"
        if cut := next((reject for reject in run.rejects() if reject.unread), None):
            return f"--replace would lose what could not be read ({cut.place}: {cut.reason}): mend that, or add --force"
    return ""
