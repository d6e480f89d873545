"""What a personal view costs: to make, edit and delete at several sizes of collection, and to have a thousand of.

What is compared takes turns, and each figure is a median, so that a change in the machine's load counts for neither.
"""

import random
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import count, islice
from pathlib import Path
from statistics import median

from more_itertools import chunked
from msgspec import structs

from annotator.model.fit import SAMPLE_SIZE
from benchmarks.common import argument_parser, print_table
from benchmarks.inputs import recombined_records, records_file, text_of
from benchmarks.large_views import made_up_queries
from indexer.library import Execution, Library
from indexer.options import IndexOptions
from indexer.pipeline import packed
from indexer.pipeline.filing import entries_of
from search_api.collection import Collection
from search_api.query import Query
from search_api.stores.base import Store
from search_api.stores.catalogue import Catalogue
from taxonomy import edits
from taxonomy.access import private_access
from taxonomy.builders.lapsing import has_words, note_lapsed
from taxonomy.given import lay_out
from taxonomy.recipe import terms_recipe, tree_recipe
from taxonomy.view import View

TERMS, VIEWS, SEARCHES, TRIALS, BATCH = 100, 1000, 20, 11, 2000
STEPS = ["Ready, ms", "Of that, counting", "Its first page", "Edit", "Delete", "A search in it", "A search"]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def kept_store(address: str, size: int, data: Path, folder: Path) -> Library:
    """A store of this size, made only if it is not there. Beyond the model's sample, its images are copies."""
    library = Library(address, Execution(workers=0))
    if library.store.manifest() is None:
        indexed = min(size, SAMPLE_SIZE)
        source = Library(f"{folder}/indexed-{indexed}", Execution(workers=0))
        if source.store.manifest() is None:
            source.index([str(records_file(data, folder, indexed))])
        fill_with_copies(library.store, source.store, size)
    return library


def fill_with_copies(store: Store, source: Store, size: int) -> None:
    """Writes the source's entries over and over under new ids, which is far quicker than annotating so many."""
    manifest = structs.replace(Collection(source).manifest(), fitted_on=size)
    parts = packed.fetch(source, manifest)
    models, documents = packed.Models.unpack(parts), source.reader(manifest.generation).scan()
    filed = frozenset(models.views)
    entries = [entry for batch in chunked(documents, BATCH) for entry in entries_of(batch, models, filed, ())]
    copies = (
        structs.replace(entry, document=structs.replace(entry.document, id=f"{entry.document.id}-{copy}"))
        for copy in count()
        for entry in entries
    )
    with store.lock():
        with store.writer(manifest.generation) as writer:
            for batch in chunked(islice(copies, size), BATCH):
                writer.accept(writer.ship(batch))
            writer.commit()
        store.publish(packed.save(store, parts, manifest))


def search_seconds(collection: Collection, queries: Sequence[str], view: str = "default") -> float:
    return median(seconds(partial(collection.search, Query(q=q, view=view))) for q in queries)


def life_of_a_view(library: Library, collection: Collection, queries: list[str], trial: int) -> list[float]:
    """Seconds for each step in STEPS. A view is ready once its top level is counted, as `view create` leaves it."""
    chance = random.Random(trial)
    recipe, asked = terms_recipe(chance.sample(queries, TERMS)), chance.sample(queries, 2 * SEARCHES)
    made = seconds(partial(library.create_views, {"mine": recipe}, True))
    counted = seconds(partial(collection.views, ["mine"]))
    page = seconds(partial(collection.category, "mine"))
    assert "mine" not in collection.manifest().views
    within, plain = search_seconds(collection, asked[::2], "mine"), search_seconds(collection, asked[1::2])
    edited = seconds(partial(library.edit_view, "mine", lambda view: edits.merge(view, *view.top[:2])))
    return [made + counted, counted, page, edited, seconds(partial(library.delete_view, "mine")), within, plain]


def lives(libraries: dict[str, Library], queries: list[str]) -> Iterator[list[object]]:
    """In a process that has its libraries loaded, as a server has: the first trial is not counted."""
    both = [(library, Collection(library.store)) for library in libraries.values()]
    trials = [[life_of_a_view(*each, queries, trial) for each in both] for trial in range(TRIALS + 1)][1:]
    for at, name in enumerate(libraries):
        times = zip(*(trial[at] for trial in trials), strict=True)
        ratio = median(trial[at][0] / trial[0][0] for trial in trials)
        yield [name, f"{ratio:.2f}", *(f"{1000 * median(each):.1f}" for each in times)]


def made_up_views(collection: Collection, queries: list[str]) -> dict[str, View]:
    """Flat trees with terms of their own. They are laid out directly, since building each would take minutes in all."""
    is_known, views = cache(partial(has_words, collection.answer(lambda now: now.lexicon))), {}
    for number in range(VIEWS):
        recipe = tree_recipe([query] for query in random.Random(number).sample(queries, TERMS))
        view = views[f"user-{number}"] = View(f"user-{number}", recipe, access=private_access(), by_words=True)
        lay_out(view, recipe)
        note_lapsed(view, set(), is_known)
    return views


def compared(work: str, none: Sequence[Callable[[], object]], many: Sequence[Callable[[], object]]) -> list[object]:
    """Each pair runs back to back, and each side goes first as often as the other."""
    pairs = []
    for at, pair in enumerate(zip(none, many, strict=True)):
        order = 1 if at % 2 else -1
        pairs.append([1000 * seconds(each) for each in pair[::order]][::order])
    ratio = median(with_views / without for without, with_views in pairs)
    return [work, *(f"{median(side):.1f}" for side in zip(*pairs, strict=True)), f"{ratio:.2f}"]


def with_many_views(twins: list[Library], source: Path, queries: list[str], rounds: int) -> Iterator[list[object]]:
    collections = [Collection(each.store) for each in twins]
    yield compared("A search", *([partial(each.search, q) for q in queries[:500]] for each in collections))
    if rounds:
        anew = [str(source)], IndexOptions(replace=True)
        yield compared("`index --replace`", *([partial(each.index, *anew)] * rounds for each in twins))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--server", help="how the addresses of its stores on a server start; by default, embedded ones")
    parser.add_argument("--folder", type=Path, help="keeps the inputs and the embedded stores between runs")
    parser.add_argument("--rounds", type=int, default=4, help="of indexing the smallest size with and without views")
    arguments = parser.parse_args()
    queries = made_up_queries(list(map(text_of, recombined_records(arguments.data, 5000))), 5000)
    with tempfile.TemporaryDirectory() as scratch:
        folder, sizes = arguments.folder or Path(scratch), sorted(arguments.sizes)
        start, store_of = arguments.server or f"{folder}/store", partial(kept_store, data=arguments.data, folder=folder)
        libraries = {f"{size:,}": store_of(f"{start}-{size}", size) for size in sizes}
        none, many = (store_of(f"{start}-{sizes[0]}-{name}", sizes[0]) for name in ("none", "many"))
        Catalogue(many.store).change(made_up_views(Collection(many.store), queries))
        header = ["Images", "Ready, as a ratio", *STEPS]
        print_table(header, lives(libraries | {f"{sizes[0]:,}, with {VIEWS:,} views": many}, queries))
        rows = with_many_views([none, many], records_file(arguments.data, folder, sizes[0]), queries, arguments.rounds)
        print_table([f"At {sizes[0]:,} images, ms", "No views", f"{VIEWS:,} views", "Ratio"], rows)


if __name__ == "__main__":
    main()
