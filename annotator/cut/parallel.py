"""The relaxation by the parallel gradient of Homer and Peinado, with the vectors' components split across workers.

A worker holds some components of every vector v. It finds the same components of C = W v on its own;
only three sums a vertex, T = v.C among them, go round between steps.
"""

from typing import TYPE_CHECKING, NamedTuple
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from annotator.arrays import Floats

if TYPE_CHECKING:
    from distributed import Client

STEPS = 80
# Ascent is stable below 2.
STEP_LENGTH = 1.8
# Sums go round as whole numbers of this unit: those add up the same in any order, on any number of workers.
UNIT = 2.0**-30


class Share(NamedTuple):
    """One worker's components, a row each."""

    vectors: Floats
    pulls: Floats


def relax_in_parallel(client: "Client", weights: sparse.csr_array, vectors: Floats) -> Floats:
    workers = sorted(client.nthreads())[: vectors.shape[1]]
    run = uuid4().hex
    # Each row is divided by its total, so that one step length suits every vertex.
    totals = abs(weights).sum(axis=1)
    scaled = sparse.diags_array(1 / np.where(totals > 0, totals, 1).astype(np.float32)) @ weights
    # Tasks, unlike scattered data, wait for a cluster that is still starting and outlive a lost worker.
    matrix = client.submit(sparse.csr_array, scaled, key=f"weights-{run}")
    homes = [{"workers": worker, "allow_other_workers": True} for worker in workers] or [{}]
    shares = [
        client.submit(_share_of, matrix, components, key=f"start-{run}-{number}", **home)
        for number, (components, home) in enumerate(zip(np.array_split(vectors.T, len(homes)), homes, strict=True))
    ]
    for _ in range(STEPS):
        partial_sums = [client.submit(_partial_sums, share) for share in shares]
        sums = client.submit(sum, partial_sums)
        shares = [client.submit(_step, matrix, share, sums, **home) for share, home in zip(shares, homes, strict=True)]
    components = client.gather([client.submit(_components, share) for share in shares])
    return np.ascontiguousarray(np.concatenate(components).T)


def _share_of(weights: sparse.csr_array, vectors: Floats) -> Share:
    return Share(vectors, (weights @ vectors.T).T)


def _partial_sums(share: Share) -> NDArray[np.int64]:
    """This share's part of v.v, v.C and C.C."""
    vectors, pulls = share
    pairs = (vectors, vectors), (vectors, pulls), (pulls, pulls)
    return np.stack([(left * right / UNIT).astype(np.int64).sum(axis=0) for left, right in pairs])


def _step(weights: sparse.csr_array, share: Share, sums: NDArray[np.int64]) -> Share:
    """Moves along the gradient v T - C and back onto the sphere. The sums give the new length, with no more talk."""
    own_square, along, pull_square = sums * UNIT
    length = STEP_LENGTH / (1 + np.sqrt(pull_square))
    kept = 1 + length * along
    norm = np.sqrt(kept**2 * own_square - 2 * kept * length * along + length**2 * pull_square)
    moved = share.vectors * (kept / norm).astype(np.float32) - share.pulls * (length / norm).astype(np.float32)
    return _share_of(weights, moved)


def _components(share: Share) -> Floats:
    return share.vectors
