"""Keywords and search: picdex's methods, the annotation paper's rivals, YAKE and KeyBERT on the same images."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from threadpoolctl import threadpool_limits

from annotator.keywords.annotate import annotate
from annotator.keywords.explain import explain_all
from annotator.model.encoder import Encoder, load_encoder
from annotator.model.fit import fit_word_model
from annotator.model.word_model import WordModel
from annotator.settings import DEFAULT_ENCODER, Settings
from annotator.texts import Texts
from benchmarks.common import argument_parser, load_records, load_truth, names, print_table
from benchmarks.keyword_peers import by_keybert, by_yake
from benchmarks.paper_examples import EXAMPLES
from benchmarks.rivals import Cooccurrence, WordNetPruning
from indexer.evaluation.measures import average_precision, fixed_order, kept_shares, top_n
from indexer.evaluation.methods import Bm25, Search, raw_candidates, sample_search
from indexer.evaluation.plot import plot_top_n
from search_api.schema.document import Document, Source
from search_api.schema.ids import rank_of

Keywords = dict[str, list[str]]  # by image

SEARCH_DEPTH = 2000
RANK_CONSTANT = 60
PARTS = ("keywords", "search", "examples", "speed")


@dataclass(frozen=True)
class DataSet:
    images: list[Document]
    truth: dict[str, Any]
    default: WordModel
    paper: WordModel


def document_of(row: Mapping[str, Any]) -> Document:
    texts = Texts(**{name: row.get(name, "") for name in ("title", "caption", "text")}, tags=tuple(row.get("tags", ())))
    return Document(row["id"], Source(texts=[texts]))


def load(folder: Path, encoder: Encoder) -> DataSet:
    images = sorted(map(document_of, load_records(folder)), key=lambda image: rank_of(image.id))
    # Nothing that is measured here of the paper's method uses the encoder.
    paper = fit_word_model(images, Settings(method="paper"), None)
    return DataSet(images, load_truth(folder), fit_word_model(images, Settings(), encoder), paper)


def all_methods(
    data: DataSet, images: Sequence[Document], wordnet: WordNetPruning, encoder: Encoder
) -> dict[str, Keywords]:
    def terms(model: WordModel, cut: bool = True) -> list[list[str]]:
        return [[term for term, _ in keywords] for keywords in annotate(model, images, cut=cut).keywords]

    clean = [
        sorted(((each.term, each.count) for each in explained.candidates if each.cluster), key=lambda pair: -pair[1])
        for explained in explain_all(data.paper, images)
    ]
    counted = Cooccurrence(data.paper)
    found = {
        "Raw candidates": list(raw_candidates(data.paper, images).values()),
        "Candidates less junk": terms(data.paper, cut=False),
        "WordNet pruning": list(map(wordnet, clean)),
        "Random walk with restarts": list(map(counted.random_walk, clean)),
        "MAX-CUT without clustering": list(map(counted.unclustered_cut, clean)),
        "YAKE": by_yake(images),
        "KeyBERT": by_keybert(images, encoder),
        "--method paper": terms(data.paper),
        "Default without its cut": terms(data.default, cut=False),
        "Default": terms(data.default),
    }
    return {name: dict(zip((image.id for image in images), lists, strict=True)) for name, lists in found.items()}


def ranking_rows(methods: Mapping[str, Keywords], data: DataSet, plot: Path | None) -> Iterator[list[object]]:
    labels = {id: data.truth["shown"][id] for id in methods["Default"]}
    curves = {name: top_n(keywords, labels, names, 10) for name, keywords in methods.items()}
    if plot:
        plot_top_n(curves, plot)
    for name, keywords in methods.items():
        precision, coverage = curves[name].precision, curves[name].coverage
        length = f"{fmean(map(len, keywords.values())):.1f}"
        yield [name, precision[0], precision[2], coverage[2], *kept_shares(keywords, labels, names), length]


def refinement_rows(methods: Mapping[str, Keywords], data: DataSet) -> Iterator[list[object]]:
    """The gain is over keeping, at random, as many of each concept's judged tags."""
    for name, keywords in methods.items():
        right = right_kept = by_chance = 0.0
        for concept, all_verdicts in data.truth["judged"].items():
            verdicts = {id: verdict for id, verdict in all_verdicts.items() if id in keywords}
            kept = [verdicts[id] for id in verdicts if any(names(term, concept) for term in keywords[id])]
            right, right_kept = right + sum(verdicts.values()), right_kept + sum(kept)
            by_chance += len(kept) * fmean(verdicts.values())
        yield [name, right_kept / by_chance, right_kept / right]


def search_map(search: Search, truth: Mapping[str, Any]) -> float:
    if "judged" in truth:
        verdicts = truth["judged"]
    else:
        shown = truth["shown"]
        verdicts = {query: {id: label in shown[id] for id in shown} for label, query in truth["queries"].items()}
    return fmean(
        average_precision(search(query)[:SEARCH_DEPTH], {id for id in judged if judged[id]}, fixed_order(judged))
        for query, judged in verdicts.items()
    )


def fused_with_embeddings(by_words: Search, images: Sequence[Document], encoder: Encoder) -> Search:
    """Reciprocal rank fusion with the encoder's nearest neighbours, as Elasticsearch's hybrid search has it."""
    vectors = encoder.encode([", ".join(image.texts[0].lines()) for image in images])

    def search(query: str) -> list[str]:
        nearest = (-vectors @ encoder.encode([query])[0]).argsort()[:SEARCH_DEPTH]
        scores: dict[str, float] = {}
        for ranking in by_words(query), [images[row].id for row in nearest]:
            for rank, id in enumerate(ranking, 1):
                scores[id] = scores.get(id, 0) + 1 / (RANK_CONSTANT + rank)
        return sorted(scores, key=lambda id: -scores[id])

    return search


def search_row(name: str, data: DataSet, encoder: Encoder) -> list[object]:
    bm25 = Bm25(data.default.lexicon, data.images).search
    row: list[object] = [
        name,
        *(search_map(s, data.truth) for s in (bm25, fused_with_embeddings(bm25, data.images, encoder))),
    ]
    for model, wide in (data.paper, False), (data.default, False), (data.default, True):
        with sample_search(data.images, annotate(model, data.images), wide) as search:
            row.append(search_map(search, data.truth))
    return row


def example_rows(data: DataSet) -> Iterator[list[object]]:
    for image, printed in EXAMPLES:
        yield [image.id, "As printed", ", ".join(printed.split()), ""]
        wanted = set(map(data.default.lexicon.key_of, printed.split()))
        for name, model in ("--method paper", data.paper), ("Default", data.default):
            kept = [term for term, _ in annotate(model, [image]).keywords[0]]
            yield ["", name, ", ".join(kept), f"{len(wanted & set(map(model.lexicon.key_of, kept)))} of {len(wanted)}"]


def speed_rows(data: DataSet) -> Iterator[list[object]]:
    """Processor time of one thread. Each of picdex's runs starts from a model that has read nothing yet."""

    def rate(extract: Callable[[Sequence[Document]], object]) -> float:
        start = time.process_time()
        extract(data.images)
        return len(data.images) / (time.process_time() - start)

    peer = rate(by_yake)
    yield ["YAKE", f"{peer:,.0f}", "1.0"]
    for name, fitted in ("--method paper", data.paper), ("Default", data.default):
        models = [WordModel.from_bytes(fitted.to_bytes()) for _ in range(3)]
        ours = sorted(rate(lambda images, model=model: annotate(model, images)) for model in models)[1]
        yield [name, f"{ours:,.0f}", f"{ours / peer:.1f}"]


def compare_keywords(name: str, data: DataSet, encoder: Encoder, arguments: Any) -> None:
    truth = data.truth
    judged = set(truth["keyword_ids"]) if "keyword_ids" in truth else set().union(*truth["judged"].values())
    images = [image for image in data.images if image.id in judged][: arguments.images]
    methods = all_methods(data, images, WordNetPruning(arguments.wordnet), encoder)
    title = f"{name}, {len(images):,} images"
    if "judged" in truth:
        print_table([title, "Precision gain", "Right tags kept"], refinement_rows(methods, data))
    else:
        header = [title, "P(1)", "P(3)", "C(3)", "Keywords right", "Labels named", "Keywords an image"]
        print_table(header, ranking_rows(methods, data, arguments.plots and arguments.plots / f"{name}.svg"))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--images", type=int, help="compare keywords on only this many images of each set")
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"), help="WordNet's data files")
    parser.add_argument("--plots", type=Path, help="a folder for plots of P(N) and C(N)")
    arguments = parser.parse_args()
    encoder = load_encoder(DEFAULT_ENCODER)
    assert encoder is not None

    @cache
    def data(name: str) -> DataSet:
        return load(arguments.data / name, encoder)

    for name in ("coco-long", "mirflickr", "social20") if "keywords" in arguments.only else ():
        compare_keywords(name, data(name), encoder, arguments)
    if "search" in arguments.only:
        header = ["Search MAP", "BM25", "Fused with embeddings", "--method paper", "Default", "--wide"]
        print_table(
            header, (search_row(name, data(name), encoder) for name in ("coco", "mirflickr", "tate-titles", "social20"))
        )
    if "examples" in arguments.only:
        header = ["Example", "Method (fitted on social20)", "Kept", "Of the printed words"]
        print_table(header, example_rows(data("social20")))
    if "speed" in arguments.only:
        with threadpool_limits(1):
            print_table(["coco-long, one core", "Images a second", "Against YAKE"], speed_rows(data("coco-long")))


if __name__ == "__main__":
    main()
