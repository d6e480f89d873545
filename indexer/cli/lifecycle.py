"""The commands that look after a collection: `status`, `words` and `rebuild`."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from annotator.errors import PicdexError
from indexer.cli import options as o
from indexer.cli.connecting import collection_at, store_at
from indexer.cli.output import counted, print_json, say, show
from indexer.cli.reporting import say_summary, working_on
from indexer.cli.seeing import look_at_pictures
from indexer.cli.views.showing import list_views

FAULTS_SHOWN = 4


def status(
    store: o.StoreAddress = o.DEFAULT_STORE,
    as_json: o.AsJson = False,
    check: Annotated[
        bool, Option("--check", help="Verify all of the store, and say how to save a damaged one.")
    ] = False,
) -> None:
    """Show counts, views and the model's age."""
    if check:
        _check(store, as_json)
        return
    collection = collection_at(store)
    manifest, views = collection.manifest(), collection.views()
    facts = {
        "store": str(collection.store),
        "format": manifest.format,
        "images": views[0].filed_count + views[0].unfiled_count,
        "method": manifest.settings.method,
        "encoder": manifest.settings.encoder,
        "encoder_revision": manifest.settings.encoder_revision or None,
        "pixel_model": manifest.settings.pixel_model if manifest.settings.pixels else None,
        "pixel_revision": manifest.settings.pixel_revision or None,
        "pictures_seen": collection.pictures_seen(),
        "fitted_at": manifest.fitted_at,
        "model_age_days": (datetime.now(UTC) - datetime.fromisoformat(manifest.fitted_at)).days,
        "fitted_on": manifest.fitted_on,
        "changed_since_fit": manifest.changed_since_fit,
        "public_columns": manifest.public,
        "blocked_sites": manifest.blocked_sites,
        "blocked_images": tuple(manifest.blocked_images),
    }
    if as_json:
        print_json(facts | {"views": views})
        return
    for name, value in facts.items():
        shown = ", ".join(value) or "none" if isinstance(value, tuple) else "none" if value is None else value
        show(f"{name.replace('_', ' '):18} {shown}")
    show("")
    list_views(store)


def _check(address: str, as_json: bool) -> None:
    from indexer.operations.checking import check

    store = store_at(address)
    found = check(store)
    if as_json:
        print_json(found)
    if found.faults:
        faults = "; ".join(found.faults[:FAULTS_SHOWN]) + ("; and more" if found.faults[FAULTS_SHOWN:] else "")
        lost = f"Lost: {'; '.join(found.lost)}" if found.lost else "Nothing is lost"
        raise PicdexError(f"The store {store} is damaged ({faults}). {lost}. To mend it: {found.cure}.")
    if not as_json:
        show(f"{store} is whole: {counted(found.images, 'image')}, {counted(found.thumbnails, 'thumbnail')}")


def words(
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="New lists. The collection is refitted.")] = None,
    store: o.StoreAddress = o.DEFAULT_STORE,
) -> None:
    """Print or replace the word lists. They name banned words, protected words and synonyms."""
    if file:
        rebuild(store, words=file)
        return
    settings = collection_at(store).manifest().settings
    for name, meaning in (
        ("banned", 'never keywords: ["stock photo", "acme"]'),
        ("protected", 'keywords wherever they occur: ["nikon"]'),
        ("synonyms", 'each finds the others: [["sofa", "couch"]]'),
    ):
        show(f"{name} = {json.dumps(getattr(settings, name), ensure_ascii=False)}  # {meaning}")


def rebuild(
    store: o.StoreAddress = o.DEFAULT_STORE,
    to: Annotated[str, Option(metavar="ADDRESS", help="Write to this store, and leave the first as it is.")] = "",
    replace: Annotated[bool, Option("--replace", help="Let --to replace a collection that is there.")] = False,
    public: o.Public = None,
    method: o.Method = None,
    encoder: o.Encoder = None,
    trust: o.Trust = None,
    language: o.Language = None,
    pixels: o.Pixels = None,
    pixel_model: o.PixelModel = None,
    words: o.Words = None,
    replay_url: o.ReplayUrl = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = "",
    scratch: o.ScratchAddress = "",
) -> None:
    """Refit the model and the views from the store alone. Saves what is left of a damaged store."""
    choices = o.choices(method, encoder, trust, words, public, replay_url, language, pixels, pixel_model)
    with working_on(to or store, workers, scheduler, scratch, sees=False) as library:
        summary = library.rebuild(choices, store_at(store) if to else None, replace)
    say_summary(summary, f"in {library.store}")
    if summary.lost:
        say(f"Lost to damage: {'; '.join(summary.lost)}. Indexing the sources again brings back images and thumbnails.")
    look_at_pictures(to or store, workers, scheduler, scratch)
