import subprocess
import sys

import numpy as np
import pytest
from distributed import Client, LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

import annotator
from annotator import max_cut
from annotator.cut.kernel import cut_small, new_random, random_vectors, relax
from annotator.cut.parallel import relax_in_parallel
from annotator.errors import PicdexError


def symmetric(matrix):
    upper = np.triu(matrix, 1)
    return upper + upper.T


def cut_weight(weights, sides):
    return sides.astype(float) @ weights @ (~sides).astype(float)


def brute_force(weights):
    sides = (np.arange(2 ** (len(weights) - 1))[:, None] >> np.arange(len(weights))) & 1
    return ((sides @ weights) * (1 - sides)).sum(axis=1).max()


def random_graph(size, density, seed, signed=False):
    random = np.random.default_rng(seed)
    weights = random.choice([-1.0, 1.0] if signed else [1.0], (size, size))
    return sparse.csr_array(symmetric(weights * (random.random((size, size)) < density)))


def relaxed_weight(weights, vectors):
    return (weights.sum() - (vectors * (weights @ vectors)).sum()) / 4


small_graphs = st.integers(1, 10).flatmap(lambda n: arrays(int, (n, n), elements=st.integers(-9, 9))).map(symmetric)
seeds = st.integers(-(2**70), 2**70)
quick = settings(deadline=None, derandomize=True, max_examples=200, database=None)


@quick
@given(small_graphs, seeds)
def test_no_flip_gains_and_the_cut_is_near_the_optimum(weights, seed):
    sides = max_cut(weights, seed)
    assert sides.dtype == bool
    assert not sides[0]
    signs = np.where(sides, 1, -1)
    assert (signs * (weights @ signs) <= 0).all()
    # With negative weights, the Goemans-Williamson bound holds for the cut less their total.
    negative = weights[weights < 0].sum() / 2
    assert cut_weight(weights, sides) - negative >= 0.878 * (brute_force(weights) - negative)


@quick
@given(small_graphs, seeds, st.sampled_from([sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_array]))
def test_the_form_of_the_matrix_changes_nothing(weights, seed, form):
    expected = max_cut(weights, seed)
    looped = weights + 1000 * np.eye(len(weights))
    for same in form(looped), weights.tolist(), np.asfortranarray(looped), weights * 2.0**900, weights * 2.0**-900:
        assert (max_cut(same, seed) == expected).all()


@pytest.mark.parametrize("lowest", [-1, 0])
def test_nearly_every_small_graph_gets_its_optimum(lowest):
    random = np.random.default_rng(1)
    graphs = [symmetric(random.uniform(lowest, 1, (14, 14))).astype(np.float32) for _ in range(200)]
    found = [cut_weight(graph, cut_small(graph, np.uint64(seed))) for seed, graph in enumerate(graphs)]
    assert np.isclose(found, [brute_force(graph) for graph in graphs]).mean() >= 0.98


def test_a_planted_cut_is_found_in_a_large_sparse_graph():
    planted = np.random.default_rng(2).choice([-1.0, 1.0], 1500)
    flip = sparse.diags_array(planted)
    weights = -(flip @ random_graph(1500, 0.01, seed=3) @ flip)
    assert (max_cut(weights) == (planted != planted[0])).all()


def test_the_relaxation_reaches_the_known_optimum_of_a_pentagon():
    ring = np.roll(np.eye(5, dtype=np.float32), 1, axis=0)
    weights = sparse.csr_array(ring + ring.T)
    vectors = random_vectors(5, new_random(np.uint64(0)))
    relax((weights.indptr.astype(np.uint64), weights.indices.astype(np.uint32), weights.data), vectors)
    assert relaxed_weight(weights, vectors) == pytest.approx(2.5 * (1 + np.cos(np.pi / 5)), rel=0.01)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("size", [0, 1, 5])
def test_a_graph_with_no_edges(form, size):
    assert max_cut(form(np.zeros((size, size)))).shape == (size,)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_matrix_is_left_as_it_was(form):
    weights = form([[5.0, 2.0], [2.0, 0.0]])
    assert max_cut(weights).tolist() == [False, True]
    assert (weights[0, 0], weights[0, 1]) == (5, 2)


@pytest.mark.parametrize("form", [np.array, sparse.coo_array])
@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([[0, 1, 2], [1, 0, 3]], "square"),
        ([1, 2], "square"),
        ([[0, 1], [0, 0]], "symmetric"),
        ([[0, np.nan], [np.nan, 0]], "finite"),
        ([[np.nan, 1], [1, 0]], "finite"),
        ([[0, np.inf], [np.inf, 0]], "finite"),
        ([[0, 1j], [1j, 0]], "real numbers"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_cause(form, weights, cause):
    with pytest.raises(PicdexError, match=cause):
        max_cut(form(weights))


@pytest.mark.parametrize("weights", [[[0, 1], [1]], [["a", "b"], ["b", "a"]], None])
def test_what_is_no_matrix_is_a_value_error(weights):
    with pytest.raises(ValueError, match="The weights must be"):
        max_cut(weights)


def test_importing_the_package_loads_no_solver():
    code = "import sys, annotator; sys.exit(bool({'numba', 'scipy', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def local_cluster(workers):
    quiet = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    return LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", scheduler_kwargs=quiet)


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, Client(cluster) as client:
        yield client


def test_workers_share_the_steps_and_cut_within_one_percent(client):
    def tasks_done():
        return np.array(list(client.run(lambda dask_worker: dask_worker.state.executed_count).values()))

    weights = random_graph(400, 0.03, seed=4, signed=True)
    before = tasks_done()
    sides = max_cut(weights.toarray(), client=client)
    assert (tasks_done() - before > 50).all()
    assert cut_weight(weights, sides) >= 0.99 * cut_weight(weights, max_cut(weights))


def test_the_parallel_relaxation_matches_the_serial_one_on_any_number_of_workers(client):
    weights = sparse.block_diag([random_graph(300, 0.04, seed=5), [[0]]]).astype(np.float32)
    weights = sparse.csr_array(weights)
    vectors = random_vectors(301, new_random(np.uint64(0)))
    on_two = relax_in_parallel(client, weights, vectors)
    with local_cluster(1) as cluster, Client(cluster, set_as_default=False) as alone:
        assert (relax_in_parallel(alone, weights, vectors) == on_two).all()
    relax((weights.indptr.astype(np.uint64), weights.indices.astype(np.uint32), weights.data), vectors)
    assert np.linalg.norm(on_two, axis=1) == pytest.approx(1, abs=1e-4)
    assert relaxed_weight(weights, on_two) == pytest.approx(relaxed_weight(weights, vectors), rel=0.005)


def test_the_package_exports_what_it_lists():
    assert [getattr(annotator, name).__name__ for name in annotator.__all__] == annotator.__all__
    assert not hasattr(annotator, "min_cut")
