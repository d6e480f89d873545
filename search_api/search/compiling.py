"""From a query's words to the matches of each tier: once, for both stores."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct, structs

from annotator.query.levels import implied_key
from annotator.query.lexicon import Concept, Keys, Lexicon
from search_api.query import MAX_QUERY_WORDS, BadQuery
from search_api.replies import TierName
from search_api.schema.facts import name_label
from search_api.search.parsing import Parsed
from search_api.stores.match import (
    NOTHING,
    AllOf,
    Among,
    AnyOf,
    Label,
    Match,
    Phrase,
    Term,
    all_of,
    any_of,
    split_labels,
    unscored,
)

MAX_CLAUSES = 1000  # Elasticsearch may refuse more than 1,024
MOST_SYNONYMS = 200  # of all a query's words
_BOOST_STEPS = 256  # sums of such fractions are exact, so they do not depend on the order of adding

Expand = Callable[[tuple[Concept, ...]], Mapping[str, float]]  # to the keys of a wide search, with their weights
Describe = Callable[[str, tuple[Concept, ...]], Sequence[Among]]  # to the images whose pictures fit the words


class Tier(Struct):
    """`so_far` matches this tier and all before it, and `own` this one alone."""

    name: TierName
    own: Match
    so_far: Match


class Compiled(Struct):
    """The first tier is the literal one. Another is there only if it may hold something."""

    tiers: list[Tier]
    concepts: Sequence[Concept] = ()
    expansion: Mapping[str, float] = {}

    @classmethod
    def without_words(cls, filters: Sequence[Match]) -> "Compiled":
        return cls([Tier("literal", AllOf(tuple(filters)), AllOf(tuple(filters)))])


def compile_words(
    parsed: Parsed,
    lexicon: Lexicon,
    occurs: Callable[[Match], bool],
    filters: Sequence[Match] = (),
    exact: bool = False,
    expand: Expand | None = None,
    describe: Describe | None = None,
) -> Compiled:
    """With `expand`, there is a wide tier. `occurs` tells whether any image of the collection matches."""
    text = " ".join(parsed.words)
    concepts = lexicon.concepts(text) if text else []
    if len(concepts) + len(parsed.phrases) + len(parsed.excluded) > MAX_QUERY_WORDS:
        raise _too_long()
    # A phrase is slow to look for and seldom there, so it is asked for once and for all.
    concepts = [structs.replace(c, apart=tuple(k for k in c.apart if occurs(Phrase(k)))) for c in concepts]
    phrases = tuple(_phrase(phrase, lexicon) for phrase in parsed.phrases)
    if text and not (concepts or parsed.phrases):
        phrases = (NOTHING,)
    without = tuple(_excluded(words, lexicon) for words in parsed.excluded)
    quoted = tuple(literal_match(concept) for phrase in parsed.phrases for concept in lexicon.concepts(phrase))

    wanted: dict[TierName, tuple[Match, ...]] = {"literal": (*map(literal_match, concepts), *phrases)}
    if not exact and any(concept.implied or concept.synonyms for concept in concepts):
        wanted["related"] = (*(_loose_match(concept, len(concepts)) for concept in concepts), *phrases)
    expansion = expand(tuple(concepts)) if expand and concepts and not exact else None
    if expansion is not None:
        pictured = describe(text, tuple(concepts)) if describe else ()
        wanted["wide"] = (*_wide_matches(concepts, expansion, pictured), *phrases)
    if name := _name_match(parsed, concepts, lexicon):
        wanted = {tier: (AnyOf((name, all_of(parts))),) for tier, parts in wanted.items()}

    tiers: list[Tier] = []
    earlier: tuple[Match, ...] = ()
    for tier, parts in wanted.items():
        own = AllOf((*parts, *filters), without + earlier, quoted)
        if count_clauses([own]) >= MAX_CLAUSES:
            raise _too_long()
        tiers.append(Tier(tier, own, AllOf(own.parts, without)))
        earlier = (unscored(AllOf(parts)),)
    return Compiled(tiers, concepts, expansion or {})


def literal_match(concept: Concept) -> Match:
    ways: list[Match] = [all_of([_term(key, concept.boost) for key in way]) for way in concept.ways]
    ways += [AllOf((Phrase(keys), _term(keys[-1], concept.boost))) for keys in concept.apart]
    if concept.sequence:
        ways.append(Phrase(concept.sequence))
    return any_of(ways)


def _loose_match(concept: Concept, concepts: int) -> Match:
    keys: Keys = (*map(implied_key, concept.implied), *concept.synonyms[: MOST_SYNONYMS // concepts])
    return any_of([literal_match(concept), *(_term(key, concept.boost) for key in keys)])


def _wide_matches(
    concepts: Sequence[Concept], expansion: Mapping[str, float], pictured: Sequence[Among]
) -> list[Match]:
    """The query's words will do, or those near them, or the picture. But nothing stands in for who a person is."""
    loose = [_loose_match(concept, len(concepts)) for concept in concepts]
    required = [match for match, concept in zip(loose, concepts, strict=True) if concept.is_identity]
    return [any_of([*loose, *(_term(key, weight) for key, weight in expansion.items()), *pictured]), *required]


def _name_match(parsed: Parsed, concepts: Sequence[Concept], lexicon: Lexicon) -> Match | None:
    """The whole query as an id or a file's name, unless it is ordinary words, which are faster without."""
    texts = [" ".join(parsed.words)] * bool(parsed.words) + parsed.phrases
    if len(texts) != 1:
        return None
    is_ordinary = texts[0].replace(" ", "").isalpha() and all(map(lexicon.images_with, concepts))
    return None if is_ordinary else Label(name_label(texts[0]))


def _phrase(text: str, lexicon: Lexicon) -> Match:
    return any_of(map(Phrase, lexicon.spellings(text)))


def _excluded(text: str, lexicon: Lexicon) -> Match:
    if " " in text.strip():
        return _phrase(text, lexicon)
    concepts = lexicon.concepts(text)
    return unscored(all_of([literal_match(concept) for concept in concepts])) if concepts else NOTHING


def _term(key: str, boost: float) -> Term:
    return Term(key, max(1, round(boost * _BOOST_STEPS)) / _BOOST_STEPS)


def count_clauses(matches: Iterable[Match]) -> int:
    total = 0
    for match in matches:
        if isinstance(match, AllOf):
            total += count_clauses(match.parts + match.without + match.bonus)
        elif isinstance(match, AnyOf):
            labels, others = split_labels(match.parts)
            total += bool(labels) + count_clauses(others)
        else:
            total += 1
    return total


def _too_long() -> BadQuery:
    return BadQuery("q", f"a query has at most {MAX_QUERY_WORDS} words")
