"""When a keyword counts as naming a label."""

from functools import lru_cache

from annotator.query.lexicon import Lexicon
from annotator.text import wordnet
from indexer.evaluation.measures import Names


def names_by(lexicon: Lexicon) -> Names:
    """The same term in any case or inflection, or a phrase for a kind of it: "red fox", but not "sea lion"."""

    @lru_cache(100_000)
    def named(keyword: str) -> frozenset[str]:
        whole, words = lexicon.key_of(keyword), keyword.split()
        compound, keys = wordnet.facts_of(whole), {whole}
        for start in range(1, len(words)):
            ending = lexicon.key_of(" ".join(words[start:]))
            head = wordnet.facts_of(ending)
            if not compound or not head or wordnet.is_kind_of(compound, head):
                keys.add(ending)
        return frozenset(keys)

    key_of = lru_cache(100_000)(lexicon.key_of)
    return lambda keyword, label: key_of(label) in named(keyword)
