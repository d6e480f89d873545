"""What a personal view costs: to make, edit and delete at two sizes of collection, and to have a thousand of."""

import random
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import median

from benchmarks.common import argument_parser, print_table
from benchmarks.inputs import recombined_records, records_file, text_of
from benchmarks.large_views import made_up_queries
from indexer.library import Execution, Library
from indexer.options import IndexOptions
from search_api.collection import Collection
from search_api.query import Query
from search_api.stores.catalogue import Catalogue
from taxonomy import edits
from taxonomy.access import private_access
from taxonomy.builders.lapsing import has_words, note_lapsed
from taxonomy.given import lay_out
from taxonomy.recipe import terms_recipe, tree_recipe
from taxonomy.view import View

TERMS, VIEWS, SEARCHES, REPEATS = 100, 1000, 100, 5


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def search_ms(collection: Collection, queries: list[str], view: str = "default") -> float:
    return 1000 * median(seconds(partial(collection.search, Query(q=q, view=view))) for q in queries[:SEARCHES])


def life_of_a_view(library: Library, queries: list[str]) -> list[object]:
    """In a process that has its libraries loaded, as a server has. A view is ready once its classes are counted."""
    collection, times = Collection(library.store), []
    for repeat in range(REPEATS + 1):
        recipe = terms_recipe(random.Random(repeat).sample(queries, TERMS))
        made = seconds(lambda: (library.create_views({"mine": recipe}), collection.tree("mine")))  # noqa: B023
        assert "mine" not in collection.manifest().views
        within = search_ms(collection, queries[repeat::50], "mine")
        edited = seconds(lambda: library.edit_view("mine", lambda view: edits.merge(view, *view.top[:2])))
        times.append((made, 1000 * edited, 1000 * seconds(partial(library.delete_view, "mine")), within))
    made, *others = map(median, zip(*times[1:], strict=True))
    return [f"{made:.2f}", *(f"{each:.1f}" for each in (*others, search_ms(collection, queries)))]


def made_up_views(collection: Collection, queries: list[str]) -> dict[str, View]:
    """Flat trees with terms of their own. They are laid out directly, since building each would take minutes in all."""
    is_known, views = cache(partial(has_words, collection.answer(lambda now: now.lexicon))), {}
    for number in range(VIEWS):
        recipe = tree_recipe([query] for query in random.Random(number).sample(queries, TERMS))
        view = views[f"user-{number}"] = View(f"user-{number}", recipe, access=private_access(), by_words=True)
        lay_out(view, recipe)
        note_lapsed(view, set(), is_known)
    return views


def with_many_views(library: Library, source: Path, queries: list[str], rounds: int) -> Iterator[list[object]]:
    """With and without in turns, and the best of each, so that a change in the machine's speed counts for neither."""
    collection, catalogue = Collection(library.store), Catalogue(library.store)
    views = made_up_views(collection, queries)
    times: dict[bool, list[tuple[float, float]]] = {False: [], True: []}
    for is_many in (False, True) * rounds:
        catalogue.change(views if is_many else dict.fromkeys(views))
        indexing = seconds(partial(library.index, [str(source)], IndexOptions(replace=True)))
        times[is_many].append((indexing, min(search_ms(collection, queries) for _ in range(REPEATS))))
    for at, work in enumerate(("`index --replace`, s", "A search, ms")):
        none, many = (min(each[at] for each in times[is_many]) for is_many in (False, True))
        yield [work, f"{none:.1f}", f"{many:.1f}", f"{many / none:.2f}"]
    yield [
        "One more view, as in the table above",
        "",
        " / ".join(map(str, life_of_a_view(library, queries))),
        "",
    ]
    catalogue.change(dict.fromkeys(views))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 1_000_000])
    parser.add_argument("--server", help="the address of a scratch store on a server; by default, an embedded one")
    parser.add_argument("--folder", type=Path, help="keeps the inputs between runs")
    parser.add_argument("--rounds", type=int, default=2, help="of indexing the smallest size with and without views")
    arguments = parser.parse_args()
    queries = made_up_queries(list(map(text_of, recombined_records(arguments.data, 5000))), 5000)
    with tempfile.TemporaryDirectory() as scratch:
        library, lives = Library(arguments.server or f"{scratch}/store", Execution()), []
        for size in sorted(arguments.sizes, reverse=True):
            source = records_file(arguments.data, arguments.folder or Path(scratch), size)
            library.index([str(source)], IndexOptions(replace=True, force=True))
            lives.insert(0, [f"{size:,}", *life_of_a_view(library, queries)])
        print_table(["Images", "Ready, s", "Edit, ms", "Delete, ms", "Search in it, ms", "Search, ms"], lives)
        rows = with_many_views(library, source, queries, arguments.rounds)
        print_table([f"At {size:,} images", "No views", f"{VIEWS:,} views", "Ratio"], rows)


if __name__ == "__main__":
    main()
