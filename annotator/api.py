"""Keywords for a list of texts, without a store."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from annotator.explanation import Explanation
from annotator.keywords.annotate import annotate
from annotator.keywords.explain import explain_all
from annotator.model.encoder import Encoder, load_encoder
from annotator.model.fit import fit_word_model
from annotator.model.multilingual.choice import choose_encoder
from annotator.model.word_model import WordModel
from annotator.settings import Settings
from annotator.texts import Texts


class _Image(Struct, gc=False):
    id: str
    texts: Sequence[Texts]


def _images(items: Iterable[str | Texts]) -> list[_Image]:
    """Each takes its id from its words, so that order changes nothing."""
    if isinstance(items, str):
        raise TypeError("Give a list of texts, one for each image, and not one string.")
    texts = [Texts(text=item) if isinstance(item, str) else item for item in items]
    return [_Image(xxh3_64_hexdigest(repr(own).encode()), [own]) for own in texts]


class Annotator:
    """A word model, fitted on some images' texts, that finds the keywords of those or of others.

    An image is a string, or a `Texts` to tell its title, tags and other fields apart.
    """

    def __init__(self, model: WordModel) -> None:
        self.model = model

    @classmethod
    def fit(
        cls, images: Iterable[str | Texts], settings: Settings | None = None, encoder: Encoder | None = None
    ) -> "Annotator":
        """`encoder` replaces the one that the settings name."""
        settings = settings or Settings()
        sample = sorted(_images(images), key=lambda image: image.id)
        settings = settings if encoder else choose_encoder(sample, settings)
        return cls(fit_word_model(sample, settings, encoder or load_encoder(settings.encoder)))

    def keywords(self, images: Iterable[str | Texts]) -> list[list[tuple[str, float]]]:
        """Each image's keywords with their scores, best first."""
        return annotate(self.model, _images(images)).keywords

    def explain(self, images: Iterable[str | Texts]) -> list[Explanation]:
        """Each image's candidates: what was kept, what was dropped, and why."""
        return list(explain_all(self.model, _images(images)))

    def to_bytes(self) -> bytes:
        return self.model.to_bytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Annotator":
        return cls(WordModel.from_bytes(data))
