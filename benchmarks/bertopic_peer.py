"""Times BERTopic on dmoz with picdex's own MiniLM encoder, and scores the directory that its topics make."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from bertopic import BERTopic
from scipy.cluster.hierarchy import fcluster, linkage

from annotator.model.encoder import load_encoder
from annotator.settings import DEFAULT_ENCODER
from benchmarks.common import argument_parser, load_records, load_truth, print_table
from indexer.evaluation.measures import f_measure

# A browsable directory has at most four levels of at most 30 children, so the topics are grouped at three heights.
GROUPS_A_LEVEL = (12, 40, 120)


@dataclass(frozen=True)
class PeerRun:
    encoding_seconds: float
    fitting_seconds: float  # includes numba's compiling of UMAP, which each new process pays for
    topics: int
    outliers: int  # before they were reassigned
    paths: list[list[str]]  # each text's classes from the top, its topic last

    @property
    def seconds(self) -> float:
        return self.encoding_seconds + self.fitting_seconds


def run_bertopic(texts: Sequence[str]) -> PeerRun:
    """BERTopic's defaults, with its outliers given to the nearest topic. Importing and loading are not timed."""
    encoder = load_encoder(DEFAULT_ENCODER)
    assert encoder is not None
    start = time.perf_counter()
    embeddings = encoder.encode(texts)
    encoded = time.perf_counter()
    model = BERTopic()
    first, _ = model.fit_transform(list(texts), embeddings)
    outliers = first.count(-1)
    topics = model.reduce_outliers(texts, first, strategy="embeddings", embeddings=embeddings) if outliers else first
    tree = linkage(model.topic_embeddings_[bool(outliers) :], "ward")
    count = len(tree) + 1
    levels = [fcluster(tree, groups, "maxclust") for groups in GROUPS_A_LEVEL if groups < count]
    paths = [[*(str(level[topic]) for level in levels), str(topic)] for topic in topics]
    return PeerRun(encoded - start, time.perf_counter() - encoded, count, outliers, paths)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--texts", type=int, help="use only this many")
    arguments = parser.parse_args()
    records = load_records(arguments.data / "dmoz")[: arguments.texts]
    classes = load_truth(arguments.data / "dmoz")["classes"]
    run = run_bertopic([record["text"] for record in records])
    paths = {record["id"]: path for record, path in zip(records, run.paths, strict=True)}
    score = f_measure(paths, {id: classes[id] for id in paths})
    times = [f"{seconds:.1f}" for seconds in (run.encoding_seconds, run.fitting_seconds, run.seconds)]
    print_table(
        ["Texts", "Encoding, s", "Topics, s", "In all, s", "Topics", "Outliers", "Directory F"],
        [[len(records), *times, run.topics, run.outliers, score]],
    )


if __name__ == "__main__":
    main()
