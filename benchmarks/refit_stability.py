"""How many images keep their first class path when a collection grows by 2% and is refitted."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.common import argument_parser, print_table
from benchmarks.view_bench import Fitted, load_images
from search_api.schema.document import Document
from taxonomy.classify.filer import Filer
from taxonomy.recipe import Mined
from taxonomy.view import View


def first_paths(fitted: Fitted, built: tuple[View, Filer], images: Sequence[Document]) -> list[list[str]]:
    filings = fitted.file(built, images)
    return [[step.name for step in built[0].path(each.classes[0][0])] if each.classes else [] for each in filings]


def rows(data: Path, names: Sequence[str]) -> Iterator[list[object]]:
    for name in names:
        images = load_images(data / name)
        earlier = [image for number, image in enumerate(images) if number % 51]
        old = Fitted(earlier)
        built = old.build(Mined())
        before = first_paths(old, built, earlier)
        new = Fitted(images, old.model)
        refitted, afresh = new.build(Mined(), built), new.build(Mined())
        kept = [
            fmean(a == b for a, b in zip(before, first_paths(new, view, earlier), strict=True))
            for view in (refitted, afresh)
        ]
        yield [name, len(images), *kept, fmean(id in refitted[0].classes for id in built[0].classes)]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("sets", nargs="*", default=["coco", "dmoz", "tate", "chinese"])
    arguments = parser.parse_args()
    header = ["Set", "Images", "Same path after a refit", "Same path if built afresh", "Class ids kept"]
    print_table(header, rows(arguments.data, arguments.sets))


if __name__ == "__main__":
    main()
