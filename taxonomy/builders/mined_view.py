"""The default view: the collection's own things and topics, in classes that hold what their names say."""

import numpy as np
from msgspec.structs import replace

from annotator.model.encoder import Encoder
from annotator.model.vectors import unit_rows
from taxonomy.arrays import Floats, as_sparse, entry_rows, largest_entries, quantised, row_of, with_values
from taxonomy.classify.evidence import NONE, Evidence
from taxonomy.classify.filer import Filer
from taxonomy.classify.selection import fit_selector
from taxonomy.classify.topics import Topics, mine_topics, refit_topics, subject_weights, topic_meanings
from taxonomy.features.queries import parse_queries
from taxonomy.features.space import Sample, with_neighbourhoods, word_meanings
from taxonomy.features.subjects import Subjects
from taxonomy.recipe import fold
from taxonomy.tree.arrange import arrange
from taxonomy.tree.growth import follow_outline
from taxonomy.tree.mentions import modifiers
from taxonomy.tree.name_parts import name_parts
from taxonomy.tree.naming import Items
from taxonomy.tree.outline import Node, Outline, is_pictorial
from taxonomy.tree.themes import add_themes
from taxonomy.tree.thinning import thin_out
from taxonomy.tree.titles import titled_subjects
from taxonomy.tree.wording import word_name
from taxonomy.view import View

_OPEN = -np.inf  # a threshold that every image passes


def grow_from_topics(view: View, sample: Sample, encoder: Encoder | None, previous: Filer | None) -> Filer:
    """Grows `view` into a tree over mined topics, which continue those of `previous`, and returns its filer."""
    if previous and previous.profiles:
        old_owners = [owner if view.merged.get(owner, owner) in view.classes else "" for owner in previous.owners]
        edited = np.array([_is_edited(view, owner) for owner in old_owners], bool)
        topics, continued = refit_topics(sample, previous.profiles, edited)
        owners = [old_owners[old] if old >= 0 else "" for old in continued]
    else:
        topics = mine_topics(sample)
        owners = [""] * len(topics.sizes)
    words, terms, meanings = _words_of_topics(topics), sample.model.terms, topic_meanings(topics)
    items = _items(topics, words, meanings, titled_subjects(sample, encoder if _is_readable(sample) else None))
    if items.subjects.names and len(topics.sizes):
        evidence = _by_outline(view, sample, items, meanings, owners, previous.evidence if previous else None)
    else:
        if previous and previous.evidence and any(previous.evidence.labels):  # an outline's parents own topics too
            owners = [owner if owner and not view.get(owner).children else "" for owner in owners]
        evidence = _by_clusters(view, sample, items, owners)
    homes = ["" if number == NONE else evidence.ids[number] for number in evidence.of_topics]
    # A topic remembers the class that was merged away, so that the merge can be undone.
    owners = [old if view.merged.get(old) == new else new for old, new in zip(owners, homes, strict=True)]
    _set_terms(view, sample, evidence, owners, words)
    queries = parse_queries(sample, [terms[word] for own in words for word in own], None, with_kinds=False)
    holders = np.repeat(np.arange(len(words)), [len(own) for own in words])
    selector = fit_selector(queries, holders, topics.labels, len(owners))
    return Filer(
        topics.space, topics.anchors, owners, selector, topics.profiles(), evidence=evidence if owners else None
    )


def _is_edited(view: View, id: str) -> bool:
    return bool(id) and any(step.edited for step in view.path(id))


def _is_readable(sample: Sample) -> bool:
    model = sample.model
    is_english = model.frequency @ model.english >= sample.parameters.outline.min_english * model.frequency.sum()
    return model.is_multilingual or bool(is_english)


def _items(topics: Topics, words: list[list[int]], meanings: Floats, subjects: Subjects) -> Items:
    sample, centroids = topics.sample, topics.anchors.vectors
    # Subjects draw related topics together. Where the encoder cannot read them, their neighbours must.
    features = unit_rows(np.hstack([centroids, subjects.features(meanings)]))
    if 2 * meanings.any(axis=1).sum() <= len(centroids):
        features = with_neighbourhoods(features, sample.parameters)
    return Items(
        labels=[word_name(sample.model, own[0]) if own else "" for own in words],
        are_terms=False,
        features=features,
        sizes=topics.sizes,
        counts=topics.counts,
        subjects=subjects,
        shares=subjects.shares(meanings, centroids),
    )


def _by_outline(
    view: View, sample: Sample, items: Items, meanings: Floats, owners: list[str], old: Evidence | None
) -> Evidence:
    """Classes from the dictionary and the subjects. One that a person edited and no label leads to keeps its topics."""
    p = sample.parameters.evidence
    known = {fold(found.name): found.id for found in view.walk(hidden=True)}
    labelled = {label: id for label, id in zip(old.labels, old.ids, strict=True) if label} if old else {}
    known = labelled or known
    outline = Outline(sample, items, known)
    add_themes(outline, meanings)
    kept = _unlabelled_edits(view, outline, owners, known)
    pinned = {label for label, id in known.items() if view.merged.get(id, id) in view.classes and view.get(id).edited}
    thin_out(outline, pinned)
    nodes = outline.ordered()
    ids = follow_outline(view, nodes, known)
    vectors = [_meaning(node, sample, items, meanings) for node in nodes]
    if is_pictorial(sample):
        p = replace(p, min_subject_likeness=p.min_pictorial_likeness, min_theme_likeness=p.min_pictorial_likeness)
    least = [
        p.min_thing_likeness
        if node.is_thing and is_pictorial(sample)
        else p.min_subject_likeness
        if node.subject >= 0
        else p.min_theme_likeness
        for node in nodes
    ]
    own = [Node("", None, topics=[topic for topic, owner in enumerate(owners) if owner == id]) for id in kept]
    return _evidence(
        sample,
        nodes + own,
        [ids[node.label] for node in nodes] + kept,
        np.vstack([*vectors, np.zeros((len(own), meanings.shape[1]))]),
        least + [_OPEN] * len(own),
        [p.min_topic_fit] * len(nodes) + [_OPEN] * len(own),
        len(owners),
    )


def _unlabelled_edits(view: View, outline: Outline, owners: list[str], known: dict[str, str]) -> list[str]:
    """A renamed class of an older view takes the label that its topic now has, in `known`. Returns those left over."""
    left = {id for id in owners if _is_edited(view, id)} - {known.get(label) for label in outline.nodes}
    for id in left:
        view.get(id).edited = True
    for node in outline.ordered():
        heir = next((owners[topic] for topic in node.topics if owners[topic] in left), None)
        if heir and node.parent and node.label not in known:
            known[node.label] = heir
            left.remove(heir)
    return sorted(left)


def _meaning(node: Node, sample: Sample, items: Items, topics: Floats) -> Floats:
    """Of its name. That of a theme leans towards its topics, which settle the sense of its words."""
    if node.meaning is not None:
        return node.meaning
    own = (
        items.subjects.vectors[node.subject]
        if node.subject >= 0
        else word_meanings(sample.model, np.array(node.words))[0]
    )
    if node.topics and not is_pictorial(sample):
        own = (
            own
            + sample.parameters.outline.topic_weight
            * unit_rows((items.sizes[node.topics] @ topics[node.topics])[None])[0]
        )
    return np.asarray(quantised(own[None])[0])


def _by_clusters(view: View, sample: Sample, items: Items, owners: list[str]) -> Evidence:
    """Where no dictionary helps: the topics' own hierarchy, in which a leaf takes the images with its name's words."""
    model = sample.model
    owners = arrange(view, items, owners, sample)
    nodes: dict[str | None, Node] = {}
    fits = []
    for found in view.walk(hidden=True):
        node = nodes[found.id] = Node("", nodes.get(found.parent))
        node.topics = [topic for topic, owner in enumerate(owners) if owner == found.id]
        if node.topics and not found.edited:
            rows = (model.vocabulary.rows.get(model.lexicon.key_of(part), NONE) for part in name_parts(found.name))
            node.words = [row for row in rows if row != NONE]
        fits.append(sample.parameters.evidence.min_unread_fit if node.words else _OPEN)
    ids = [found.id for found in view.walk(hidden=True)]
    return _evidence(sample, list(nodes.values()), ids, np.zeros((len(ids), 0)), [_OPEN] * len(ids), fits, len(owners))


def _evidence(
    sample: Sample,
    nodes: list[Node],
    ids: list[str],
    meanings: Floats,
    least_likeness: list[float],
    least_fit: list[float],
    topics: int,
) -> Evidence:
    numbers: dict[Node | None, int] = {None: NONE} | {node: at for at, node in enumerate(nodes)}
    of_topics = np.full(topics, NONE)
    for at, node in enumerate(nodes):
        of_topics[node.topics] = at
    leads = {word: (at, True) for at, node in enumerate(nodes) for word in node.kinds}
    leads |= {word: (at, False) for at, node in enumerate(nodes) for word in node.words}
    of_words, is_kind = np.array(list(leads.values()), np.int64).reshape(-1, 2).T
    words = np.array(list(leads), np.int64)
    is_thing = np.array([kind or nodes[at].is_thing for at, kind in leads.values()], np.float32)
    return Evidence(
        ids=ids,
        labels=[node.label for node in nodes],
        parents=np.array([numbers[node.parent] for node in nodes], np.int64),
        meanings=meanings.astype(np.float32),
        least_likeness=np.array(least_likeness, np.float32),
        least_fit=np.array(least_fit, np.float32),
        of_topics=of_topics,
        words=words,
        keys=[sample.model.keys[word] for word in leads],
        of_words=of_words.copy(),
        is_kind=is_kind.astype(bool),
        barred=as_sparse(modifiers(sample)[:, words].multiply(is_thing)),
        is_thing=np.array([node.is_thing for node in nodes], bool) & is_pictorial(sample),
        is_theme=np.array([node.meaning is not None for node in nodes], bool),
    )


def _set_terms(view: View, sample: Sample, evidence: Evidence, owners: list[str], words: list[list[int]]) -> None:
    """A class's terms are the words that name it, then its commonest kinds, then those that mark its topics."""
    order = np.lexsort((evidence.words, evidence.is_kind))
    holders = {int(evidence.words[at]): evidence.ids[evidence.of_words[at]] for at in order}
    for owner, own in zip(owners, words, strict=True):
        holders |= {word: owner for word in own if owner and word not in holders}
    view.set_terms((view.get(id).id, sample.model.terms[word]) for word, id in holders.items())
    for found in view.classes.values():
        del found.terms[sample.parameters.topics.terms_per_topic :]


def _words_of_topics(topics: Topics) -> list[list[int]]:
    """Each word goes to the topic that it marks best. A topic keeps its best words, best first."""
    sample, counts, p = topics.sample, topics.counts, topics.sample.parameters
    weights, sizes = subject_weights(sample)[counts.indices], topics.sizes[entry_rows(counts)]
    merits = weights * counts.data / (sizes + sample.model.frequency[counts.indices])
    merits *= (weights > p.words.min_term_weight) & ((counts.data > 1) | (sizes < p.topics.tiny_topic))
    order = np.lexsort((entry_rows(counts), -merits, counts.indices))
    merits[order[1:][np.diff(counts.indices[order]) == 0]] = 0
    best = largest_entries(with_values(counts, merits), p.topics.terms_per_topic)
    rows = (row_of(best, topic) for topic in range(len(topics.sizes)))
    return [[int(words[at]) for at in np.argsort(-values, kind="stable") if values[at] > 0] for words, values in rows]
