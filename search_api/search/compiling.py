"""From a query's words to matches, within a budget of related words: once, for both stores."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from msgspec import Struct, structs

from annotator.query.levels import TOP_LEVEL
from annotator.query.lexicon import Concept, Lexicon, Related
from search_api.query import MAX_QUERY_WORDS, BadQuery
from search_api.schema.document import Document
from search_api.schema.entries import suggestion_key
from search_api.search.parsing import Parsed
from search_api.stores.match import NOTHING, AllOf, AnyOf, Match, Phrase, Term, all_of, any_of, unscored

MAX_CLAUSES = 1000  # Elasticsearch may refuse more than 1,024
_BOOST_STEPS = 256  # sums of such fractions are exact, so they do not depend on the order of adding
ImagesWith = Callable[[str], float]  # about how many images have a key


class Compiled(Struct):
    """`everything` is `literal` and `related` together, which have no image in common."""

    literal: Match
    related: Match | None
    everything: Match
    concepts: Sequence[Concept]


def compile_words(
    parsed: Parsed, lexicon: Lexicon, view: str, exact: bool, filters: Sequence[Match], images_with: ImagesWith
) -> Compiled:
    text = " ".join(parsed.words)
    concepts = lexicon.concepts(text) if text else []
    if len(concepts) + len(parsed.phrases) + len(parsed.excluded) > MAX_QUERY_WORDS:
        raise _too_long()
    if exact:
        concepts, boosting = [structs.replace(concept, related=(), rivals=()) for concept in concepts], []
    else:
        concepts = [within_budget(concept, len(concepts), images_with) for concept in concepts]
        boosting = boosting_words(concepts, images_with)
        concepts = [_with_suggestion(concept, lexicon, view) for concept in concepts]

    required = (*(_phrase(phrase, lexicon) for phrase in parsed.phrases), *filters)
    if text and not (concepts or parsed.phrases or parsed.excluded):
        required = (NOTHING,)
    without = tuple(_excluded(words, lexicon) for words in parsed.excluded)
    quoted = tuple(literal_match(concept) for phrase in parsed.phrases for concept in lexicon.concepts(phrase))

    # With several words, which of them an image has says more than how much a related word weighs in it.
    stand_in = partial(_stand_in, flat=len(concepts) > 1 or is_common(concepts, images_with))
    own_words = tuple(map(literal_match, concepts))
    literal = AllOf((*own_words, *required), without, (*quoted, *map(stand_in, boosting)))
    whole = _suggestion(text, 1.0, lexicon, view) if len(concepts) > 1 and not exact else None
    if not (whole or any(concept.related for concept in concepts)):
        return _checked(Compiled(literal, None, literal, concepts))

    loose: Match = AllOf(tuple(_loose_match(concept, stand_in) for concept in concepts))
    if whole:
        rivals = tuple(Term(key) for concept in concepts for key in concept.rivals)
        loose = AnyOf((loose, AllOf((_term(whole.key, whole.boost),), rivals)))
        concepts = [*concepts, Concept(text, (), related=(whole,))]
    related = AllOf((loose, *required), (*without, unscored(AllOf(own_words))), quoted)
    return _checked(Compiled(literal, related, AllOf((loose, *required), without), concepts))


def literal_match(concept: Concept) -> Match:
    ways: list[Match] = [all_of([_term(key, concept.boost) for key in way]) for way in concept.ways]
    if concept.sequence:
        ways.append(Phrase(concept.sequence))
    return any_of(ways)


def related_by(document: Document, concepts: Sequence[Concept], lexicon: Lexicon, view: str) -> list[str]:
    """The words by which an image stood in for the concepts that it lacks. Its keys are not stored, so it is reread."""
    keys = {lexicon.key_of(term) for term, _ in document.derived.keywords}
    for texts in document.texts:
        keys |= lexicon.key_set(" ".join(texts.lines()))
    if filing := document.derived.filings.get(view):
        keys.update(suggestion_key(view, lexicon.key_of(term)) for term, _ in filing.suggested)
    lacking = [concept for concept in concepts if not any(keys.issuperset(way) for way in concept.ways)] or concepts
    stand_ins = [related for concept in lacking for related in concept.related]
    found = [related for related in stand_ins if related.key in keys]
    found = found or [related for related in stand_ins if keys.issuperset(lexicon.keys(related.display))]
    return list(dict.fromkeys(related.display for related in found))


def _with_suggestion(concept: Concept, lexicon: Lexicon, view: str) -> Concept:
    suggestion = _suggestion(concept.text, concept.boost, lexicon, view)
    return structs.replace(concept, related=(suggestion, *concept.related)) if suggestion else concept


def _suggestion(text: str, boost: float, lexicon: Lexicon, view: str) -> Related | None:
    key = lexicon.key_of(text)
    if not key or lexicon.guarded(text):
        return None
    return Related(suggestion_key(view, key), boost * QUERY.suggestion_boost, f"{text} (suggested)", sure=False)


def _loose_match(concept: Concept, stand_in: Callable[[Related], Term]) -> Match:
    ways = [literal_match(concept), *(stand_in(word) for word in concept.related if word.sure)]
    if unsure := [stand_in(word) for word in concept.related if not word.sure]:
        ways.append(all_of([any_of(unsure)], map(Term, concept.rivals)))
    return any_of(ways)


def _phrase(text: str, lexicon: Lexicon) -> Match:
    keys = " ".join(lexicon.keys(text)).strip("| ").split()
    return Phrase(tuple(keys)) if keys else NOTHING


def _excluded(text: str, lexicon: Lexicon) -> Match:
    if " " in text.strip():
        return _phrase(text, lexicon)
    concepts = lexicon.concepts(text)
    return unscored(all_of([literal_match(concept) for concept in concepts])) if concepts else NOTHING


def _stand_in(word: Related, flat: bool) -> Term:
    return _term(word.key, word.boost * (QUERY.flat_level if flat else 1), flat)


def _term(key: str, boost: float, flat: bool = False) -> Term:
    return Term(key, max(1, round(boost * _BOOST_STEPS)) / _BOOST_STEPS, flat)


def _checked(compiled: Compiled) -> Compiled:
    if max(count_clauses([compiled.literal]), count_clauses([compiled.related or NOTHING])) >= MAX_CLAUSES:
        raise _too_long()
    return compiled


def count_clauses(matches: Iterable[Match]) -> int:
    total = 0
    for match in matches:
        if isinstance(match, AllOf):
            total += count_clauses(match.parts + match.without + match.bonus)
        elif isinstance(match, AnyOf):
            total += count_clauses(match.parts)
        else:
            total += 1
    return total


def _too_long() -> BadQuery:
    return BadQuery("q", f"a query has at most {MAX_QUERY_WORDS} words")


class QuerySettings(Struct, frozen=True):
    """What one query may cost, and how the words that stand in for its own are weighed."""

    clauses: int = 400  # related words and rivals
    guessed_images: int = 20_000  # the most images that its unsure related words may occur in, together
    scored_images: int = 30_000  # the same for its own words and the related words that boost their matches
    weighed_images: int = 5_000  # if its own words occur in more, a related word counts the same in every image
    flat_level: float = TOP_LEVEL / 2  # what it then counts for
    suggestion_boost: float = 0.5  # of a suggested term, as a share of the word's own


QUERY = QuerySettings()


def within_budget(concept: Concept, concepts: int, images_with: ImagesWith) -> Concept:
    """One of a query's `concepts` with its best related words. An unsure word is safe only beside all its rivals."""
    guesses = _affordable(
        [word for word in concept.related if not word.sure], QUERY.guessed_images / concepts, images_with
    )
    related = [word for word in concept.related if word.sure or word in guesses]
    return structs.replace(concept, related=tuple(related[: max(0, QUERY.clauses // concepts - len(concept.rivals))]))


def boosting_words(concepts: Sequence[Concept], images_with: ImagesWith) -> list[Related]:
    """The related words that add to the score of a literal match."""
    related = sorted((word for concept in concepts for word in concept.related), key=lambda word: -word.boost)
    return _affordable(related, QUERY.scored_images - _own_images(concepts, images_with), images_with)


def is_common(concepts: Sequence[Concept], images_with: ImagesWith) -> bool:
    """Whether the query's own words occur in too many images to look up each related word's weight in each."""
    return _own_images(concepts, images_with) > QUERY.weighed_images


def _own_images(concepts: Sequence[Concept], images_with: ImagesWith) -> float:
    return sum(images_with(key) for concept in concepts for way in concept.ways for key in way)


def _affordable(words: Sequence[Related], images: float, images_with: ImagesWith) -> list[Related]:
    kept = []
    for word in words:
        if (cost := images_with(word.key)) <= images:
            kept.append(word)
            images -= cost
    return kept
