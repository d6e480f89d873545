"""A collection's word model and views, ready to use."""

from dataclasses import dataclass

from annotator.model.word_model import WordModel
from indexer.pipeline.packed import Packed
from taxonomy.classify.filer import Filer
from taxonomy.view import View


@dataclass(frozen=True)
class Models:
    words: WordModel
    views: dict[str, tuple[View, Filer]]

    @staticmethod
    def unpack(packed: Packed) -> "Models":
        views = {name: (View.from_bytes(tree), Filer.from_bytes(filer)) for name, (tree, filer) in packed.views.items()}
        return Models(WordModel.from_bytes(packed.words), views)

    def pack(self) -> Packed:
        views = {name: (view.to_bytes(), filer.to_bytes()) for name, (view, filer) in self.views.items()}
        return Packed(self.words.to_bytes(), self.words.lexicon.to_bytes(), views)
