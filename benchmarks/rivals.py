"""The three methods that the annotation paper compares itself with.

Each refines the same candidates as `--method paper` does. They are rebuilt from its short descriptions,
so their authors' own programs may do better.
"""

import shutil
import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nltk
import numpy as np
from nltk.corpus.reader import WordNetCorpusReader
from numpy.typing import NDArray

from annotator import max_cut
from annotator.model.vectors import main_terms
from annotator.model.word_model import WordModel
from annotator.parameters import BY_METHOD

Candidates = Sequence[tuple[str, float]]  # with their mentions, the most first
Matrix = NDArray[np.float64]

SENSES = 2
RESTART = 0.7  # the best of 0.3, 0.5 and 0.7 on coco-long and mirflickr


class WordNetPruning:
    """After Jin, Khan, Wang and Awad (2005): drop the words that WordNet relates least to the others.

    They fuse several measures; this takes Wu and Palmer's, and prunes below the image's mean.
    """

    def __init__(self, folder: Path) -> None:
        self._copy = TemporaryDirectory()
        self._wordnet = _open_wordnet(folder, Path(self._copy.name))
        self._ancestors = cache(self._find_ancestors)

    def __call__(self, candidates: Candidates) -> list[str]:
        terms = [term for term, _ in candidates]
        totals = np.zeros(len(terms))
        for (i, first), (j, second) in combinations(enumerate(map(self._ancestors, terms)), 2):
            alike = max((_wu_palmer(one, other) for one in first for other in second), default=0.0)
            totals[i] += alike
            totals[j] += alike
        return [term for term, total in zip(terms, totals, strict=True) if total >= totals.mean() - 1e-9]

    def _find_ancestors(self, term: str) -> list[frozenset[str]]:
        """Each of the commonest noun senses, with all that it is a kind of."""
        words = term.lower().split()
        senses = self._wordnet.synsets("_".join(words), "n") or self._wordnet.synsets(words[-1], "n")
        return [frozenset(step.name() for step in max(sense.hypernym_paths(), key=len)) for sense in senses[:SENSES]]


def _wu_palmer(first: frozenset[str], second: frozenset[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))


def _open_wordnet(folder: Path, copy: Path) -> Any:
    """NLTK wants a file of lexicographers' names that Debian's package lacks, and a map that only translations use."""

    class Reader(WordNetCorpusReader):  # type: ignore[misc]
        def map_wn(self, version: str = "") -> None:
            return None

    shutil.copytree(folder, copy, dirs_exist_ok=True)
    (copy / "lexnames").write_text("".join(f"{number:02} unused{number} 0\n" for number in range(45)))
    nltk.data.path.append(str(copy))
    with warnings.catch_warnings(action="ignore"):
        return Reader(str(copy), None)


class Cooccurrence:
    """The two rivals that need only what the collection says of its words."""

    def __init__(self, model: WordModel) -> None:
        present = main_terms(model.sample)
        self._model, self._together = model, (present.T @ present).tocsr()
        self._rows: Mapping[str, int] = {term: row for row, term in enumerate(model.terms)}

    def random_walk(self, candidates: Candidates) -> list[str]:
        """After Wang, Jing, Zhang and Zhang (2006): rank by a walk that restarts by mentions; keep the top half."""
        if not candidates:
            return []
        rows, known = self._look_up(candidates)
        frequency = self._model.frequency[rows].clip(1)
        alike = self._together[rows][:, rows].toarray() / np.minimum.outer(frequency, frequency) * known
        np.fill_diagonal(alike, 0)
        steps = alike / alike.sum(axis=0).clip(1e-12)
        restarts = np.array([mentions for _, mentions in candidates])
        visits = np.linalg.solve(np.eye(len(rows)) - (1 - RESTART) * steps, RESTART * restarts)
        return [candidates[at][0] for at in np.argsort(-visits, kind="stable")[: (len(rows) + 1) // 2]]

    def unclustered_cut(self, candidates: Candidates) -> list[str]:
        """After Jin, Khan and Prabhakaran (2008): a vertex for each word. Weights and side are `--method paper`'s."""
        if len(candidates) < 2:
            return [term for term, _ in candidates]
        rows, known = self._look_up(candidates)
        vectors = self._model.pmi_vectors[rows].astype(np.float64)
        distances = 1 - vectors @ vectors.T * known
        distances[distances < BY_METHOD["paper"].cut.shortest_edge] = 0
        np.fill_diagonal(distances, 0)
        sides = max_cut(distances)
        choices = [side for side in (~sides, sides) if side.any()]
        tighter = min(choices, key=lambda side: (distances[side][:, side].sum() / side.sum(), -side.sum()))
        return [term for (term, _), kept in zip(candidates, tighter, strict=True) if kept]

    def _look_up(self, candidates: Candidates) -> tuple[NDArray[np.int64], Matrix]:
        """The terms' rows, and for each pair whether the vocabulary has both."""
        rows = np.array([self._rows.get(term, -1) for term, _ in candidates])
        return rows, np.outer(rows >= 0, rows >= 0).astype(np.float64)
