"""Chooses the encoder that can read a collection."""

from collections import Counter
from collections.abc import Sequence

from msgspec import structs

from annotator.model.multilingual.detection import find_languages, language_identifier
from annotator.parameters import BY_METHOD, Fitting
from annotator.settings import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, Settings
from annotator.text import wordnet
from annotator.text.lemmas import is_stop_word
from annotator.text.tokens import fold, is_latin, split
from annotator.text.wordlists import STOP_WORDS
from annotator.texts import Described

IMAGES_READ, CHARACTERS_READ = 500, 120
SHORTEST_SENTENCE = 4  # words


def choose_encoder(sample: Sequence[Described], settings: Settings) -> Settings:
    """The settings with the multilingual encoder if the sample is not mostly English, unless a person named one."""
    if settings.encoder_chosen_by != "language" and (settings.encoder, settings.encoder_chosen_by) != (
        DEFAULT_ENCODER,
        "",
    ):
        return settings
    is_english = settings.language == "en" or (
        not settings.language and _is_mostly_english(sample[:IMAGES_READ], BY_METHOD[settings.method].fitting)
    )
    if is_english == (settings.encoder == DEFAULT_ENCODER):
        return settings
    if is_english:
        return structs.replace(settings, encoder=DEFAULT_ENCODER, encoder_revision="", encoder_chosen_by="")
    return structs.replace(settings, encoder=MULTILINGUAL_ENCODER, encoder_revision="", encoder_chosen_by="language")


def _is_mostly_english(sample: Sequence[Described], fitting: Fitting) -> bool:
    """Names and made-up tags are not English either, so it takes a sign of another language too."""
    own = [texts for image in sample for texts in image.texts[:1]]
    prose = [
        _words(f"{each.title} {each.alt} {each.caption} {each.text[:CHARACTERS_READ]} {each.page_title}")
        for each in own
    ]
    words = [word for text, each in zip(prose, own, strict=True) for word in text + _words(" ".join(each.tags))]
    foreign = [word for word in words if not _is_english(word)]
    if len(foreign) <= fitting.least_not_english * len(words):
        return True
    if 2 * sum(not is_latin(word) for word in foreign) > len(foreign):
        return False
    return find_languages(prose, words, "", fitting) == ("en",) and not _is_in_one_other_language(prose, fitting)


def _is_english(word: str) -> bool:
    """The dictionary has "la" and "un" too."""
    return word in STOP_WORDS["en"] or (wordnet.knows(fold(word)) and not is_stop_word(word))


def _words(text: str) -> list[str]:
    return [word for word in split(text[:CHARACTERS_READ].lower()) if word[0].isalpha()]


def _is_in_one_other_language(prose: Sequence[list[str]], fitting: Fitting) -> bool:
    """For those that picdex has no dictionary of, such as Indonesian. Latin is the language of species' names."""
    sentences = [" ".join(words) for words in prose if len(words) >= SHORTEST_SENTENCE]
    if len(set(sentences)) < fitting.fewest_foreign_words:
        return False
    identifier = language_identifier()
    language, votes = Counter(identifier.classify(text)[0] for text in sentences).most_common(1)[0]
    return language not in ("en", "la") and votes >= fitting.least_not_english * len(prose)
