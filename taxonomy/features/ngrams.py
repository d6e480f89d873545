"""The paper's features: tf-idf of the word and character n-grams in a term's top results."""

import numpy as np
from msgspec import Struct

from annotator.model.word_model import WordModel
from taxonomy.arrays import Floats, Sparse, as_sparse, batches, from_entries, presence, quantised, with_values
from taxonomy.features.queries import Queries
from taxonomy.parameters import Parameters


class GramSpace(Struct, tag=True):
    grams: Sparse  # words by the feature terms that they hold, each weighted by its idf

    def project(self, model: WordModel, weighted: Sparse, parameters: Parameters) -> Floats:
        """Unit n-gram vectors of tf-idf rows."""
        return quantised((with_values(weighted, weighted.data / model.idf[weighted.indices]) @ self.grams).toarray())


def fit_grams(queries: Queries) -> tuple[GramSpace, Floats]:
    """The view's vocabulary of the most frequent feature terms, and each query's features."""
    sample = queries.sample
    in_results = presence(queries.results) @ as_sparse(sample.model.sample)
    grams = _grams_of_words(sample.model)
    totals = in_results.sum(axis=0) @ grams
    grams = grams[:, np.sort(np.argsort(-totals, kind="stable")[: sample.parameters.features.ngram_vocabulary])]
    counts = np.zeros((len(queries.texts), grams.shape[1]), np.float32)
    for rows in batches(*counts.shape):
        counts[rows] = (in_results[rows] @ grams).toarray()
    idf = np.log((len(counts) + 1) / np.maximum(1, np.count_nonzero(counts, axis=0))).astype(np.float32)
    return GramSpace(with_values(grams, grams.data * idf[grams.indices])), quantised(counts * idf)


def _grams_of_words(model: WordModel) -> Sparse:
    """The vocabulary's words and phrases are the word n-grams; each also holds its runs of two and three letters."""
    numbers: dict[str, int] = {}
    words, grams = [], []
    for word, term in enumerate(model.terms):
        runs = [term[at : at + size] for size in (2, 3) for at in range(len(term) - size + 1)]
        for gram in [f"={term}", *runs]:
            words.append(word)
            grams.append(numbers.setdefault(gram, len(numbers)))
    return from_entries(np.ones(len(words)), words, grams, (len(model.terms), len(numbers)))
