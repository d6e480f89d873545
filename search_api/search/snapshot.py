"""One revision of a collection, with what has been loaded and counted for it."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING

from more_itertools import chunked

from annotator.errors import PicdexError
from annotator.query.lexicon import Concept, Lexicon
from search_api.query import NOT_UTF8, UNFILED, NotFound
from search_api.replies import Image
from search_api.schema.document import Document
from search_api.schema.entries import AGAIN, class_label, view_prefix
from search_api.schema.manifest import Manifest
from search_api.schema.migration import access_of, decode_view
from search_api.search.by_picture import PictureIndex
from search_api.search.likeness.looks import Looks
from search_api.search.likeness.variety import VARIETY, FirstScreen, sort_out
from search_api.search.presenting import filing_reasons, public_image
from search_api.search.public_ids import by_public_id
from search_api.search.saved_queries import SavedQueries
from search_api.search.withholding import WithdrawnWords, shown_view
from search_api.stores.base import MODEL_PREFIX, TABLE_PREFIX, Store, damaged_error, is_as_written
from search_api.stores.catalogue import VIEW_PREFIX, Catalogue, Listed
from search_api.stores.match import EVERYTHING, Among, Label, Match, Term
from taxonomy.access import Access, is_link
from taxonomy.builders.lapsing import has_words, note_lapsed
from taxonomy.parameters import RuleParameters
from taxonomy.recipe import Mined
from taxonomy.rules.rule import RuleMaker
from taxonomy.view import Class, View

if TYPE_CHECKING:
    from annotator.model.word_model import WordModel

_VIEWS_CACHED = 64
_ACCESSES_CACHED = 100_000
_ANSWERS_CACHED = 4096
_IDS_AT_A_TIME = 1000


class Blobs:
    """Decoded blobs by name. A name always stands for the same bytes, so they outlive revisions."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.lexicon: Callable[[str], Lexicon] = lru_cache(1)(lambda name: Lexicon.from_bytes(self.read(name)))
        self.view: Callable[[str], View] = lru_cache(_VIEWS_CACHED)(lambda name: decode_view(self.read(name)))
        self.access: Callable[[str], Access] = lru_cache(_ACCESSES_CACHED)(lambda name: access_of(self.view(name)))
        self.model = lru_cache(1)(self._model)
        self.tables = lru_cache(1)(lambda names: list(map(self.read, names)))
        self.looks = Looks(store.get_blobs)
        self.catalogue = Catalogue(store)
        self.saved_view = lru_cache(_VIEWS_CACHED)(self.catalogue.read)
        self.rule_maker = lru_cache(1)(lambda name: RuleMaker(self.lexicon(name), RuleParameters()))

    def _model(self, name: str) -> "WordModel":
        """Only a wide search needs it, and the heavy libraries with it."""
        from annotator.model.word_model import WordModel

        return WordModel.from_bytes(self.read(name))

    def read(self, name: str) -> bytes:
        found = self._store.get_blobs([name])
        if name not in found:
            raise damaged_error(str(self._store), f"it lacks its part {name}")
        if name.startswith((MODEL_PREFIX, TABLE_PREFIX)) and not is_as_written(name, found[name]):
            raise damaged_error(str(self._store), f"its part {name} is not as it was written")
        return found[name]


class Snapshot:
    """With `visitor`, a private view exists only under its link."""

    def __init__(self, store: Store, manifest: Manifest, blobs: Blobs, visitor: bool = False) -> None:
        self.manifest = manifest
        self.reader = store.reader(manifest.generation)
        self._blobs = blobs
        # For what is asked again and again: the directory, spellings and completions. Results of searches are not kept.
        self.cached_count = lru_cache(_ANSWERS_CACHED)(self.reader.count)
        self.cached_commonest = lru_cache(_VIEWS_CACHED)(self.reader.commonest)
        self.facet_spellings: dict[str, str] = {}  # by label
        self._cached_sizes = lru_cache(_VIEWS_CACHED)(self._class_sizes)
        self._queries = lru_cache(_VIEWS_CACHED)(self._saved_queries)
        self.cached_search = lru_cache(_ANSWERS_CACHED // 4)(self.reader.search)
        self.looks, self.first_screen = blobs.looks, lru_cache(_VIEWS_CACHED * 4)(self._first_screen)
        self.expand = lru_cache(_VIEWS_CACHED)(self._expand)
        self.pictures = PictureIndex(
            partial(blobs.model, manifest.model), partial(blobs.tables, manifest.embedding_tables)
        )
        self.describe = lru_cache(_VIEWS_CACHED)(self._describe)
        self.withdrawn = WithdrawnWords(manifest, self.reader, lambda: self.lexicon)
        self._visitor = visitor
        self._shown_view = lru_cache(_VIEWS_CACHED)(self._show)

    @property
    def lexicon(self) -> Lexicon:
        return self._blobs.lexicon(self.manifest.lexicon)

    def require_facets(self, purpose: str) -> None:
        if not self.manifest.has_facets:
            raise PicdexError(f"A collection from picdex 0.1.0 cannot {purpose} yet: run `picdex rebuild`.")

    def occurs(self, match: Match) -> bool:
        """Whether any image matches."""
        return self.cached_count(match)[0] > 0

    def _first_screen(self, match: Match, view: str) -> FirstScreen:
        hits = self.reader.search(match, VARIETY.window)
        chosen, rest = sort_out([hit.document for hit in hits], view, self.looks, VARIETY.screen)
        hits = [hits[place] for place in chosen + rest]
        # A near copy follows its original, to be on the same page, where the two are shown as one.
        originals = self.looks.originals([hit.document for hit in hits])
        return FirstScreen(
            self.reader, [hits[at] for at in sorted(range(len(hits)), key=lambda at: originals.get(at, at))]
        )

    def _expand(self, concepts: tuple[Concept, ...]) -> dict[str, float]:
        from annotator.model.expansion import expand

        # Until the next refit, the model could tell what stood beside a withdrawn name.
        left = [concept for concept in concepts if not self.withdrawn.includes(concept)]
        if not left:
            return {}
        return expand(self._blobs.model(self.manifest.model), left, by_matches=not self.withdrawn.may_have_had(left))

    def _describe(self, text: str, concepts: tuple[Concept, ...]) -> tuple[Among, ...]:
        return self.pictures.described_by(text, concepts) if self.manifest.embedding_tables else ()

    def view_names(self) -> list[str]:
        """The views that the reader may know of."""
        saved, filed = self._blobs.catalogue.listing(), self.manifest.views
        listed = (name for name in filed if not (self._visitor and self._blobs.access(filed[name].tree).private))
        return [*listed, *(name for name in (saved.public if self._visitor else saved.views) if name not in filed)]

    def view(self, name: str) -> View:
        """The view with this name or link, as it is shown. Take its classes' terms from `terms`."""
        return self._shown_view(self._resolve(name).blob)

    def access(self, name: str) -> Access:
        return self._resolve(name).access

    def terms(self, view: View, found: Class) -> list[str]:
        """A class's terms without the withdrawn. The owner still sees those that a person gave."""
        is_checked = self._visitor or isinstance(view.recipe, Mined)
        return [term for term in found.terms if not (is_checked and self.withdrawn.within(term, view))]

    def image(self, document: Document, view: View) -> Image:
        return self.images([document], view)[0]

    def images(self, documents: Sequence[Document], view: View) -> list[Image]:
        """The documents as a reply shows them. A saved query is asked once for them all."""
        return [self._image(document, view) for document in self.filer(view)(documents)]

    def results(self, documents: Sequence[Document], view: View, tiers: Sequence[int] = ()) -> list[Image]:
        """Like `images`, with each near copy of an earlier one marked, unless their `tiers` differ."""
        images = self.images(documents, view)
        for tier in set(tiers) or [0]:
            own = [at for at in range(len(documents)) if not tiers or tiers[at] == tier]
            for later, first in self.looks.originals([documents[at] for at in own]).items():
                images[own[later]].copy_of = images[own[first]].id
        return images

    def filer(self, view: View) -> Callable[[Sequence[Document]], list[Document]]:
        """Gives documents their filings in this state of the view, which a saved query does not store in them."""
        return self._queries(view.revision).filed if view.revision else list

    def in_class(self, view: View, found: Class, boost: float = 0.0) -> Match:
        """The images in a class or below it. With a `boost`, those that fit best score most."""
        if view.revision:
            return self._queries(view.revision).match(found.id, boost)
        label = label_of_class(view, found)
        return Label(label) if found.id == UNFILED else Term(label, boost)

    def _image(self, document: Document, view: View) -> Image:
        image = public_image(document, view, self.manifest)
        image.suggested = [each for each in image.suggested if not self.withdrawn.within(each.term, view)]

        def is_seen(term: str) -> bool:
            seen = document.derived.seen
            return bool(seen) and self.lexicon.is_among_seen(self.lexicon.key_of(term), seen)

        image.filed_because = filing_reasons(
            document, view, lambda term: not self.withdrawn.within(term, view), is_seen
        )
        image.thumbnail_version = document.source.thumbnail.rpartition("-")[2]
        return image

    def _resolve(self, name: str) -> Listed:
        filed = self.manifest.views
        own = self._names_by_link.get(name, name) if is_link(name) else name
        if own in filed:
            found: Listed | None = Listed(filed[own].tree, self._blobs.access(filed[own].tree))
        else:
            saved = self._blobs.catalogue.listing()
            own = saved.names_by_link.get(name, name) if is_link(name) else name
            found = None if own in filed else saved.views.get(own)
        if found is None and is_link(name):
            raise NotFound("This directory was deleted, or has a new link. Ask whoever gave you this one.", "view")
        # A private view is answered for just as one that does not exist.
        if found is None or (self._visitor and found.access.private and not is_link(name)):
            raise NotFound(f"There is no view {name[:80]!r}: `picdex view list` shows the names.", "view")
        return found

    @cached_property
    def _names_by_link(self) -> dict[str, str]:
        return {self._blobs.access(each.tree).link: name for name, each in self.manifest.views.items()}

    def _saved_queries(self, revision: str) -> SavedQueries:
        view, maker = self._blobs.saved_view(revision), self._blobs.rule_maker(self.manifest.lexicon)
        return SavedQueries(view, maker, self.reader, self.manifest.corrected)

    def _show(self, blob: str) -> View:
        if blob.startswith(VIEW_PREFIX):
            view = copy(self._blobs.saved_view(blob))  # it may be older than the last refit
            note_lapsed(view, set(view.attested), partial(has_words, self.lexicon))
        else:
            view = self._blobs.view(blob)

        def is_empty(found: Class) -> bool:
            return not self.class_sizes(view)[1][label_of_class(view, found)]

        return shown_view(view, self.withdrawn, is_empty, self._visitor)

    def document(self, id: str) -> Document:
        found = {} if NOT_UTF8.search(id) else self.reader.get([id])
        document = found.get(id) or by_public_id(self.reader, id)
        if document is None:
            raise NotFound(f"There is no image with the id {id[:80]!r}.")
        return document

    def documents(self, ids: Sequence[str]) -> Iterator[tuple[str, Document]]:
        """Each id as it was given, with its document. Raises NotFound."""
        for batch in chunked(ids, _IDS_AT_A_TIME):
            found = self.reader.get([id for id in batch if not NOT_UTF8.search(id)])
            yield from ((id, found.get(id) or self.document(id)) for id in batch)

    def child_counts(self, view: View, parent: str | None, match: Match = EVERYTHING) -> tuple[int, dict[str, int]]:
        """How many images match, and how many of those are in each class under `parent`, by id."""
        if view.revision:
            return self._queries(view.revision).child_counts(parent, match)
        prefix = class_label(view.name, parent)
        total, counts = (self.cached_count if match == EVERYTHING else self.reader.count)(match, prefix, parent is None)
        return total, {label.removeprefix(prefix): count for label, count in _unmarked(counts).items()}

    def class_sizes(self, view: View, match: Match = EVERYTHING) -> tuple[int, Counter[str]]:
        """How many images match, and how many of those are in each class of a view, by its label."""
        return self._cached_sizes(view.name, view.revision, match)

    def _class_sizes(self, view: str, revision: str, match: Match) -> tuple[int, Counter[str]]:
        if revision:
            return self._queries(revision).class_sizes(match)
        total, counts = self.reader.count(match, view_prefix(view))
        return total, _unmarked(counts)


def _unmarked(counts: Mapping[str, int]) -> Counter[str]:
    merged: Counter[str] = Counter()
    for label, count in counts.items():
        merged[label.removesuffix(AGAIN)] += count
    return merged


def find_class(view: View, id: str) -> Class:
    """The visible class with this id; UNFILED counts as one at the top. Raises NotFound."""
    if id == UNFILED:
        return Class(UNFILED, "Unfiled")
    if not view.is_shown(id):
        raise NotFound(f"The view has no class {id[:80]!r}: `picdex view show` lists the ids.", "category")
    return view.get(id)


def label_of_class(view: View, found: Class) -> str:
    return class_label(view.name, found.parent, found.id)
