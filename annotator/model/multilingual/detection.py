"""Finds the languages of a collection."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from annotator.parameters import Fitting
from annotator.settings import LANGUAGES
from annotator.text import wordnet
from annotator.text.cjk import is_unspaced
from annotator.text.languages import is_semitic, lemma_of
from annotator.text.lemmas import is_stop_word
from annotator.text.tokens import fold
from annotator.text.wordlists import STOP_MASKS, STOP_WORDS

MOST_LANGUAGES = 4
_VOTED_FOR = [language for language in STOP_WORDS if language in LANGUAGES]


def find_languages(prose: Sequence[list[str]], words: Sequence[str], given: str, fitting: Fitting) -> tuple[str, ...]:
    """The `given` one, then the commonest first, from lower-case texts and words. English is always among them."""
    voted = _by_stop_words(prose, fitting.language_share)
    main = given or (_by_letters(words, fitting) if voted[:1] in ([], ["en"]) else "")
    return tuple(dict.fromkeys(filter(None, [main, *voted[:MOST_LANGUAGES], "en"])))


def _by_stop_words(prose: Sequence[list[str]], least_share: float) -> list[str]:
    votes: Counter[str] = Counter()
    texts = [{word for word in words if word in STOP_MASKS} for words in prose]
    # "Un perro en la" is as French as it is Spanish, so a tie goes to the language that fits all the texts best.
    uses = Counter(word for stop_words in texts for word in stop_words)
    ranked = sorted(_VOTED_FOR, key=lambda language: -sum(uses[word] for word in STOP_WORDS[language]))
    for stop_words in texts:
        if any(not STOP_MASKS[word] & 1 and is_stop_word(word) for word in stop_words):
            votes[max(ranked, key=lambda language: len(stop_words & STOP_WORDS[language]))] += 1
        elif any(STOP_MASKS[word] & 1 for word in stop_words):
            votes["en"] += 1
    return [name for name, count in votes.most_common() if count >= least_share * len(prose)]


def _by_letters(words: Sequence[str], fitting: Fitting) -> str:
    """For tags and titles, which have no stop words. A guess counts only if that language's dictionary bears it out."""
    spaced = (word for word in words if word.isalpha() and not (is_unspaced(word) or is_semitic(word)))
    foreign = [word for word in spaced if not (word in STOP_WORDS["en"] or wordnet.knows(fold(word)))]
    if len(set(foreign)) < fitting.fewest_foreign_words or len(foreign) < fitting.foreign_share * len(words):
        return ""
    identifier = language_identifier()
    identifier.set_languages([language for language in LANGUAGES if language != "en"])
    language: str = identifier.classify(" ".join(foreign))[0]
    known = sum(lemma_of(word, language) is not None for word in foreign)
    return language if known >= fitting.foreign_share * len(words) else ""


def language_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_pickled_model(MODEL_FILE)
