"""Which words may stand in for a query's word.

The dictionary gives the sure ones: synonyms and kinds. The collection gives guesses: words that only go with it.
"""

from collections import defaultdict
from itertools import pairwise

import msgspec
import numpy as np
from scipy.sparse import csr_matrix

from annotator.arrays import Floats, Ints, rank_within
from annotator.model.term_space import TermSpace
from annotator.model.vectors import dot_products, main_terms, unit_rows
from annotator.query.lexicon import Links
from annotator.text import wordnet
from annotator.text.lemmas import Spelling
from annotator.text.tokens import is_latin
from annotator.text.wordlists import SEXES
from annotator.text.wordnet import EXCLUSIVE_KINDS, Facts, Kind, are_siblings, is_plain_noun
from annotator.text.words import IDENTITY, KIND, NAME, NOUN, VISIBLE

Boosts = dict[int, float]  # by row
POOL = 600  # of each kind's commonest terms
TRIED = 20
_UNKNOWN = -1


def link_words(model: TermSpace, spelling: Spelling, together: csr_matrix) -> dict[str, bytes]:
    """Each key's encoded Links. `together` counts the images that each two terms share."""
    facts, limits = [wordnet.facts_of(key) for key in model.keys], model.parameters.relations
    sure = _kinds_and_synonyms(model, facts)
    guesses = _guesses(model, spelling, facts, together, sure)
    rivals = find_rivals(model, facts, together, {model.vocabulary.rows[key] for key in guesses})
    links = {}
    for key in sorted(sure.keys() | guesses.keys() | {model.keys[row] for row in rivals}):
        own = sure.get(key, {})
        boosts = guesses.get(key, {}) | own
        related = [(row, round(limits.scale * boost, 4), row in own) for row, boost in boosts.items()]
        against = [row for row in rivals.get(model.vocabulary.rows.get(key, -1), []) if row not in boosts]
        links[key] = msgspec.msgpack.encode(
            Links(sorted(related, key=lambda link: -link[1]), against[: limits.most_rivals])
        )
    return links


def _kinds_and_synonyms(model: TermSpace, facts: list[Facts | None]) -> dict[str, Boosts]:
    """Also for words that the collection lacks: "dog" finds its puppies."""
    traits, limits = model.vocabulary.traits, model.parameters.relations
    usable = ~model.junk & (traits[:, NAME] + traits[:, IDENTITY] == 0)
    under: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for other in np.flatnonzero(usable).tolist():
        if (own := facts[other]) and is_plain_noun(own):
            for sense, doubt in _senses_with_doubt(own):
                for above in [sense] if doubt == 2 else wordnet.ancestors(sense):
                    under[above].append((other, doubt))

    found: dict[str, Boosts] = {}
    for key in wordnet.keys_with_senses(under.keys()):
        broad, row = wordnet.facts_of(key), model.vocabulary.rows.get(key)
        if broad is None or not is_plain_noun(broad) or (row is not None and not usable[row]):
            continue
        boosts: Boosts = {}
        for sense, own_doubt in _senses_with_doubt(broad):
            narrow = [(other, max(doubt, own_doubt)) for other, doubt in under.get(sense, [])[: 5 * limits.most_sure]]
            likeness = _likeness(model, row, [other for other, _ in narrow])
            for (other, doubt), alike in zip(narrow, likeness, strict=True):
                if other != row and alike >= limits.cosines_by_sense[doubt]:
                    boosts[other] = limits.sure_boost * (0.5 + alike)
        if boosts:
            best = sorted(boosts, key=lambda other: -(boosts[other] ** 2) * model.frequency[other])[: limits.most_sure]
            found[key] = {other: boosts[other] for other in best}
    return found


def _senses_with_doubt(facts: Facts) -> list[tuple[int, int]]:
    if facts.kind == Kind.PERSON:
        # By their lesser senses a boy is a man, and a girl a baby.
        return [(sense, 0) for sense in facts.senses[:1]]
    likely = [(sense, min(1, place)) for place, sense in enumerate(facts.senses)]
    return likely + [(sense, 2) for sense in facts.rare_senses]


def _likeness(model: TermSpace, row: int | None, others: list[int]) -> list[float]:
    """Where the encoder cannot say, enough for the likeliest senses and no others."""
    if row is None or not model.encoded.shape[1]:
        return [sum(model.parameters.relations.cosines_by_sense[:2]) / 2] * len(others)
    likeness: list[float] = (model.encoded[others] @ model.encoded[row]).tolist()
    return likeness


def _least_shares(model: TermSpace, facts: list[Facts | None], language: str) -> tuple[Floats, Floats]:
    """The share that each term needs to be guessed, and to be guessed from. Infinite where it never may."""
    traits, limits = model.vocabulary.traits, model.parameters.relations
    barred = model.junk | (traits[:, NAME] + traits[:, IDENTITY] > 0) | (traits[:, KIND] == Kind.COLOUR)
    nouns = np.array([own is None or is_plain_noun(own) for own in facts], np.bool_) & (traits[:, NOUN] > 0)
    sexed = np.array([not SEXES.isdisjoint(term.split()) for term in model.terms], np.bool_)
    # In English text, a word that the dictionary lacks is most often a name.
    latin = np.array([is_latin(term) for term in model.terms], np.bool_)
    strange = ~model.english & latin & (language == "en")
    never = barred | ~nouns | sexed | (strange & (traits[:, VISIBLE] < limits.thing_visible))
    as_asked = np.select(
        [never, ~model.english, traits[:, KIND] == Kind.ANIMAL],
        [np.inf, limits.unchecked_share, limits.animal_share],
        limits.least_share,
    )
    return as_asked, np.select([barred, strange | sexed], [np.inf, limits.doubtful_share])


def _guesses(
    model: TermSpace, spelling: Spelling, facts: list[Facts | None], together: csr_matrix, sure: dict[str, Boosts]
) -> dict[str, Boosts]:
    pairs, limits = together.tocoo(), model.parameters.relations
    asked, given, count = pairs.row, pairs.col, pairs.data
    as_asked, as_given = _least_shares(model, facts, spelling.languages[0])
    frequency = together.diagonal()
    # A word that never stands without the query's word would find nothing more.
    fit = np.isfinite(as_asked)[asked] & np.isfinite(as_given)[given] & (count < frequency[given])
    asked, given, count = asked[fit], given[fit], count[fit]
    share = (count - 0.5) / (frequency[given] + 1)
    base = frequency[asked] / max(1, model.sample.shape[0])
    often = (count >= limits.fewest_together) & (
        share >= np.minimum(limits.least_lift * base, base + limits.enough_gain)
    )
    seldom = (
        (model.visible[given] >= limits.seldom_visible)
        & (share >= limits.seldom_lift * base)
        & (frequency[asked] >= limits.fewest_together)
        & bool(model.encoded.shape[1])
    )
    # A topic such as music takes in all the siblings of a guitar.
    is_topic = (model.visible[given] < limits.topic_visible) & (model.nounlike[given] > limits.topic_noun)
    swamps = is_topic & (model.visible[asked] > limits.thing_visible) & (frequency[given] > 2 * frequency[asked])
    fit = (share >= np.maximum(as_asked[asked], as_given[given])) & (often | seldom) & ~swamps
    asked, given, count, share, often = asked[fit], given[fit], count[fit], share[fit], often[fit]
    by_use, by_meaning = (dot_products(each, each, asked, given) for each in (model.pmi_vectors, model.meaning))
    boost = by_use.clip(0) * np.sqrt((share - base[fit]).clip(0)) * (0.5 + limits.meaning_boost * by_meaning.clip(0))
    fit = (boost >= limits.least_boost) & (often | (by_meaning >= limits.seldom_cosine))
    asked, given, count, share, boost = asked[fit], given[fit], count[fit], share[fit], boost[fit]
    fit = _likeness_of_the_rest(model, asked, given, count) >= limits.least_image_likeness
    asked, given, count, share, boost = asked[fit], given[fit], count[fit], share[fit], boost[fit]
    order = np.lexsort((-boost * (frequency[given] - count) ** limits.novelty_power, asked))
    order = order[rank_within(asked[order]) < 2 * limits.most_guesses]

    found: dict[str, Boosts] = {}
    for start, end in pairwise([*np.flatnonzero(np.diff(asked[order], prepend=-1)).tolist(), len(order)]):
        at = order[start:end]
        row = int(asked[at[0]])
        key, own = model.keys[row], facts[row]
        boosts: Boosts = {}
        # "Fire hydrant" is no search for fire.
        modifiers = {spelling.key_of(word) for word in model.terms[row].split()[:-1]}
        for other, value, part in zip(given[at].tolist(), boost[at].tolist(), share[at].tolist(), strict=True):
            if (
                len(boosts) < limits.most_guesses
                and other not in sure.get(key, ())
                and model.keys[other] not in modifiers
            ):
                theirs, may_be_kind = facts[other], part >= limits.kind_share and frequency[other] < frequency[row]
                siblings = are_siblings(key, model.keys[other])
                if not (own and theirs) or _may_stand_in(own, theirs, siblings, may_be_kind, limits.kind_generality):
                    boosts[other] = value
        if boosts:
            found[key] = _within_reach(model, row, boosts)
    return found


def _likeness_of_the_rest(model: TermSpace, asked: Ints, given: Ints, count: Floats) -> Floats:
    """How much the images that a guess would add look like the asked word's own: 0 as any image, 1 as its own.

    Many a penguin is a baby, but the other babies have bottles and prams.
    """
    if not len(asked):
        return np.zeros(0, np.float32)
    present = main_terms(model.sample)
    images = model.embed(model.sample)
    images = unit_rows(images - images.mean(axis=0))
    sums = present.T @ images
    centres = unit_rows(sums)
    closeness = present.copy()
    rows = np.repeat(np.arange(present.shape[0]), np.diff(present.indptr))
    closeness.data = dot_products(images, centres, rows, present.indices)
    shared = np.asarray((closeness.T.tocsr() @ present)[asked, given]).ravel()
    sizes = np.bincount(present.indices, minlength=len(sums))
    rest = (dot_products(centres, sums, asked, given) - shared) / (sizes[given] - count)
    own = np.linalg.norm(sums, axis=1)[asked] / sizes[asked]
    return np.asarray(rest / np.maximum(own, 1e-6), np.float32)


def _within_reach(model: TermSpace, row: int, boosts: Boosts) -> Boosts:
    """The strongest guesses, until they would bury the word's own images under others."""
    best = sorted(boosts, key=lambda other: -boosts[other])
    reach = np.cumsum(model.frequency[best]) - model.frequency[best]
    limit = model.frequency[row] + model.parameters.relations.reach * model.sample.shape[0]
    return {other: boosts[other] for other, before in zip(best, reach, strict=True) if before < limit}


def _may_stand_in(asked: Facts, given: Facts, siblings: bool, may_be_kind: bool, margin: float) -> bool:
    if siblings:
        # WordNet has a rose as a shrub and not a flower; where roses are called flowers, the collection knows better.
        return asked.kind in (Kind.PLANT, Kind.FOOD) and asked.general > given.general + margin and may_be_kind
    # A mammal that is not called a cat is most likely one of the cat's siblings.
    return asked.kind not in EXCLUSIVE_KINDS or not wordnet.is_kind_of(asked, given)


def find_rivals(
    model: TermSpace, facts: list[Facts | None], together: csr_matrix, wanted: set[int]
) -> dict[int, list[int]]:
    """For the wanted rows, and for every animal, vehicle and the like. The likeliest to be met come first."""
    kinds = np.where([own is None for own in facts], _UNKNOWN, model.vocabulary.traits[:, KIND]).astype(np.int64)
    is_noun = np.array([own is None or is_plain_noun(own) for own in facts], np.bool_) & ~model.junk
    found, meaning, limits = {}, model.meaning, model.parameters.relations
    for kind in np.unique(kinds).tolist():
        members = np.flatnonzero((kinds == kind) & is_noun)
        exclusive = kind in EXCLUSIVE_KINDS
        rows, pool = members if exclusive else members[np.isin(members, list(wanted))], members[:POOL]
        by_use = model.pmi_vectors[rows] @ model.pmi_vectors[pool].T
        alike = (by_use + meaning[rows] @ meaning[pool].T + 0.5).clip(0.1)
        scores = alike**2 * model.frequency[pool] ** 0.5
        if not exclusive:
            # A sink and a toilet are of a kind, but one is no sign that the other is absent.
            by_chance = np.outer(model.frequency[rows], model.frequency[pool]) / model.sample.shape[0]
            scores *= together[rows][:, pool].toarray() < limits.companion_lift * by_chance
        if kind == _UNKNOWN:
            scores *= by_use >= limits.rival_cosine
        for row, own, best in zip(
            rows.tolist(), scores, np.argsort(-scores, axis=1, kind="stable")[:, :TRIED], strict=True
        ):
            tried = [other for other in pool[best[own[best] > 0]].tolist() if other != row]
            found[row] = [o for o in tried if kind == _UNKNOWN or are_siblings(model.keys[row], model.keys[o])]
    return found
