"""The one serial stage, bounded in size: fits the word model on a sample, and builds views on it.

Each step imports its own heavy parts, since a client that leaves it to a worker needs none.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct

from annotator.settings import NO_ENCODER, Settings
from annotator.texts import Texts
from indexer.pipeline.merging import latest_documents
from indexer.pipeline.packed import Models, Packed
from indexer.runtime.scratch import Scratch
from indexer.runtime.spill import Spill
from search_api.service import Progress
from taxonomy.parameters import METHODS
from taxonomy.recipe import Mined, Recipe
from taxonomy.view import DEFAULT_VIEW, View

if TYPE_CHECKING:
    from taxonomy.classify.filer import Filer
    from taxonomy.features.space import Sample

# Long texts end the sample sooner, so that fitting has a bound on its memory whatever the input.
SAMPLE_CHARACTERS = 40_000_000


class Sampled(Struct, gc=False):
    id: str
    texts: list[Texts]
    embedding: bytes


def fit(
    scratch: Scratch,
    documents: Spill,
    settings: Settings,
    previous: Packed | None,
    progress: Progress,
    asked: Sequence[str] = (),
) -> Packed:
    """Fits the word model on a sample, then every view, starting from its old tree.

    `asked` are more words to look for in pictures.
    """
    from annotator.model.encoder import load_encoder
    from annotator.model.fit import SAMPLE_SIZE, fit_word_model
    from annotator.model.multilingual.choice import choose_encoder
    from annotator.model.word_model import WordModel
    from taxonomy.builders.build import build_view
    from taxonomy.builders.lapsing import attest, has_words
    from taxonomy.classify.filer import Filer

    old = previous or Packed(b"", b"", {})
    trees = {name: View.from_bytes(tree) for name, (tree, _) in old.views.items() if tree}
    old_views = {
        name: (trees[name], Filer.from_bytes(filer) if filer else None)
        for name, (tree, filer) in old.views.items()
        if tree
    }
    recipes = {DEFAULT_VIEW: Mined()} | {name: view.recipe for name, view in trees.items()}
    sample = _sample(scratch, documents, SAMPLE_SIZE)
    settings = choose_encoder(sample, settings)
    is_chosen = settings.encoder_chosen_by == "language"  # whose first download is long
    if is_chosen:
        progress("loading the multilingual encoder", 0, 1)
    encoder = load_encoder(settings.encoder, settings.encoder_revision)
    if is_chosen:
        progress("loading the multilingual encoder", 1, 1)
    old_words = WordModel.from_bytes(old.words) if old.words else None
    if old_words is not None:
        for tree in trees.values():
            attest(tree, partial(has_words, old_words.lexicon))
    words = fit_word_model(sample, settings, encoder, old_words)
    if settings.pixels and settings.pixel_revision:
        from annotator.vision.fit import with_sight

        words = with_sight(words, sample, encoder, asked, old_words.sight if old_words else None)
    del old_words, sample  # the views need their memory
    progress("fitting words", 1, 1)
    views = {}
    for done, (name, recipe) in enumerate(recipes.items()):
        progress("building views", done, len(recipes))
        views[name] = build_view(name, recipe, words, encoder, old_views.get(name))
    progress("building views", len(recipes), len(recipes))
    return Models(words, views).pack()


def with_views(
    packed: Packed, recipes: Mapping[str, Recipe], progress: Progress, previous: Mapping[str, View] | None = None
) -> Packed:
    from taxonomy.classify.filer import Filer

    filers = {name: Filer.from_bytes(packed.views[name][1]) for name in previous or () if name in packed.views}
    built = built_views(sample_in(packed.words), recipes, progress, previous, filers)
    views = {view.name: (view.to_bytes(), filer.to_bytes()) for view, filer in built}
    return Packed(packed.words, packed.lexicon, packed.views | views)


def sample_in(words: bytes) -> "Sample":
    """What views are built on, from a packed word model."""
    from annotator.model.word_model import WordModel
    from taxonomy.features.space import Sample

    model = WordModel.from_bytes(words)
    return Sample(model, METHODS[model.settings.method])


def built_views(
    sample: "Sample",
    recipes: Mapping[str, Recipe],
    progress: Progress,
    previous: Mapping[str, View] | None = None,
    filers: Mapping[str, "Filer"] | None = None,
) -> Iterator[tuple[View, "Filer"]]:
    from annotator.model.encoder import load_fitted_encoder
    from taxonomy.builders.build import build_on

    words = sample.model
    encoder = load_fitted_encoder(words.settings, words.terms, words.encoded)
    for done, (name, recipe) in enumerate(recipes.items()):
        progress("building views", done, len(recipes))
        yield build_on(sample, name, recipe, encoder, (previous[name], (filers or {}).get(name)) if previous else None)
    progress("building views", len(recipes), len(recipes))


def warm_up() -> None:
    """Loads the dictionaries and kernels that annotating needs."""
    from annotator.api import Annotator

    Annotator.fit([], Settings(encoder=NO_ENCODER)).keywords(["boats"])


def _sample(scratch: Scratch, documents: Spill, most: int) -> list[Sampled]:
    sample: list[Sampled] = []
    characters = 0
    for partition in documents.partitions():
        for document in latest_documents(scratch, partition):
            if len(sample) == most or characters >= SAMPLE_CHARACTERS:
                return sample
            added = document.corrections and document.corrections.added_keywords
            texts = [*document.texts, Texts(tags=tuple(added))] if added else document.texts
            sample.append(Sampled(document.id, texts, document.embedding))
            characters += sum(each.characters() for each in document.texts)
    return sample
