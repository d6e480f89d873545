"""Which words may stand in for a query's word."""

from scipy.sparse import csr_matrix

from annotator.model import WordModel


def link_words(model: WordModel, together: csr_matrix) -> dict[str, bytes]:
    return {}
