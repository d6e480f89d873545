"""Word vectors: the paper's discounted PMI, and vectors fitted so that counts times vectors imitate the encoder."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from annotator.arrays import Floats

PMI_DIMENSIONS = 128
MOST_CONTEXTS = 4_000
MOST_WORDS_AN_IMAGE = 56
RIDGE_STEPS = 12
_BLOCK = 256  # rows at a time, to bound memory


def unit_rows(vectors: np.ndarray) -> Floats:
    """Rows of zeros stay so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return np.asarray(vectors / np.maximum(lengths, 1e-6), np.float32)


def dot_products(these: Floats, those: Floats, first: np.ndarray, second: np.ndarray) -> Floats:
    """Of pairs of rows."""
    blocks = [slice(start, start + _BLOCK) for start in range(0, max(1, len(first)), _BLOCK)]
    return np.concatenate([np.einsum("ij,ij->i", these[first[at]], those[second[at]]) for at in blocks])


def main_terms(counts: csr_matrix) -> csr_matrix:
    """Ones for each image's most mentioned terms, so that pairs grow no faster than images."""
    present = counts.copy()
    for image in np.flatnonzero(np.diff(counts.indptr) > MOST_WORDS_AN_IMAGE).tolist():
        row = present.data[present.indptr[image] : present.indptr[image + 1]]
        row[np.argsort(-row, kind="stable")[MOST_WORDS_AN_IMAGE:]] = 0
    present.eliminate_zeros()
    present.data[:] = 1
    return present


def discounted_pmi(together: csr_matrix) -> csr_matrix:
    """The paper's equations 2 to 4, with the logarithm, for words by contexts. Negative values are left out."""
    words, contexts = (np.asarray(together.sum(axis), np.float32).ravel() for axis in (1, 0))
    total, pmi = np.float32(words.sum()), together.astype(np.float32)
    for first in range(0, len(words), _BLOCK):
        starts = pmi.indptr[first : first + _BLOCK + 1]
        counts = pmi.data[starts[0] : starts[-1]]
        word, context = (
            np.repeat(words[first : first + _BLOCK], np.diff(starts)),
            contexts[pmi.indices[starts[0] : starts[-1]]],
        )
        rarer = np.minimum(word, context)
        counts[:] = np.log(counts * total / (word * context)).clip(0) * counts / (counts + 1) * rarer / (rarer + 1)
    pmi.eliminate_zeros()
    return pmi


def pmi_vectors(together: csr_matrix) -> Floats:
    """A word's contexts are the commonest terms of the same images. Reduced by a randomised SVD."""
    pmi = _unit_sparse_rows(discounted_pmi(together[:, :MOST_CONTEXTS]))
    vectors = np.zeros((pmi.shape[0], PMI_DIMENSIONS), np.float32)
    if not pmi.nnz:
        return vectors
    from sklearn.utils.extmath import randomized_svd  # slow to import, and workers never fit

    # Transposed, so that the dense work is on the few contexts.
    axes, strengths, _ = randomized_svd(
        pmi.T, PMI_DIMENSIONS, n_oversamples=16, n_iter=2, transpose=False, random_state=0
    )
    # The square roots of the singular values keep the few strongest themes from deciding every similarity.
    vectors[:, : len(strengths)] = pmi @ (axes / np.sqrt(np.maximum(strengths, 1e-3)))
    return unit_rows(vectors)


def _unit_sparse_rows(matrix: csr_matrix) -> csr_matrix:
    sizes = np.diff(matrix.indptr)
    squares = np.add.reduceat(matrix.data**2, matrix.indptr[:-1][sizes > 0])
    matrix.data /= np.repeat(np.sqrt(squares), sizes[sizes > 0])
    return matrix


def image_frequency(counts: csr_matrix) -> Floats:
    """How many images have each term."""
    return np.bincount(counts.indices, minlength=counts.shape[1]).astype(np.float32)


def inverse_frequency(counts: csr_matrix) -> Floats:
    return np.asarray(np.log((1 + counts.shape[0]) / (1 + image_frequency(counts))) + 1, np.float32)


def tf_idf(counts: csr_matrix, idf: Floats) -> csr_matrix:
    weighted = counts.copy()
    weighted.data = np.sqrt(weighted.data) * idf[weighted.indices]
    return _unit_sparse_rows(weighted)


def ridge_fit(weighted: csr_matrix, targets: Floats, prior: Floats, ridge: float) -> Floats:
    """Vectors near `prior`, scaled, with which `weighted` times vectors is near `targets`. By conjugate gradients."""
    guess = weighted @ prior
    scale = np.float32(np.vdot(guess, targets) / max(float(np.vdot(guess, guess)), 1e-9))
    transposed = weighted.T.tocsr()
    # The dual has a row a text, which is fewer than a row a term.
    residual = targets - scale * guess
    dual, direction = np.zeros_like(residual), residual.copy()
    error = np.vdot(residual, residual)
    for _ in range(RIDGE_STEPS):
        if error < 1e-9:
            break
        change = weighted @ (transposed @ direction) + ridge * direction
        step = error / np.vdot(direction, change)
        dual += step * direction
        residual -= step * change
        error, last_error = np.vdot(residual, residual), error
        direction = residual + error / last_error * direction
    return np.asarray(scale * prior + transposed @ dual, np.float32)


class Quantised(NamedTuple):
    """Vectors at a byte a number: a quarter of the memory, and dot products that are exact on any machine."""

    numbers: NDArray[np.int8]
    steps: Floats  # of each row

    def floats(self) -> Floats:
        return np.asarray(self.numbers * self.steps[:, None])


def quantise(vectors: Floats) -> Quantised:
    """Steps are short in bits, so that quantising twice changes nothing."""
    steps = (np.abs(vectors).max(axis=1, initial=0) / 127).astype(np.float16).astype(np.float32)
    scaled = vectors / np.maximum(steps, 1e-12)[:, None]
    return Quantised(np.rint(scaled, out=scaled).clip(-127, 127, out=scaled).astype(np.int8), steps)


def as_stored(vectors: Floats) -> Floats:
    """A model must give the same results before and after it is stored."""
    return quantise(vectors).floats()
