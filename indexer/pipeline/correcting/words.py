"""Adds and removes an image's words once it is annotated, so that its other keywords stay as they were."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from msgspec import structs
from scipy.sparse import csr_matrix

from annotator.explanation import Candidate, Explanation
from annotator.keywords.annotate import Annotated, annotate
from annotator.keywords.seen import SeenWord
from annotator.query.levels import TOP_LEVEL, implied_key
from annotator.query.lexicon import Lexicon
from annotator.text.lemmas import LONGEST_PHRASE, join_keys
from annotator.text.tokens import BREAK, split
from annotator.text.words import word_token
from annotator.texts import Texts
from search_api.schema.corrections import SURE
from search_api.schema.document import Corrections, Document, Source

_IMPLIED = implied_key("")


class Words(NamedTuple):
    """One image's row of `Annotated`."""

    keywords: list[tuple[str, float]]
    words: str
    levels: dict[str, int]


def with_corrected_words(annotated: Annotated, documents: Sequence[Document]) -> Annotated:
    """The documents' annotations as people corrected them. Whatever else adds words must come before this."""
    corrected = {
        row: made
        for row, document in enumerate(documents)
        if (made := document.corrections) and (made.added_keywords or made.removed_keywords)
    }
    if not corrected:
        return annotated
    model, lexicon = annotated.model, annotated.model.lexicon
    as_tags = ((documents[row].id, Texts(tags=tuple(made.added_keywords))) for row, made in corrected.items())
    added = annotate(model, [Document(id, Source(texts=[texts])) for id, texts in as_tags], cut=False)
    keywords, words, levels = list(annotated.keywords), list(annotated.words), list(annotated.levels)
    counts, seen, refuted = annotated.counts.copy(), list(annotated.seen), list(annotated.refuted)
    for (row, made), implied in zip(corrected.items(), added.levels, strict=True):
        before = Words(keywords[row], words[row], levels[row])
        after = _with(_without(before, made.removed_keywords, lexicon), made.added_keywords, implied, lexicon)
        for word in made.removed_keywords:  # an added word may imply it
            after.levels.pop(implied_key(lexicon.key_of(word)), None)
        keywords[row], words[row], levels[row] = after
        seen[row] = _still_seen(seen[row], made, after.levels, lexicon)
        refuted[row] = [key for key in refuted[row] if key not in map(lexicon.key_of, made.added_keywords)]
        lost, own = before.levels.keys() - after.levels.keys(), slice(*counts.indptr[row : row + 2])
        lost |= {key for word in annotated.seen[row] if word not in seen[row] for key in word.keys}
        counts.data[own] *= np.array([model.keys[term] not in lost for term in counts.indices[own]], bool)
    ones = np.ones(len(corrected), counts.dtype)
    placing = csr_matrix((ones, (list(corrected), np.arange(len(corrected)))), (len(documents), len(corrected)))
    counts = counts + placing @ added.counts
    counts.sort_indices()
    return replace(annotated, keywords=keywords, words=words, levels=levels, counts=counts, seen=seen, refuted=refuted)


def _still_seen(
    seen: Sequence[SeenWord], made: Corrections, levels: dict[str, int], lexicon: Lexicon
) -> list[SeenWord]:
    """A removed thing goes under all its names, from `levels` too. The picture still shows the others."""
    removed, left = set(map(lexicon.key_of, made.removed_keywords)), []
    for word in seen:
        if removed.isdisjoint(word.keys):
            left.append(word)
            word.weigh_in(levels)
        else:
            for key in word.keys:
                levels.pop(implied_key(key), None)
    return left


def corrected_explanation(explanation: Explanation, document: Document, lexicon: Lexicon) -> Explanation:
    """With a person's verdict in place of picdex's, for the words that they added or removed."""
    made = document.corrections or Corrections()
    own = {lexicon.key_of(each.term): each for each in explanation.candidates}

    def decided(word: str, side: Literal["kept", "dropped"], score: float, reason: str) -> Candidate:
        old = own.get(lexicon.key_of(word))
        return Candidate(word, old.fields if old else (), old.count if old else 0, None, side, score, reason)

    named = set(map(lexicon.key_of, made.added_keywords + made.removed_keywords))
    candidates = [
        *(decided(word, "kept", SURE, "added by a person") for word in made.added_keywords),
        *(each for each in explanation.candidates if lexicon.key_of(each.term) not in named),
        *(
            decided(word, "dropped", 0, "removed by a person")
            for word in made.removed_keywords
            if lexicon.key_of(word) in own
        ),
    ]
    return structs.replace(explanation, candidates=candidates)


def _with(image: Words, added: Sequence[str], implied: dict[str, int], lexicon: Lexicon) -> Words:
    """The added words lead, whatever picdex thinks of them. `implied` has the levels that annotating gives them."""
    keys = {lexicon.key_of(word) for word in added}
    others = [keyword for keyword in image.keywords if lexicon.key_of(keyword[0]) not in keys]
    own = (key for word in added for concept in lexicon.concepts(word) for way in concept.ways[:1] for key in way)
    levels = image.levels | {key: max(level, image.levels.get(key, 0)) for key, level in implied.items()}
    levels |= dict.fromkeys([*keys, *own], TOP_LEVEL)
    return Words([*((word, SURE) for word in added), *others], _followed_by(image.words, added, lexicon), levels)


def _without(image: Words, removed: Sequence[str], lexicon: Lexicon) -> Words:
    """Takes out the words, the parts and phrases that stood only with them, and what they alone implied."""
    lost = {lexicon.key_of(word) for word in removed}
    keywords = [keyword for keyword in image.keywords if lexicon.key_of(keyword[0]) not in lost]
    kept = {lexicon.key_of(term) for term, _ in keywords}
    tokens = image.words.split()
    spans = list(_spans(tokens))
    gone = {at for span, key in spans if key in lost for at in span}
    standing = kept | {key for span, key in spans if gone.isdisjoint(span)}
    lost |= {key for span, key in spans if not gone.isdisjoint(span)} - standing
    lost |= {key for word in removed for key in lexicon.keys(word)} - standing
    left = image.levels.keys() - lost
    heads = _heads(removed, lexicon) - _heads([term for term, _ in keywords], lexicon)

    def is_implied_by_them(key: str) -> bool:
        sources = {lexicon.term_keys[row] for row, _, _ in lexicon.relatives(key).terms}
        return key in lost or key in heads or (not sources.isdisjoint(lost) and sources.isdisjoint(left))

    levels = {
        key: level
        for key, level in image.levels.items()
        if key in left and not (key.startswith(_IMPLIED) and is_implied_by_them(key.removeprefix(_IMPLIED)))
    }
    words = " ".join(BREAK if at in gone else token for at, token in enumerate(tokens))
    broken = {key for span, key in spans if not gone.isdisjoint(span)}
    whole = [term for term, _ in keywords if lexicon.key_of(term) in broken]
    return Words(keywords, _followed_by(words, whole, lexicon), levels)


def _spans(tokens: Sequence[str]) -> Iterator[tuple[range, str]]:
    """The places and the key of each run of words that could be a keyword. Unspaced scripts go by character."""
    for start in range(len(tokens)):
        for end in range(start + 1, min(len(tokens), start + 2 * LONGEST_PHRASE) + 1):
            if tokens[end - 1] == BREAK:
                break
            yield range(start, end), join_keys(tokens[start:end])


def _heads(terms: Sequence[str], lexicon: Lexicon) -> set[str]:
    return {word_token(word, lexicon.spelling).head for term in terms for word in split(term) if word != BREAK}


def _followed_by(words: str, terms: Sequence[str], lexicon: Lexicon) -> str:
    return " ".join([words, *(key for term in terms for key in (BREAK, *lexicon.keys(term)))])
