"""The measures themselves. They know nothing of stores or models, so benchmarks apply them to peers too."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import accumulate, chain
from statistics import fmean

from msgspec import Struct

from search_api.schema.ids import rank_of

Names = Callable[[str, str], bool]  # whether a keyword names a label


class TopN(Struct, frozen=True):
    """P(N) and C(N) for N from 1 up."""

    precision: list[float]
    coverage: list[float]


def top_n(
    keywords: Mapping[str, Sequence[str]], labels: Mapping[str, Collection[str]], names: Names, most: int
) -> TopN:
    """Over the images in `labels`. P(N) divides by N even if an image has fewer keywords, as the paper does."""
    counts = [list(accumulate(_hits(keywords[id], right, names, most))) for id, right in labels.items()]
    by_n = list(zip(*counts, strict=True))
    return TopN(
        precision=[fmean(found) / n for n, found in enumerate(by_n, 1)],
        coverage=[fmean(map(bool, found)) for found in by_n],
    )


def kept_shares(
    keywords: Mapping[str, Sequence[str]], labels: Mapping[str, Collection[str]], names: Names
) -> tuple[float, float]:
    """Of all keywords, the share that is right; and of all labels, the share that a keyword names."""
    right = sum(sum(_hits(keywords[id], labels[id], names, len(keywords[id]))) for id in labels)
    return right / max(1, sum(len(keywords[id]) for id in labels)), right / max(1, sum(map(len, labels.values())))


def _hits(keywords: Sequence[str], labels: Collection[str], names: Names, most: int) -> list[int]:
    """1 at each of the first places whose keyword is right. A label counts once, so repeating it gains nothing."""
    hits = [0] * most
    # The longest first, so that "red fox" does not use up the label "fox" where both are labels.
    unnamed = sorted(labels, key=lambda label: (-len(label), label))
    for place, keyword in enumerate(keywords[:most]):
        if (label := next((label for label in unnamed if names(keyword, label)), None)) is not None:
            unnamed.remove(label)
            hits[place] = 1
    return hits


def fixed_order(ids: Iterable[str]) -> list[str]:
    """An order that is as good as random, and the same in every run."""
    return sorted(ids, key=rank_of)


def average_precision(results: Iterable[str], relevant: Collection[str], judged: Sequence[str]) -> float:
    """Ranks all the judged images: the results first, then the rest in the order of `judged`."""
    known = set(judged)
    ranking = dict.fromkeys(chain((id for id in results if id in known), judged))
    ranks = (rank for rank, id in enumerate(ranking, 1) if id in relevant)
    return fmean(found / rank for found, rank in enumerate(ranks, 1))


def f_measure(paths: Mapping[str, Sequence[str]], classes: Mapping[str, str]) -> float:
    """Larsen and Aone's: each true class takes the node of the tree that fits it best, weighted by its size.

    `paths` leads from the top to each item's node. An item with no path is in no node.
    """
    members: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for item, true_class in classes.items():
        path = tuple(paths.get(item, ()))
        for depth in range(len(path)):
            members[path[: depth + 1]][true_class] += 1
    sizes = Counter(classes.values())
    best = dict.fromkeys(sizes, 0.0)
    for node in members.values():
        size = node.total()
        for true_class, shared in node.items():
            best[true_class] = max(best[true_class], 2 * shared / (sizes[true_class] + size))
    return fmean(best.values(), sizes.values())
