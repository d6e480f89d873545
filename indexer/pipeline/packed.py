"""The word model and the views: ready to use, as bytes, and as blobs of a store."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from msgspec import Struct, msgpack, structs

from annotator.settings import Settings
from search_api.schema.manifest import Manifest, StoredView
from search_api.stores.base import MODEL_PREFIX, Remains, Store, damaged_error, is_as_written, model_blob_name
from taxonomy.view import View

if TYPE_CHECKING:
    from annotator.model.word_model import WordModel
    from taxonomy.classify.filer import Filer


class Packed(Struct, frozen=True):
    words: bytes
    lexicon: bytes
    views: dict[str, tuple[bytes, bytes]]  # the tree and the filer


@dataclass(frozen=True)
class Models:
    words: "WordModel"
    views: dict[str, tuple[View, "Filer"]]

    @staticmethod
    def unpack(packed: Packed) -> "Models":
        from annotator.model.word_model import WordModel
        from taxonomy.classify.filer import Filer

        views = {name: (View.from_bytes(tree), Filer.from_bytes(filer)) for name, (tree, filer) in packed.views.items()}
        return Models(WordModel.from_bytes(packed.words), views)

    def pack(self) -> Packed:
        views = {name: (view.to_bytes(), filer.to_bytes()) for name, (view, filer) in self.views.items()}
        return Packed(self.words.to_bytes(), self.words.lexicon.to_bytes(), views)


class _Fitted(Struct):
    settings: Settings


def settings_of(words: bytes) -> Settings:
    """The settings that a packed word model was fitted under, with its encoder's revision."""
    return msgpack.decode(words, type=_Fitted).settings


def blob_names(manifest: Manifest) -> set[str]:
    halves = (name for view in manifest.views.values() for name in (view.tree, view.filer))
    return {manifest.model, manifest.lexicon, *halves}


def whole_blobs(store: Store | Remains, names: Collection[str]) -> dict[str, bytes]:
    """The model's blobs or tables among these that are there, and that still have the hash in their names."""
    found = store.get_blobs([name for name in names if name])
    return {name: data for name, data in found.items() if is_as_written(name, data)}


def salvage(store: Store | Remains, manifest: Manifest) -> Packed:
    """The manifest's models, with empty bytes for any lost part, so that a refit can mend a damaged store."""
    blobs = defaultdict(bytes, whole_blobs(store, blob_names(manifest)))
    views = {name: (blobs[view.tree], blobs[view.filer]) for name, view in manifest.views.items()}
    return Packed(blobs[manifest.model], blobs[manifest.lexicon], views)


def fetch(store: Store, manifest: Manifest) -> Packed:
    packed = salvage(store, manifest)
    if not all((packed.words, packed.lexicon, *chain.from_iterable(packed.views.values()))):
        raise damaged_error(str(store), "part of its model is lost")
    return packed


def save(store: Store, packed: Packed, manifest: Manifest) -> Manifest:
    """Writes the blobs, and returns the manifest that names them."""
    blobs = {}

    def named(data: bytes) -> str:
        name = model_blob_name(data)
        blobs[name] = data
        return name

    views = {name: StoredView(named(tree), named(filer)) for name, (tree, filer) in packed.views.items()}
    saved = structs.replace(manifest, model=named(packed.words), lexicon=named(packed.lexicon), views=views)
    published = store.manifest()
    # Only a published blob is sure to be whole.
    present = blob_names(published) & set(store.blob_names(MODEL_PREFIX)) if published else set()
    store.put_blobs({name: data for name, data in blobs.items() if name not in present})
    return saved
