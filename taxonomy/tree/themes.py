"""Gives each topic its place in an outline: a word that is true of much of it, or else its subject, or none."""

import numpy as np

from annotator.model.vectors import unit_rows
from annotator.text import wordnet
from annotator.text.wordnet import Kind
from annotator.text.words import IDENTITY, NAME, VAGUE
from taxonomy.arrays import EPSILON, Floats, quantised, row_of
from taxonomy.features.space import word_meanings
from taxonomy.recipe import fold
from taxonomy.tree.hac import split
from taxonomy.tree.name_parts import OBJECTS, PLACES, RELIGION, name_parts
from taxonomy.tree.outline import Node, Outline, is_pictorial
from taxonomy.tree.senses import is_elusive
from taxonomy.tree.wording import name_fit, name_merits, pair_name


def add_themes(outline: Outline, meanings: Floats) -> None:
    """`meanings` are the topics'. In a collection of themes and not of things, long levels are grouped too."""
    themes = _Themes(outline, meanings)
    for topic in range(len(meanings)):
        themes.place(topic)
    if not is_pictorial(outline.sample):
        themes.group_fields()


class _Themes:
    def __init__(self, outline: Outline, meanings: Floats) -> None:
        self._outline, self._meanings, sample = outline, meanings, outline.sample
        self._model, self._parameters, self._p = sample.model, sample.parameters, sample.parameters.outline
        self._topics, self._subjects = outline.topics, outline.topics.subjects
        self._is_pictorial, self._is_field = is_pictorial(sample), self._subjects.is_field
        self._merits = sample.once(name_merits)

    def place(self, topic: int) -> None:
        home = self._home(topic)
        if node := self._by_words(topic, home.path()[0] if home else None) or home:
            node.topics.append(topic)

    def _home(self, topic: int) -> Node | None:
        """The subject that it clearly falls under. An image is under a place only by naming one."""
        subjects, p, shares = self._subjects, self._p, self._topics.shares[topic]
        objects = subjects.names.index(OBJECTS)
        # Nearly anything is an object, so that says little against the next subject.
        shares = np.where(subjects.broad == objects, 0, shares / (1 - shares[objects] * p.object_discount))
        heading = int((shares * subjects.is_broad).argmax())
        # Stars and heroes are near to gods in meaning. But a class under Religion tells of a faith, so it needs words.
        if subjects.names[heading] == RELIGION and self._share_in_words(topic, heading) < p.min_faith_share:
            shares = np.where(subjects.broad == heading, 0, shares / max(1 - shares[heading], EPSILON))
            heading = int((shares * subjects.is_broad).argmax())
        if shares[heading] < p.min_heading_share or subjects.names[heading] == PLACES:
            return None
        if self._is_pictorial and self._misleads(topic, heading):
            return None
        parts = shares * ((subjects.broad == heading) & ~subjects.is_broad)
        part = self._outline.of_subject[parts.argmax()]
        is_clear = parts.max() >= p.min_part_share and not (self._is_pictorial and part.is_thing)
        return part if is_clear else self._outline.of_subject[heading]

    def _share_in_words(self, topic: int, heading: int) -> float:
        """Of the mentions of a topic's dictionary words."""
        words, counts = row_of(self._topics.counts, topic)
        shares = self._subjects.own_shares(word_meanings(self._model, words))[:, heading]
        return float((counts * self._model.english[words]) @ shares / counts.sum())

    def _misleads(self, topic: int, heading: int) -> bool:
        """Whether a topic is of a heading only by its chief word, which is elusive or which most of its images lack."""
        model, p = self._model, self._p
        words, counts = row_of(self._topics.counts, topic)
        chief = (counts * counts / model.frequency[words]).argmax()
        facts, is_loose = (
            wordnet.facts_of(model.keys[words[chief]]),
            counts[chief] < p.loose_coverage * self._topics.sizes[topic],
        )
        least = p.min_loose_share if is_loose else p.min_company if facts and is_elusive(facts, p) else 0
        others = np.array([model.terms[words[chief]] not in model.terms[word].split() for word in words])
        shares = self._subjects.own_shares(word_meanings(model, words[others]))[:, heading]
        return bool(counts[others] @ shares < least * counts[others].sum())

    def _by_words(self, topic: int, heading: Node | None) -> Node | None:
        outline, p = self._outline, self._p
        covered = self._candidates(topic, heading)
        if not covered:
            return None
        names = {word: outline.name_of(word) for word in covered}
        first, *others = covered
        chosen = [first, *(word for word in others if pair_name(names[first], names[word]))]
        del chosen[1 if self._is_pictorial else 2 :]
        if named := outline.of_word.get(first):
            is_more = heading and len(chosen) > 1 and self._is_more_than(topic, heading, named, covered[first])
            if covered[first] >= p.min_name_coverage and not is_more:
                return named
        elif covered[first] >= p.whole_coverage:
            chosen = [first]
        if not heading or sum(covered[word] for word in chosen) < p.min_name_coverage:
            return None
        node = outline.named(pair_name(names[first], names[chosen[1]]) if chosen[1:] else names[first], heading)
        if node.subject < 0 and not node.words:
            own = unit_rows(word_meanings(self._model, np.array(chosen)).sum(axis=0, keepdims=True))
            node.meaning = quantised(own + p.topic_weight * self._meanings[topic])[0]
        node.words += [word for word in chosen if word not in outline.of_word]
        outline.of_word |= dict.fromkeys(node.words, node)
        return node

    def _candidates(self, topic: int, heading: Node | None) -> dict[int, float]:
        """The words that may name a topic, best first, each with the share of its images that have it."""
        outline, model, p = self._outline, self._model, self._p
        words, counts = row_of(self._topics.counts, topic)
        covered, precision = counts / self._topics.sizes[topic], counts / model.frequency[words]
        fits = name_fit(covered, precision, self._parameters.names) * self._merits[words]
        options = np.flatnonzero((covered >= p.min_pair_coverage) & (precision >= p.min_name_precision))
        options = options[word_meanings(model, words[options]) @ self._meanings[topic] >= p.min_name_likeness]
        for at in options:
            if covered[at] >= p.min_name_coverage:
                outline.add_phrase(int(words[at]))
            fits[at] *= 1 + p.kept_name_bonus * (fold(outline.name_of(words[at])) in outline.standing)
        ranked = {int(words[at]): float(covered[at]) for at in sorted(options, key=lambda at: -fits[at])}
        return {
            word: share
            for word, share in ranked.items()
            if word in outline.of_word or (heading and self._is_theme(word, heading))
        }

    def _is_more_than(self, topic: int, heading: Node, named: Node, covered: float) -> bool:
        """Whether a topic is a theme of its field, and more than the thing that marks it: riding, and not horses."""
        is_clear = self._topics.shares[topic, heading.subject] >= self._p.min_field_share
        least = self._p.whole_coverage if heading is named.path()[0] else self._p.thing_coverage
        return bool(is_clear and self._is_field[heading.subject] and covered < least)

    def _is_theme(self, word: int, heading: Node) -> bool:
        """A common noun; or a term of the field, as "Linux" is, that is no person's or place's name."""
        model, p, traits = self._model, self._p, self._model.vocabulary.traits[word]
        facts = wordnet.facts_of(model.english_keys[word])
        if model.junk[word] or word in self._outline.series or traits[IDENTITY] or traits[VAGUE] > p.max_vague:
            return False
        if model.is_multilingual and model.nounlike[word] < self._parameters.words.noun_likeness:
            return False
        if facts and not (facts.proper or traits[NAME]):
            if not (wordnet.is_plain_noun(facts) or facts.kind == Kind.ACTIVITY):
                return False
            if wordnet.is_plain_noun(facts) and model.visible[word] < p.min_visible and not self._is_pictorial:
                return True
        else:
            is_named = facts and facts.proper and facts.kind in (Kind.PERSON, Kind.PLACE, Kind.NATURE)
            if is_named or self._is_pictorial or not self._is_field[heading.subject]:
                return False
        # Any other word stands under the heading only if it means something of the sort by itself.
        shares = self._subjects.own_shares(word_meanings(model, np.array([word])))
        return bool(shares[0, heading.subject] >= (p.min_own_share if self._is_pictorial else p.min_unknown_share))

    def group_fields(self) -> None:
        """Gives like themes a common parent, where a field has too many to list."""
        fields: dict[Node, list[Node]] = {}
        for node in self._outline.nodes.values():
            heading, *steps = node.path()
            if steps and node.topics and not any(step.topics for step in steps[:-1]):
                fields.setdefault(heading, []).append(node)
        for heading, themes in fields.items():
            if self._is_field[heading.subject] and len(themes) >= self._p.min_grouped:
                self._group(themes, heading)

    def _group(self, themes: list[Node], parent: Node) -> None:
        topics, levels, nodes = self._topics, self._parameters.levels, self._outline.nodes
        sizes = np.array([topics.sizes[node.topics].sum() for node in themes])
        features = unit_rows(np.array([topics.sizes[node.topics] @ topics.features[node.topics] for node in themes]))
        labels = split(features, sizes, levels.topic_linkage, levels)
        for label in np.unique(labels):
            members = [themes[at] for at in np.argsort(-sizes, kind="stable") if labels[at] == label]
            group, heads = parent, list(dict.fromkeys(name_parts(node.name)[0] for node in members))
            name = " & ".join(heads) if len(members) < 3 else f"{', '.join(heads[:2])} etc."
            if len(heads) > 1 and fold(name) not in nodes:
                own = [topic for node in members for topic in node.topics]
                meaning = quantised((topics.sizes[own] @ self._meanings[own])[None])[0]
                group = nodes[fold(name)] = Node(name, parent, meaning=meaning)
            for node in members:
                node.parent = group
            if (
                group is not parent
                and len(members) > self._p.max_ungrouped
                and len(group.path()) + 1 < levels.max_depth
            ):
                self._group(members, group)
