"""Sets a stored collection against a labelled sample, before and after refinement."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from msgspec import Struct

from annotator.errors import PicdexError
from annotator.keywords.annotate import annotate
from annotator.model.word_model import WordModel
from annotator.query.lexicon import Lexicon
from indexer.evaluation.labels import Row, Sample, names_by
from indexer.evaluation.measures import TopN, average_precision, f_measure, fixed_order, kept_shares, top_n
from indexer.evaluation.methods import Bm25, raw_candidates, sample_search
from indexer.pipeline.identity import Generation
from search_api.collection import Collection
from search_api.query import BadQuery
from search_api.schema.document import Document
from search_api.search.snapshot import Blobs, Snapshot
from taxonomy.view import DEFAULT_VIEW, View

MAX_QUERIES = 500

Labels = Mapping[str, set[str]]  # by image


class KeywordScores(TopN, frozen=True):
    right_keywords: float  # the share of all keywords that name a label
    labels_named: float  # the share of all labels that a keyword names


class KeywordReport(Struct, frozen=True):
    images: int
    before: KeywordScores
    after: KeywordScores


class QueryScores(Struct, frozen=True):
    query: str
    relevant: int
    before: float
    after: float


class SearchReport(Struct, frozen=True):
    images: int
    before: float  # mean average precision
    after: float
    queries: list[QueryScores]


class DirectoryReport(Struct, frozen=True):
    view: str
    images: int
    classes: int
    unfiled: int
    f_measure: float


class Report(Struct, frozen=True):
    """A part is None if the sample has nothing to measure it by."""

    keywords: KeywordReport | None
    search: SearchReport | None
    directory: DirectoryReport | None
    left_out: dict[str, int]


def evaluate(collection: Collection, sample: Sample, view: str = DEFAULT_VIEW, top: int = 10) -> Report:
    """Changes nothing in the store, and needs no encoder."""
    blobs = Blobs(collection.store)
    snapshot = Snapshot(collection.store, collection.manifest(), blobs)
    tree, left_out = snapshot.view(view), sample.left_out.copy()
    rows, documents = _look_up(collection, snapshot, sample.rows, left_out)
    labels, classes = _labels(rows, snapshot.lexicon, left_out), _classes(rows)
    keywords = search = None
    if any(labels.values()):
        model = WordModel.from_bytes(blobs.read(snapshot.manifest.model))
        judged = [documents[id] for id in fixed_order(labels)]
        keywords = _keyword_report(model, [image for image in judged if labels[image.id]], labels, top)
        search = _search_report(model, judged, labels, left_out)
    elif not classes:
        raise PicdexError("No image of the sample that is in the collection has a label with a word in it, or a class.")
    filed = {document.id: document for document in snapshot.filer(tree)([documents[id] for id in classes])}
    directory = _directory_report(filed, classes, tree) if classes else None
    return Report(keywords, search, directory, dict(+left_out))


def _look_up(
    collection: Collection, snapshot: Snapshot, rows: Sequence[Row], left_out: Counter[str]
) -> tuple[list[tuple[str, Row]], dict[str, Document]]:
    stored = Generation(collection.store, snapshot.manifest.generation)
    known = stored.by_alias({row.image_url for row in rows if not row.id})
    by_address = {address: document.id for address, document in known.items()}
    named = [(row.id or by_address.get(row.image_url, ""), row) for row in rows]
    ids = sorted({id for id, _ in named} - {""})
    documents = dict(stored.by_id(ids))
    if not documents:
        example = (rows[0].id or rows[0].image_url)[:200]
        raise PicdexError(
            f"No labelled image, such as {example!r}, is in the collection: use ids from `picdex export`."
        )
    found = [(id, row) for id, row in named if id in documents]
    left_out["rows whose image is not in the collection"] += len(rows) - len(found)
    return found, documents


def _labels(rows: Sequence[tuple[str, Row]], lexicon: Lexicon, left_out: Counter[str]) -> Labels:
    """`Dogs` and `dog` are one label, under the first of their spellings in alphabetical order."""
    keys = {label: lexicon.key_of(label) for label in {label for _, row in rows for label in row.labels or ()}}
    spellings = {keys[label]: label.lower() for label in sorted(keys, key=str.lower, reverse=True)}
    labels: dict[str, set[str]] = defaultdict(set)
    for id, row in rows:
        if row.labels is not None:
            labels[id].update(spellings[keys[label]] for label in row.labels if keys[label])
            left_out["labels with no word in them"] += sum(not keys[label] for label in row.labels)
    return labels


def _classes(rows: Sequence[tuple[str, Row]]) -> dict[str, str]:
    classes: dict[str, str] = {}
    for id, row in rows:
        if row.true_class and classes.setdefault(id, row.true_class) != row.true_class:
            both = f"{classes[id]!r} and {row.true_class!r}"
            raise PicdexError(f"The image {row.id or row.image_url!r} has two classes, {both}: keep one.")
    return classes


def _keyword_report(model: WordModel, images: Sequence[Document], labels: Labels, top: int) -> KeywordReport:
    names, right = names_by(model.lexicon), {image.id: labels[image.id] for image in images}

    def scores(keywords: Mapping[str, Sequence[str]]) -> KeywordScores:
        curves = top_n(keywords, right, names, top)
        return KeywordScores(curves.precision, curves.coverage, *kept_shares(keywords, right, names))

    stored = {image.id: [term for term, _ in image.derived.keywords] for image in images}
    return KeywordReport(len(images), scores(raw_candidates(model, images)), scores(stored))


def _search_report(
    model: WordModel, images: Sequence[Document], labels: Labels, left_out: Counter[str]
) -> SearchReport | None:
    showing: dict[str, set[str]] = defaultdict(set)
    for id, shown in labels.items():
        for label in shown:
            showing[label].add(id)
    commonest = sorted(showing, key=lambda label: (-len(showing[label]), label))[:MAX_QUERIES]
    left_out[f"labels not searched for, being rarer than the {MAX_QUERIES} commonest"] += len(showing) - len(commonest)
    judged, bm25, queries = [image.id for image in images], Bm25(model.lexicon, images), []
    with sample_search(images, annotate(model, images)) as search:
        for label in commonest:
            try:
                results = bm25.search(label), search(label)
            except BadQuery:
                left_out["labels too long to search for"] += 1
                continue
            before, after = (average_precision(found, showing[label], judged) for found in results)
            queries.append(QueryScores(label, len(showing[label]), before, after))
    if not queries:
        return None
    return SearchReport(len(images), fmean(q.before for q in queries), fmean(q.after for q in queries), queries)


def _directory_report(documents: Mapping[str, Document], classes: Mapping[str, str], view: View) -> DirectoryReport:
    paths = {}
    for id in classes:
        filing = documents[id].derived.filings.get(view.name)
        if shown := [place for place, _ in (filing.classes if filing else ()) if view.is_shown(place)]:
            paths[id] = [step.id for step in view.path(shown[0])]
    unfiled = len(classes) - len(paths)
    return DirectoryReport(view.name, len(classes), len(set(classes.values())), unfiled, f_measure(paths, classes))
