"""When a keyword counts as naming a label."""

from functools import lru_cache

from annotator import english
from annotator.lexicon import Lexicon
from indexer.evaluation.measures import Names


def names_by(lexicon: Lexicon) -> Names:
    """The same term in any case or inflection, or a phrase for a kind of it: "red fox", but not "sea lion"."""

    @lru_cache(100_000)
    def named(keyword: str) -> frozenset[str]:
        words = keyword.lower().split()
        compound = english.facts_of(" ".join(words)) if len(words) > 1 else None
        keys = {lexicon.key_of(keyword)}
        for start in range(1, len(words)):
            ending = " ".join(words[start:])
            head = english.facts_of(ending)
            if not compound or not head or compound is head or english.is_kind_of(compound, head):
                keys.add(lexicon.key_of(ending))
        return frozenset(keys)

    key_of = lru_cache(100_000)(lexicon.key_of)
    return lambda keyword, label: key_of(label) in named(keyword)
