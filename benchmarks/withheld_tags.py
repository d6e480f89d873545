"""How often the suggested terms recover a tag that was taken from an image which the fit never saw."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from msgspec import structs

from benchmarks.common import argument_parser, print_table
from benchmarks.view_bench import Fitted, load_images
from search_api.schema.document import Document, Source
from taxonomy.parameters import Parameters
from taxonomy.recipe import Mined, terms_recipe

MOST_SUGGESTED = Parameters().selection.max_suggested
HELD_OUT = 3000
OWN_TERMS = 1000


def withhold(images: Sequence[Document]) -> tuple[list[Document], list[str]]:
    """The images with three tags or more, each less one at random, and those tags."""
    chance = random.Random(0)
    tagged = [image for image in images if len(image.texts[0].tags) >= 3]
    withheld = [chance.choice(image.texts[0].tags) for image in tagged]
    return [
        Document(
            image.id, Source(texts=[structs.replace(texts, tags=tuple(each for each in texts.tags if each != tag))])
        )
        for image, tag in zip(tagged, withheld, strict=True)
        for texts in image.texts
    ], withheld


def rows(data: Path, names: Sequence[str]) -> Iterator[list[object]]:
    for name in names:
        images = load_images(data / name)
        known, (unseen, withheld) = images[HELD_OUT:], withhold(images[:HELD_OUT])
        fitted = Fitted(known)
        key_of, annotated = fitted.model.lexicon.key_of, fitted.annotate(unseen)
        common = dict(Counter(tag for image in known for tag in image.texts[0].tags).most_common(OWN_TERMS))
        common_keys = list(dict.fromkeys(map(key_of, common)))
        guesses = {
            "the commonest tags (no view)": [
                [key for key in common_keys if key not in own][:MOST_SUGGESTED] for own in annotated.levels
            ]
        }
        for label, recipe in (("default view", Mined()), (f"view of {len(common):,} tags", terms_recipe(common))):
            view, filer = fitted.build(recipe)
            filings = filer.file(view, fitted.model, annotated)
            guesses[label] = [[key_of(term) for term, _ in filing.suggested] for filing in filings]
        # A tag that the title repeats was not withheld.
        cases = [(at, key_of(tag)) for at, tag in enumerate(withheld) if key_of(tag) not in annotated.levels[at]]
        for label, guessed in guesses.items():
            offered, found = sum(len(guessed[at]) for at, _ in cases), sum(key in guessed[at] for at, key in cases)
            first = fmean(key in guessed[at][:1] for at, key in cases)
            yield [name, label, len(cases), offered / len(cases), first, found / len(cases), found / max(1, offered)]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("sets", nargs="*", default=["mirflickr", "tate"])
    arguments = parser.parse_args()
    header = ["Set", "Guesses from", "Images", "Guesses an image", "Found first", "Found at all", "Found per guess"]
    print_table(header, rows(arguments.data, arguments.sets))


if __name__ == "__main__":
    main()
