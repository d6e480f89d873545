"""Files images in a view's classes by their nearest anchors, and ranks their keywords with those classes' terms."""

from functools import cached_property

import numpy as np
from msgspec import Struct, msgpack

from annotator.arrays import pack_array, unpack_array
from annotator.keywords.annotate import Annotated
from annotator.model.word_model import WordModel
from taxonomy.arrays import Floats, Ints, batches, best_columns, no_entries, presence
from taxonomy.classify.anchors import Anchors
from taxonomy.classify.evidence import Evidence, Images
from taxonomy.classify.own_filing import file_by_likeness, file_by_words
from taxonomy.classify.selection import Selector
from taxonomy.classify.topics import Profiles, subject_weights
from taxonomy.features.ngrams import GramSpace
from taxonomy.features.queries import parse_queries
from taxonomy.features.space import Sample, Space, fit_space, weigh
from taxonomy.parameters import METHODS, FilingParameters, Parameters
from taxonomy.rules.placing import RuleIndex
from taxonomy.rules.rule import RuleMaker, seeds_in
from taxonomy.view import Filing, RankedTerm, View


class Filer(Struct, dict=True):
    """The half of a view that only filing needs. It belongs to one word model."""

    space: Space | GramSpace
    anchors: Anchors
    owners: list[str]  # each anchor's class, before any edit
    selector: Selector
    profiles: Profiles | None = None
    trusted: list[bool] = []  # in a tree that spans the collection: the anchors that may take an image by likeness
    evidence: Evidence | None = None  # of a mined view; format 1 has none, and files by the vote

    @staticmethod
    def untrained() -> "Filer":
        """For a view that files `by_words`."""
        nothing = no_entries(0, 0)
        return Filer(GramSpace(nothing), Anchors.plain(np.zeros((0, 0), np.float32), 0), [], Selector.plain([], []))

    def file(
        self, view: View, model: WordModel, annotated: Annotated, parameters: Parameters | None = None
    ) -> list[Filing]:
        """A filing for each image, which does not depend on the others. `parameters` default to the method's."""
        parameters = parameters or METHODS[model.settings.method]
        if view.by_words:
            return file_by_words(view, self._rule_index(view, model, parameters), annotated, parameters)
        weighted = weigh(model, annotated.counts)
        if self.trusted:
            vectors, p = self.space.project(model, weighted, parameters), parameters.filing
            near = self.anchors.nearest(vectors, weighted, p.neighbours, p)
            index = self._rule_index(view, model, parameters)
            return file_by_likeness(view, index, annotated, self.owners, self.trusted, near, parameters)
        ids = sorted({view.get(owner).id for owner in set(self.owners) if view.is_shown(owner)})
        numbers = {id: number for number, id in enumerate(ids)}
        class_of = np.array([numbers.get(view.merged.get(owner, owner), -1) for owner in self.owners], np.int64)
        if not (ids or self.evidence):
            return [Filing([], []) for _ in annotated.levels]
        filings: list[Filing] = []
        nearest, levels = np.full(weighted.shape[0], -1), annotated.evidence_for_filing()
        for rows in batches(weighted.shape[0], self.anchors.vectors.shape[1]):
            part = weighted[rows]
            vectors = self.space.project(model, part, parameters)
            neighbours = 1 if self.evidence else parameters.filing.neighbours
            found, scores = self.anchors.nearest(vectors, part, neighbours, parameters.filing)
            if self.evidence:
                images = Images(levels[rows], annotated.counts[rows], found[:, 0], scores[:, 0])
                filings += self.evidence.file(view, model, images, parameters)
            else:
                filings += (Filing(own, []) for own in _vote(class_of[found], scores, ids, parameters.filing))
            nearest[rows] = np.where((scores[:, 0] > 0) & (class_of[found[:, 0]] >= 0), found[:, 0], -1)
        allowed = class_of[self.selector.anchors] >= 0
        if parameters.sure_only:
            suggested = self.selector.implied(annotated, allowed, parameters.selection)
        else:
            suggested = self.selector.suggest(annotated, weighted, nearest, allowed, parameters.selection)
        for filing, terms in zip(filings, suggested, strict=True):
            filing.suggested = terms
        return filings

    def _rule_index(self, view: View, model: WordModel, parameters: Parameters) -> RuleIndex:
        key = tuple(seeds_in(view)), parameters.rules
        if key not in self._rule_indices:
            self._rule_indices[key] = RuleIndex(RuleMaker(model.lexicon, parameters.rules).rules(key[0]))
        return self._rule_indices[key]

    @cached_property
    def _rule_indices(self) -> dict[object, RuleIndex]:
        return {}

    def to_bytes(self) -> bytes:
        return msgpack.encode(self, enc_hook=pack_array)

    @staticmethod
    def from_bytes(data: bytes) -> "Filer":
        return msgpack.decode(data, type=Filer, ext_hook=unpack_array, dec_hook=lambda _, unpacked: unpacked)


def _vote(classes: Ints, scores: Floats, ids: list[str], p: FilingParameters) -> list[list[tuple[str, float]]]:
    """The k-NN vote. A hidden class, numbered -1, competes too, so that its images are not forced on the next best."""
    same = classes[:, :, None] == classes[:, None, :]
    votes = (same * scores[:, None, :].astype(np.float64) ** p.vote_norm).sum(axis=2) ** (1 / p.vote_norm)
    votes[np.tril(same, -1).any(axis=2)] = 0
    places, votes = best_columns(votes, p.max_classes)
    chosen = np.take_along_axis(classes, places, axis=1)
    chosen[(votes <= 0) | (votes < p.runner_up_ratio * votes[:, :1])] = -1
    shown = np.maximum(np.tanh(votes.astype(np.float64)).round(3), 0.001)  # never rounded to 0
    return [
        [(ids[number], score) for number, score in zip(numbers, values, strict=True) if number >= 0]
        for numbers, values in zip(chosen.tolist(), shown.tolist(), strict=True)
    ]


def rank_terms(filer: Filer, view: View, model: WordModel, annotated: Annotated) -> list[RankedTerm]:
    """The first image's keywords and suggested terms, by the similarity of its text to each one's top results."""
    filing = filer.file(view, model, annotated)[0]
    own = [term for term, _ in annotated.keywords[0]]
    terms = own + [term for term, _ in filing.suggested]
    parameters = METHODS[model.settings.method]
    sample = Sample(model, parameters)
    results = parse_queries(sample, terms, None, with_kinds=False).results
    space = fit_space(sample, subject_weights(sample))[0] if view.by_words else filer.space
    features = space.project(model, presence(results) @ sample.weighted, parameters)
    similarity = features @ space.project(model, weigh(model, annotated.counts[:1]), parameters)[0]
    classes = {id for id, _ in filing.classes}
    anchors = filer.anchors.vectors[np.flatnonzero([view.merged.get(id, id) in classes for id in filer.owners])]
    distance = 1 - (features @ anchors.T).max(axis=1, initial=0) if len(anchors) else np.zeros(len(terms))
    ranked = [
        RankedTerm(term, round(max(0.0, float(similarity[at])), 3), "text" if at < len(own) else "class")
        for at, term in enumerate(terms)
        if at >= len(own) or distance[at] <= parameters.filing.max_keyword_distance
    ]
    return sorted(ranked, key=lambda line: -line.score)
