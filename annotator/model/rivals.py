"""A word's rivals: the alternatives that stand where it would, as a dog on the sofa does for a cat."""

import numpy as np
from scipy.sparse import csr_matrix

from annotator.model.term_space import TermSpace
from annotator.text.wordnet import EXCLUSIVE_KINDS, are_siblings, facts_of, is_plain_noun
from annotator.text.words import KIND

POOL = 600  # of each kind's commonest terms
TRIED = 20
_UNKNOWN = -1


def find_rivals(model: TermSpace, together: csr_matrix, wanted: set[int]) -> dict[int, list[int]]:
    """For the wanted rows, and for every animal, vehicle and the like. The likeliest to be met come first."""
    facts = [facts_of(key) for key in model.english_keys]
    kinds = np.where([own is None for own in facts], _UNKNOWN, model.vocabulary.traits[:, KIND]).astype(np.int64)
    is_noun = np.array([own is not None and is_plain_noun(own) for own in facts], np.bool_) & ~model.junk
    found, meaning, limits = {}, model.meaning, model.parameters.relations
    for kind in np.unique(kinds[kinds != _UNKNOWN]).tolist():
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
        for row, own, best in zip(
            rows.tolist(), scores, np.argsort(-scores, axis=1, kind="stable")[:, :TRIED], strict=True
        ):
            tried = [other for other in pool[best[own[best] > 0]].tolist() if other != row]
            siblings = [o for o in tried if are_siblings(model.english_keys[row], model.english_keys[o])]
            found[row] = siblings[: limits.most_rivals]
    return found
