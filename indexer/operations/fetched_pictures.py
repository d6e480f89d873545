"""The step of an indexing run that fetches pictures, between merging and filing."""

from collections.abc import Callable
from dataclasses import replace

from annotator.errors import PicdexError
from indexer.operations import withdrawal
from indexer.operations.update import StartedUpdate
from indexer.options import IndexOptions, Summary
from indexer.pipeline.documents import Blocklist
from indexer.pipeline.downloads import BLOCKED, FAILURES, FETCHED, PICTURELESS, WANTED, Fetch, ListStored, ListWanted
from indexer.pipeline.merging import DOCUMENTS, DOCUMENTS_A_PART
from indexer.record import Reject
from indexer.runtime.spill import Spill

PICTURES_A_TASK = 250  # an interrupted run downloads at most about so many again


def with_pictures(
    update: StartedUpdate,
    changed: Spill,
    options: IndexOptions,
    blocklist: Blocklist,
    summary: Summary,
    on_reject: Callable[[Reject], None],
) -> Spill:
    """The documents to write: the `changed` ones, and stored ones that now have a picture. Adds to the summary."""
    run, before = update.run, update.before
    replaced = update.live if before and before.has_fetched and options.replace and update.count_before else None
    if not (options.fetch or replaced):
        return changed
    here, stored = update.out_of_reach(update.store), Spill()
    is_adding = bool(before and not options.replace)
    if is_adding and (not options.fetch or options.fetch.retries_stored):
        parts = update.count_before // DOCUMENTS_A_PART + 1
        stored = run.stage("looking for pictures", ListStored(update.live, parts), range(parts), here)[PICTURELESS]
    listing = ListWanted(stored.runs, replaced, bool(options.fetch))
    listed = run.stage("listing pictures", listing, (changed + stored.sizes_only()).partitions(), here)
    if not options.fetch:
        return listed[DOCUMENTS]
    if options.dry_run:
        summary.to_fetch = len(listed[WANTED])
        return changed

    from indexer.sources.web.downloader import Downloader

    # Workers download nothing: in one process, a host's rate holds whatever the cluster and wherever redirects lead.
    fetch = Fetch(Downloader(options.fetch).pictures, blocklist)
    fetched = run.stage("fetching pictures", fetch, listed[WANTED].partitions(PICTURES_A_TASK), here=True)
    summary.fetched, summary.not_fetched = fetched.counts.get(FETCHED, 0), len(fetched[FAILURES])
    for failure in run.spilled(FAILURES):
        on_reject(failure)
    if options.strict and summary.not_fetched:
        run.forget("fetching pictures")  # or the same command would resume with the same failures
        raise PicdexError(f"--strict: {summary.not_fetched:,} of the pictures could not be fetched")
    if blocked := list(run.spilled(BLOCKED)):
        new = len(blocked) - (len(dict(update.live.by_id(blocked))) if is_adding else 0)
        summary.images, summary.added = summary.images - new, summary.added - new
        summary.left_out["blocked images"] = summary.left_out.get("blocked images", 0) + len(blocked)
    return listed[DOCUMENTS] + fetched[DOCUMENTS]


def remove_blocked(update: StartedUpdate, summary: Summary) -> None:
    """Once the run is published, removes the stored images whose bytes proved to be those of a blocked picture."""
    if blocked := list(update.run.spilled(BLOCKED)):
        summary.images -= len(withdrawal.delete(replace(update, before=update.store.manifest()), blocked))
