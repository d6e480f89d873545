"""How well mined directories, trees of terms and filled trees agree with people's own classes."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from annotator.keywords.annotate import annotate
from annotator.model.word_model import WordModel
from benchmarks.common import argument_parser, load_truth, print_table
from indexer.evaluation.measures import f_measure
from indexer.library import Execution, Library
from indexer.options import Choices, IndexOptions
from search_api.collection import Collection
from search_api.search.snapshot import Blobs
from taxonomy.builders.build import build_view
from taxonomy.parameters import METHODS, SubjectParameters
from taxonomy.recipe import Mined, terms_recipe, tree_recipe


def first_paths(collection: Collection, view: str) -> dict[str, list[str]]:
    return {line["id"]: next(iter(line["categories"]), []) for line in collection.export(view)}


def open_filing(library: Library, tree: dict[str, str], shown: dict[str, list[str]]) -> Iterator[tuple[str, float]]:
    """A tree that most images do not belong in. `tree` gives the label that each leaf stands for, if any."""
    library.create_views({"open": tree_recipe(name.split(" > ") for name in tree)})
    paths = {line["id"]: line["categories"] for line in Collection(library.store).export("open")}
    filed = [{id for id, own in paths.items() if name.split(" > ") in own} for name in tree]
    showing = [{id for id, labels in shown.items() if label in labels} for label in tree.values()]
    right = [len(got & wanted) for got, wanted in zip(filed, showing, strict=True)]
    yield "open tree, precision", sum(right) / sum(map(len, filed))
    yield "open tree, recall", fmean(n / len(wanted) for n, wanted in zip(right, showing, strict=True) if wanted)


def paths_without_subjects(collection: Collection) -> dict[str, list[str]]:
    """Each image's first class in a default view that is built from the collection's own words alone."""
    model, documents = collection.answer(
        lambda now: (WordModel.from_bytes(Blobs(collection.store).read(now.manifest.model)), list(now.reader.scan()))
    )
    parameters = replace(METHODS[model.settings.method], subjects=SubjectParameters(used=False))
    view, filer = build_view("default", Mined(), model, None, parameters=parameters)
    filings = filer.file(view, model, annotate(model, documents), parameters)
    return {
        document.id: [step.id for step in view.path(filing.classes[0][0])] if filing.classes else []
        for document, filing in zip(documents, filings, strict=True)
    }


def figures(data_set: Path, library: Library) -> Iterator[tuple[str, float]]:
    truth, collection = load_truth(data_set), Collection(library.store)
    if classes := truth.get("classes"):
        yield "default view, F", f_measure(first_paths(collection, "default"), classes)
        yield "default view without subjects, F", f_measure(paths_without_subjects(collection), classes)
        library.create_views({"given": tree_recipe(name.split(" > ") for name in classes.values())})
        filed = first_paths(collection, "given")
        yield "given tree, accuracy", fmean(" > ".join(filed[id]) == name for id, name in classes.items())
    if tree := truth.get("tree"):
        yield from open_filing(library, tree, truth["shown"])
    if terms := truth.get("terms"):
        library.create_views({"terms": terms_recipe(list(terms))})
        view = collection.view("terms")
        paths = {term: [step.id for step in view.path(each.id)] for each in view.walk() for term in each.terms}
        yield "tree of terms, F", f_measure(paths, terms)
        parents = [view.top, *(each.children for each in view.walk() if each.children)]
        yield "tree of terms, classes a level", fmean(map(len, parents))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("sets", nargs="*", default=["dmoz", "tate", "chinese", "coco", "coco-small", "tate-titles"])
    parser.add_argument("--method", choices=["default", "paper"], default="default")
    arguments = parser.parse_args()

    def rows() -> Iterator[tuple[object, ...]]:
        for name in arguments.sets:
            with TemporaryDirectory() as folder:
                library, data_set = Library(f"{folder}/store", Execution(workers=0)), arguments.data / name
                options = IndexOptions(choices=Choices(method=arguments.method))
                library.index([str(data_set / "records.jsonl.gz")], options)
                yield from ((name, *figure) for figure in figures(data_set, library))

    print_table(["Set", "Measure", arguments.method], rows())


if __name__ == "__main__":
    main()
