"""Derives annotator/data/translations.tsv.gz with the multilingual encoder, so the table is model-labelled.

python -m fitting.translations

wordfreq says which words of a language are common, and simplemma gives their lemmas.
"""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import structs
from wordfreq import top_n_list

from annotator.model.encoder import load_encoder, pivot_of
from annotator.model.multilingual.matching import match_words
from annotator.model.vectors import unit_rows
from annotator.parameters import Counterparts
from annotator.settings import LANGUAGES, MULTILINGUAL_ENCODER
from annotator.text import wordnet
from annotator.text.languages import in_a_phrase, is_stop_word_in, lemma_of
from annotator.text.lemmas import is_stop_word
from annotator.text.tokens import fold, is_latin
from annotator.text.translations import IDENTITY, UNSURE
from fitting.wordnet_tables import write

COMMON_FORMS = {language: 20_000 for language in LANGUAGES if language != "en"} | dict.fromkeys(
    ("ar", "he", "ja", "ko", "zh"), 10_000
)
LIMITS = structs.replace(Counterparts(), sure_cosine=0.75, mutual_margin=0.06)  # stricter, as no text settles a sense
LEAST_VISIBLE = 0.3  # for a noun's other forms to be listed, or a translation that is not sure


def forms_by_lemma(language: str) -> dict[str, list[str]]:
    found = defaultdict(list)
    for word in top_n_list(language, COMMON_FORMS[language]):
        if not word.isalpha() or is_stop_word(word):
            continue
        if language not in LANGUAGES:
            lemma = None if is_latin(word) else word
        else:
            lemma = lemma_of(word, language) if len(word) > 2 and not is_stop_word_in(word, language) else None
        if lemma and (language == "de" or not lemma[0].isupper()):
            found[lemma].append(word)
    return found


def readings(language: str) -> Iterator[tuple[str, str]]:
    """Words and what the table says of each. The first for a word holds."""
    encoder, forms = load_encoder(MULTILINGUAL_ENCODER), forms_by_lemma(language)
    pivot = pivot_of(encoder)
    vectors = unit_rows(encoder.encode([in_a_phrase(lemma, language) for lemma in forms]) - pivot.mean)
    matches = match_words(list(forms), vectors, language, encoder, pivot, LIMITS)
    for (lemma, own), match in zip(forms.items(), matches, strict=True):
        is_visible = bool(match.key) and wordnet.facts_of(match.key).visible >= LEAST_VISIBLE
        if match.is_identity:
            yield from ((word, IDENTITY) for word in (lemma, *own))
        elif match.is_sure:
            yield from ((word, match.key) for word in (lemma, *own * is_visible))
        elif is_visible and match.cosine >= LIMITS.least_cosine:
            yield lemma, match.key + UNSURE


def main() -> None:
    table: dict[str, dict[str, str]] = defaultdict(dict)
    for language in COMMON_FORMS:
        for word, english in readings(language):
            table[fold(word)].setdefault(language, english)
    write("translations", ([word, [f"{code}:{own[code]}" for code in own]] for word, own in sorted(table.items())))


if __name__ == "__main__":
    main()
