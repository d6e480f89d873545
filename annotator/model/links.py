"""The links by which one word may imply another: "poodle" implies "dog", and "surfer" may imply "surfboard".

A link is only a candidate. Whether it holds for an image depends on the image's other words: see keywords/implied.py.
"""

from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from annotator.arrays import Flags, Floats, Ints, best_first, rank_within, spread
from annotator.model.encoder import Encoder
from annotator.model.hypernyms import dictionary_pairs
from annotator.model.linear import Features, Weights, weigh
from annotator.model.rivals import find_rivals
from annotator.model.term_space import TermSpace
from annotator.model.vectors import as_stored, dot_products, main_terms, quantise, unit_rows
from annotator.text import wordnet
from annotator.text.lemmas import Spelling
from annotator.text.wordlists import SEXES
from annotator.text.wordnet import Kind
from annotator.text.words import FAMILIAR, IDENTITY, KIND, NAME

# How a link came about. A guess from a broad word holds only in running text, since tags list what is there.
BY_DICTIONARY, GUESS, GUESS_IN_PROSE = range(3)
NO_RIVAL = -1


class Links(Struct):
    """A link leads from a term of the vocabulary to a target, which the collection need not have."""

    starts: Ints  # where each term's links begin
    targets: Ints
    sorts: Ints
    odds: Floats  # log odds, before the image is looked at
    keys: list[str]  # from here on, an item for each target
    rows: Ints  # in the vocabulary, or -1
    meanings: tuple[NDArray[np.int8], Floats]  # quantised, like the next
    centroids: tuple[NDArray[np.int8], Floats]  # of its own images
    rivals: Ints  # a row of terms that speak against a guess

    def leading_from(self, rows: Ints) -> tuple[Ints, Ints]:
        """Every link from these terms, and the place of its term among them."""
        lengths = self.starts[rows + 1] - self.starts[rows]
        return spread(self.starts[rows], lengths), np.repeat(np.arange(len(rows)), lengths)

    @staticmethod
    def none(terms: int) -> "Links":
        nothing, vectors = np.zeros(0, np.int64), quantise(np.zeros((0, 0), np.float32))
        starts = np.zeros(terms + 1, np.int64)
        return Links(starts, nothing, nothing, vectors.steps, [], nothing, vectors, vectors, nothing.reshape(0, 0))


class Pairs(NamedTuple):
    """Links before they are weighed. Targets are rows of the vocabulary, or beyond it for other words."""

    terms: Ints
    targets: Ints
    sorts: Ints
    features: Features


class Candidates(NamedTuple):
    pairs: Pairs
    keys: list[str]
    meanings: Floats
    centroids: Floats
    rivals: dict[int, list[int]]


def find_candidate_links(
    space: TermSpace, spelling: Spelling, together: csr_matrix, encoder: Encoder | None
) -> Candidates:
    """Every link that passes the fixed rules. `together` counts the images that each two terms share."""
    traits, limits = space.vocabulary.traits, space.parameters.relations
    usable = ~space.junk & space.english & (traits[:, NAME] + traits[:, IDENTITY] == 0)
    usable &= traits[:, KIND] != Kind.COLOUR
    terms, targets, doubts, others = dictionary_pairs(space.english_keys, usable, limits)
    keys = [*space.keys, *others]
    if encoder is None:  # nothing can check a sense, so only main senses count
        sure, nothing = doubts == 0, np.zeros((len(keys), 0), np.float32)
        pairs = Pairs(terms[sure], targets[sure], np.full(sure.sum(), BY_DICTIONARY), {})
        return Candidates(pairs, keys, nothing, nothing, find_rivals(space, together, set()))

    texts = [wordnet.words()[key].partition("\t")[0] or key for key in others]
    encoded = np.vstack([space.encoded, as_stored(encoder.encode(texts))])
    meanings = unit_rows(encoded - space.mean_meaning)
    # A familiar word is a category of its own unless it is very near: nobody calls the sun a star.
    # Living things do nest as the dictionary has them.
    near = dot_products(encoded, encoded, terms, targets) >= limits.nearness_for_familiar * traits[terms, FAMILIAR]
    near |= np.isin(traits[terms, KIND], (Kind.PERSON, Kind.ANIMAL, Kind.PLANT))
    kinds = _by_dictionary(space, keys, meanings, terms[near], targets[near], doubts[near])
    guesses, centroids = _guesses(space, spelling, together, usable, meanings, set(zip(terms, targets, strict=True)))
    features = {
        name: np.concatenate([own.features.get(name, np.zeros(len(own.terms))) for own in (kinds, guesses)])
        for name in (*kinds.features, *guesses.features)
    }
    terms, targets, sorts = (np.concatenate(parts) for parts in zip(kinds[:3], guesses[:3], strict=True))
    centroids = np.vstack([centroids, np.zeros((len(others), centroids.shape[1]), np.float32)])
    rivals = find_rivals(space, together, set(guesses.targets.tolist()))
    return Candidates(Pairs(terms, targets, sorts, features), keys, meanings, centroids, rivals)


def weighed_links(space: TermSpace, found: Candidates, weights: Weights) -> tuple[Links, Ints]:
    """Each term's best links; and the place of each among the candidates."""
    pairs, limits = found.pairs, space.parameters.relations
    odds = np.full(len(pairs.terms), limits.unchecked_odds, np.float32)
    if pairs.features:
        by_sort = (weigh(pairs.features, weights[name]) for name in ("dictionary", "guess"))
        odds = np.where(pairs.sorts == BY_DICTIONARY, *by_sort)
        odds[pairs.sorts != BY_DICTIONARY] -= limits.multilingual_guess_cost * space.is_multilingual
    groups = 2 * pairs.terms + (pairs.sorts != BY_DICTIONARY)
    order = best_first(groups, odds)
    order = order[rank_within(groups[order]) < limits.most_links]
    used, targets = np.unique(pairs.targets[order], return_inverse=True)
    rivals = np.full((len(used), limits.most_rivals), NO_RIVAL)
    for own, row in zip(rivals, used.tolist(), strict=True):
        rows = found.rivals.get(row, [])
        own[: len(rows)] = rows
    links = Links(
        starts=np.searchsorted(pairs.terms[order], np.arange(len(space.keys) + 1)),
        targets=targets,
        sorts=pairs.sorts[order],
        odds=odds[order],
        keys=[found.keys[row] for row in used.tolist()],
        rows=np.where(used < len(space.keys), used, -1),
        meanings=quantise(found.meanings[used]),
        centroids=quantise(found.centroids[used]),
        rivals=rivals,
    )
    return links, order


def _by_dictionary(
    space: TermSpace, keys: list[str], meanings: Floats, terms: Ints, targets: Ints, doubts: Ints
) -> Pairs:
    """WordNet has a cisco as a fish. But to the encoder it is nothing like "fish" and the other kinds of fish."""
    limits, facts = (
        space.parameters.relations,
        [wordnet.facts_of(space.vocabulary.counterparts.get(key, key)) for key in keys],
    )
    used, target_of = np.unique(targets, return_inverse=True)
    shares = np.float32(space.vocabulary.traits[terms, FAMILIAR] + limits.least_familiar) * (doubts == 0)
    sums = meanings[used] + csr_matrix((shares, (target_of, terms)), (len(used), len(keys))) @ meanings
    along, squares = dot_products(meanings, sums, terms, target_of), np.einsum("ij,ij->i", sums, sums)[target_of]
    typical = (along - shares) / np.sqrt((squares - 2 * shares * along + shares**2).clip(1e-6))  # without itself
    kinds = np.array([own.kind if own else -1 for own in facts], np.int64)
    senses = np.array([len(own.senses + own.rare_senses) if own else 0 for own in facts])
    features = {
        "typical": typical,
        "doubt": doubts,
        "same_kind": kinds[terms] == kinds[targets],
        "noun": space.nounlike[terms],
        "senses": np.log1p(senses[terms]),
    }
    fit = typical >= limits.least_typical
    return Pairs(terms[fit], targets[fit], np.full(fit.sum(), BY_DICTIONARY), {n: v[fit] for n, v in features.items()})


def _guesses(
    space: TermSpace,
    spelling: Spelling,
    together: csr_matrix,
    usable: Flags,
    meanings: Floats,
    known: set[tuple[int, int]],
) -> tuple[Pairs, Floats]:
    """Words that go with a visible thing in this collection. Also gives the centroid of each term's images."""
    limits, facts = space.parameters.relations, [wordnet.facts_of(key) for key in space.english_keys]
    is_thing = np.array([bool(own and wordnet.is_plain_noun(own)) for own in facts], np.bool_)
    in_english = zip(space.terms, space.english_keys, strict=True)
    is_sexed = np.array([not SEXES.isdisjoint([*term.split(), key]) for term, key in in_english], np.bool_)
    guessable = usable & is_thing & ~is_sexed & (space.visible >= limits.least_visible)
    pairs, frequency = together.tocoo(), together.diagonal()
    fit = guessable[pairs.row] & usable[pairs.col] & (pairs.data >= limits.fewest_together)
    targets, terms, count = pairs.row[fit].astype(np.int64), pairs.col[fit].astype(np.int64), pairs.data[fit]
    share = (count - 0.5) / (frequency[terms] + 2)
    least_share = np.maximum(limits.least_share, limits.least_lift * frequency[targets] / max(1, space.sample.shape[0]))
    fit = (share >= least_share) & (count < frequency[terms])  # else it would find nothing more
    targets, terms, count, share = targets[fit], terms[fit], count[fit], share[fit]

    present, images = main_terms(space.sample), space.embed_centred(space.sample)
    sums = present.T @ images
    centroids = unit_rows(sums) * (np.isin(np.arange(len(sums)), targets) * frequency / (frequency + 3))[:, None]
    own = present.multiply(centroids.any(axis=1)).tocsr()
    own.eliminate_zeros()

    def of_the_rest(vectors: Floats) -> Floats:
        """The mean cosine of the target's vector to the images that a guess would add."""
        closeness = own.astype(np.float32)
        closeness.data = dot_products(images, vectors, own.tocoo().row, own.indices)
        shared = np.asarray((closeness.T.tocsr() @ present)[targets, terms]).ravel() if len(terms) else 0
        return np.asarray((dot_products(vectors, sums, targets, terms) - shared) / (frequency[terms] - count))

    def may_stand_in(term: int, target: int) -> bool:
        """No sibling, as a cat is of a dog, and nothing broader, as a sign is than a stop sign."""
        given, asked, words = facts[term], facts[target], space.terms[target].split()
        if (term, target) in known or wordnet.are_siblings(space.english_keys[term], space.english_keys[target]):
            return False
        if space.keys[term] in map(spelling.key_of, words) or space.terms[term].split()[-1] == words[-1]:
            return False
        return not (given and asked and wordnet.is_kind_of(asked, given))

    # Many a penguin is a baby, but the other babies have bottles and prams.
    fit = of_the_rest(meanings) >= limits.least_meaning_of_rest
    fit[fit] = list(map(may_stand_in, terms[fit].tolist(), targets[fit].tolist()))
    is_narrow = (share >= limits.least_share_in_tags) & (frequency[terms] <= frequency[targets])
    features = {"like_the_rest": of_the_rest(centroids)[fit]}
    return Pairs(terms[fit], targets[fit], np.where(is_narrow, GUESS, GUESS_IN_PROSE)[fit], features), centroids
