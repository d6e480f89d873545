"""MAX-CUT against the best known cuts of Gset, and against cvxpy with SCS on graphs of one image's size."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cvxpy
import numpy as np
from distributed import Client
from numpy.typing import NDArray
from scipy import sparse

from annotator import max_cut
from benchmarks.common import argument_parser, print_table

BEST_KNOWN = {"G1": 11_624, "G14": 3_064, "G22": 13_359, "G43": 6_660, "G55": 10_299}
PEER_ROUNDINGS = 100
Matrix = NDArray[np.float64]
Sides = NDArray[np.bool_]


def cut_weight(weights: Matrix, sides: Sides) -> float:
    return float(sides.astype(float) @ weights @ (~sides).astype(float))


def read_gset(path: Path) -> sparse.csr_array:
    size = int(path.read_text().split(maxsplit=1)[0])
    first, second, weight = np.loadtxt(path, skiprows=1, dtype=int).T
    upper = sparse.csr_array((weight, (first - 1, second - 1)), shape=(size, size))
    return upper + upper.T


def gset_rows(folder: Path, client: Client) -> Iterator[list[object]]:
    for name, best in BEST_KNOWN.items():
        weights = read_gset(folder / f"{name}.txt")
        row: list[object] = [name, best]
        for where in None, client:
            start = time.perf_counter()
            found = cut_weight(weights, max_cut(weights, client=where))
            row += [f"{found:.0f} ({found / best:.2%})", time.perf_counter() - start]
        yield row


def cut_by_cvxpy(weights: Matrix) -> Sides:
    """The textbook Goemans-Williamson algorithm."""
    gram = cvxpy.Variable(weights.shape, PSD=True)
    cvxpy.Problem(cvxpy.Minimize(cvxpy.trace(weights @ gram)), [cvxpy.diag(gram) == 1]).solve(cvxpy.SCS)
    values, axes = np.linalg.eigh(gram.value)
    hyperplanes = np.random.default_rng(0).normal(size=(len(weights), PEER_ROUNDINGS))
    signs = np.sign((axes * np.sqrt(values.clip(0))) @ hyperplanes)
    return np.asarray(signs[:, (signs * (weights @ signs)).sum(axis=0).argmin()] > 0)


def cluster_graph(size: int, signed: bool, random: np.random.Generator) -> Matrix:
    """Cosine distances between made-up centroids; if signed, the nearer half attract."""
    centroids = random.normal(size=(size, 16))
    centroids /= np.linalg.norm(centroids, axis=1, keepdims=True)
    weights = (0 if signed else 1) - centroids @ centroids.T
    np.fill_diagonal(weights, 0)
    return np.asarray(weights)


def measure(solve: Callable[[Matrix], Sides], graphs: list[Matrix]) -> tuple[float, Matrix]:
    """Microseconds of processor time a graph, and each cut's weight."""
    solve(graphs[0])
    start = time.process_time()
    cuts = [solve(graph) for graph in graphs]
    seconds = time.process_time() - start
    return seconds / len(graphs) * 1e6, np.array(list(map(cut_weight, graphs, cuts)))


def small_rows(count: int) -> Iterator[list[object]]:
    random = np.random.default_rng(0)
    for size in 8, 14, 24:
        for signed in True, False:
            graphs = [cluster_graph(size, signed, random) for _ in range(count)]
            (our_time, ours), (peer_time, peers) = measure(max_cut, graphs), measure(cut_by_cvxpy, graphs)
            yield [
                f"{size} vertices, {'signed' if signed else 'positive'}",
                f"{our_time:.1f}",
                f"{peer_time:.0f}",
                f"{peer_time / our_time:.0f}x",
                f"{ours.sum() / peers.sum():.4f}",
                f"{(ours > peers + 1e-6).sum()} / {(ours < peers - 1e-6).sum()} of {count}",
            ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--graphs", type=int, default=300, help="small graphs of each kind")
    arguments = parser.parse_args()
    header = ["Graphs", "picdex, us", "cvxpy + SCS, us", "Speed", "Weight, picdex / cvxpy", "Better / worse"]
    print_table(header, small_rows(arguments.graphs))
    loopback = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", scheduler_kwargs=loopback) as client:
        max_cut(np.ones((100, 100)), client=client)  # loads the solver on the workers
        header = ["Graph", "Best known", "Cut", "Seconds", "Cut on 2 workers", "Seconds"]
        print_table(header, gset_rows(arguments.data / "gset", client))


if __name__ == "__main__":
    main()
