"""Takes pieces of input through the pipeline and into a store."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from msgspec import structs

from annotator.errors import PicdexError
from indexer.operations import dry_run, fetched_pictures
from indexer.operations.refusals import refusal
from indexer.operations.update import StartedUpdate, Update
from indexer.options import IndexOptions, Summary, TableUse
from indexer.pipeline.captures import find_captures
from indexer.pipeline.correcting.carrying import Carried
from indexer.pipeline.documents import Blocklist
from indexer.pipeline.embeddings import spill_with_embeddings
from indexer.pipeline.filing import WITHOUT_KEYWORDS
from indexer.pipeline.furniture import REPETITION
from indexer.pipeline.identity import FURNITURE, FURNITURE_PREFIX, Generation, Identify, separate_reused_addresses
from indexer.pipeline.merging import CARRIED, DOCUMENTS, Merge
from indexer.pipeline.reading import COLUMN_USES, HEADINGS, OCCURRENCES, read_pieces
from indexer.record import ColumnUse, Piece, Reject
from indexer.runtime.run import Run
from indexer.runtime.spill import Spill
from indexer.sources.recall import Memory, remember
from search_api.schema.manifest import Manifest

# Refitting once this share has changed costs each image a constant amount, however a collection grows.
OUTGROWN_SHARE = 0.5


def ingest(
    update: Update, pieces: Sequence[Piece], options: IndexOptions, on_reject: Callable[[Reject], None]
) -> Summary:
    """Adds or updates the images in `pieces`, refitting if that is due. Returns the counts."""
    intent = "index", [piece.fingerprint for piece in pieces], options
    update = dry_run.start(update) if options.dry_run else update.start(*intent)
    run, manifest = update.run, options.choices.applied_to(update.before)
    live = update.live if update.before and not options.replace else None
    replaced = update.live if update.before and options.replace and options.dry_run else None
    here = bool(live or replaced) and update.out_of_reach(update.store)

    occurrences = _identified(run, pieces, live, here)
    headings = {each.field: each.name for each in sorted(run.spilled(HEADINGS))}
    tables = remember(manifest.tables, (use.known for use in run.spilled(COLUMN_USES) if use.known))
    manifest = structs.replace(manifest, headings=(manifest.headings if live else {}) | headings, tables=tables)
    blocklist = Blocklist(manifest.blocked_images.values(), manifest.blocked_sites)
    carried = _corrections_of(update) if options.replace and manifest.corrected else None
    merge = Merge(live, blocklist, replaced, carried)
    changed = run.stage("merging", merge, occurrences.partitions(), here)[DOCUMENTS]
    summary = summarise(run, on_reject, manifest.public)
    if carried and (lost := len(carried.by_id) - run.total.counts.get(CARRIED, 0)) > 0:
        summary.left_out["corrected images that these sources lack, with their corrections"] = lost
    met = summary.updated + summary.unchanged
    summary.images = summary.added + (update.count_before if live else met)
    summary.removed = update.count_before - met if replaced else 0
    _check(update, summary, options)
    summary.refusal = "" if options.force else refusal(update, summary, options, live)
    if summary.refusal and not options.dry_run:
        raise PicdexError(summary.refusal)

    changed = fetched_pictures.with_pictures(update, changed, options, blocklist, summary, on_reject)
    manifest = structs.replace(manifest, has_fetched=manifest.has_fetched or summary.fetched > 0)
    if options.replace and manifest.settings.pixels and (revision := manifest.settings.pixel_revision):
        # Or the collection would be without its pictures until they are filed again.
        attach = partial(spill_with_embeddings, update.store, revision)
        changed = run.stage("keeping the embeddings", attach, changed.partitions(), update.out_of_reach(update.store))[
            DOCUMENTS
        ]
    summary.refitted = not live or _needs_refit(update.manifest, manifest, len(changed), options.refit)
    if options.dry_run:
        dry_run.annotate(update, changed, manifest, is_anew=not live)
    elif summary.refitted:
        kept = update.read_back(live, update.count_before) if live else Spill()
        previous = update.previous_models()
        update.refit(kept + changed, summary.images, manifest, previous)
        summary.chosen_encoder = update.chosen_encoder()
    else:
        update.amend(changed, manifest)
    if not options.dry_run:
        _remember_furniture(update, forget_old=options.replace)
        fetched_pictures.remove_blocked(update, summary)
    summary.without_keywords = run.total.counts.get(WITHOUT_KEYWORDS, 0)
    summary.resumed_tasks = run.resumed_tasks
    return summary


def _corrections_of(update: Update) -> Carried | None:
    """None if the images are lost already. Of a damaged store, `rebuild` must save the rest first."""
    is_there = update.manifest.generation in update.store.generations()
    return Carried.read(update.live.reader()) if is_there else None


def memory_of(update: Update) -> Memory:
    """What the collection, if there is one, knows of its tables."""
    if not update.before:
        return Memory()
    live = update.live
    return Memory(update.before.tables, update.before.headings, live.named, lambda: live.reader().scan())


def summarise(run: Run, on_reject: Callable[[Reject], None], public: Sequence[str] = ()) -> Summary:
    counts = run.total.counts
    summary = Summary(
        images=0,
        added=counts.get("added", 0),
        updated=counts.get("updated", 0),
        unchanged=counts.get("unchanged", 0),
        merged=counts.get("merged", 0),
        pages=sum(run.total.pages_by_site.values()),
        left_out={reason: count for reason, count in sorted(run.total.left_out.items()) if count},
        tables=_table_uses(run.spilled(COLUMN_USES), public),
    )
    for reject in run.rejects():
        summary.rejected += 1
        on_reject(reject)
    return summary


def _table_uses(uses: Iterable[ColumnUse], public: Sequence[str]) -> list[TableUse]:
    """One for each way in which tables were read."""
    by_name = defaultdict(list)
    for use in uses:
        by_name[use.name].append(use)
    alike: dict[str, TableUse] = {}
    for name, layouts in by_name.items():
        fields: dict[str, list[str]] = {}
        for field, columns in (pair for use in layouts for pair in use.fields.items()):
            fields[field] = list(dict.fromkeys([*fields.get(field, ()), *columns]))
        others = list(dict.fromkeys(column for use in layouts for column in use.private))
        shown, private = [each for each in others if each in public], [each for each in others if each not in public]
        table = TableUse([], fields, shown, private, layouts[0].remembered)
        alike.setdefault(repr(table), table).names.append(name)
    return list(alike.values())


def check_rejects(run: Run, summary: Summary, strict: bool) -> None:
    if strict and summary.rejected:
        first = next(run.rejects())
        raise PicdexError(f"--strict: {summary.rejected:,} rejected, the first at {first.place}: {first.reason}")


def busy_sites(run: Run) -> dict[str, int]:
    return {site: pages for site, pages in run.total.pages_by_site.items() if pages >= REPETITION.frame_pages}


def _identified(run: Run, pieces: Sequence[Piece], live: Generation | None, here: bool) -> Spill:
    read = read_pieces(run, pieces)
    found = find_captures(run, read)
    if not found and not read.counts.get("nameless"):
        return read[OCCURRENCES]
    identify = Identify(found.runs, busy_sites(run), live)
    named = run.stage("identifying", identify, (read[OCCURRENCES] + found.sizes_only()).partitions(), here)
    if named.counts.get("retouched"):
        named = run.stage("comparing pictures", separate_reused_addresses, named[OCCURRENCES].partitions())
    return named[OCCURRENCES]


def _check(update: StartedUpdate, summary: Summary, options: IndexOptions) -> None:
    check_rejects(update.run, summary, options.strict)
    if not (summary.added + summary.updated + summary.unchanged or (options.allow_empty and summary.images)):
        causes = [
            f"{count:,} {reason}" for reason, count in {"pages": summary.pages, **summary.left_out}.items() if count
        ]
        if first := next(update.run.rejects(), None):
            causes.append(f"{summary.rejected:,} rejected, the first at {first.place}: {first.reason}")
        raise PicdexError("found no image to index" + (f" ({'; '.join(causes)})" if causes else " in the sources"))


def _needs_refit(before: Manifest, after: Manifest, changed: int, asked: bool | None) -> bool:
    # Public columns can be searched, so every image is written again when they change.
    if after.settings != before.settings or set(after.public) != set(before.public):
        return True
    if asked is not None:
        return asked
    return changed > 0 and before.changed_since_fit + changed > OUTGROWN_SHARE * before.fitted_on


def _remember_furniture(update: StartedUpdate, forget_old: bool) -> None:
    store, run = update.store, update.run
    if forget_old:
        store.delete_blobs(list(store.blob_names(FURNITURE_PREFIX)))
    store.put_blobs(dict(run.spilled(FURNITURE)))
