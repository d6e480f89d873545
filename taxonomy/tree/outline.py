"""The classes that a collection might have: the subjects, and below them the things and places that its words name."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field

from annotator.query.crossing import english_lemma
from annotator.text import wordnet
from annotator.text.wordnet import Facts
from taxonomy.arrays import Floats
from taxonomy.features.space import Sample
from taxonomy.recipe import fold
from taxonomy.tree.mentions import fragments, series_words
from taxonomy.tree.name_parts import name_parts
from taxonomy.tree.naming import Items
from taxonomy.tree.senses import count_senses, senses_of_words
from taxonomy.tree.wording import headline, plural_of, word_name


@dataclass(eq=False)
class Node:
    """A class to be. Its folded name is its label, which no other has."""

    name: str
    parent: "Node | None"
    subject: int = -1
    words: list[int] = field(default_factory=list)  # that name it, the commonest first
    kinds: list[int] = field(default_factory=list)  # words for what it holds, too rare to have classes
    topics: list[int] = field(default_factory=list)
    is_thing: bool = False  # can be seen, so that belonging to its topic does not show that it is there
    meaning: Floats | None = None  # of a theme, whose topic settles the sense of its words
    size: float = 0
    english: str = ""  # a subject's name in English

    @property
    def label(self) -> str:
        return fold(self.name)

    @property
    def facts(self) -> Facts | None:
        label = fold(self.english or self.name)
        return wordnet.facts_of(wordnet.forms().get(label, label))

    def path(self) -> list["Node"]:
        """From the top level down to itself."""
        return [*self.parent.path(), self] if self.parent else [self]


def is_pictorial(sample: Sample) -> bool:
    """Whether texts say what can be seen, as captions do, and not what a picture is about, as articles do."""
    model = sample.model
    return bool(model.frequency @ model.visible >= sample.parameters.outline.min_pictorial * model.frequency.sum())


class Outline:
    """Starts with a node for every subject and every sense in use. `standing` has the labels that are classes now."""

    def __init__(self, sample: Sample, topics: Items, standing: Container[str]) -> None:
        self.sample, self.topics, self.standing = sample, topics, standing
        self._model, self._p, sizes = sample.model, sample.parameters.outline, sample.parameters.topics
        least = max(sizes.min_size, round(sample.size**0.5 / self._p.root_per_min_size))
        self.least_size = 1 if sample.size < sizes.tiny_sample else least
        self.nodes: dict[str, Node] = {}
        self.of_subject: list[Node] = []
        self.of_word: dict[int, Node] = {}
        self.series = series_words(sample) if is_pictorial(sample) else set()
        senses = senses_of_words(sample, topics, is_pictorial(sample))
        unfit = self.series | fragments(sample, senses)
        self._senses = {word: sense for word, sense in senses.items() if sense.is_name or word not in unfit}
        self._add_subjects()
        tops = (node for node in self.nodes.values() if not node.parent)
        self._headings = {english_lemma(part.split()): top.name for top in tops for part in name_parts(top.english)}
        self._headings.pop("", None)
        self._add_things()

    def ordered(self) -> list[Node]:
        """Parents first."""
        return sorted(self.nodes.values(), key=lambda node: (len(node.path()), node.label))

    def is_spoken_of(self, words: list[int]) -> bool:
        return bool(self._model.frequency[words].sum() >= self.least_size * self._p.kept_size)

    def name_of(self, word: int) -> str:
        """Only its main sense is known to have a plural: the game is not "Crickets"."""
        sense = self._senses.get(word)
        if heading := self._headings.get(self._model.vocabulary.counterparts.get(self._model.keys[word], "")):
            return heading  # "Tier" is "Tiere"
        if sense and not sense.is_main:
            return headline(self._model.terms[word])
        return word_name(self._model, word, is_common=bool(sense and not sense.is_name))

    def named(self, name: str, parent: Node) -> Node:
        """The node of this name, in the singular or the plural: a new one, unless a subject or a word has it."""
        heading, label = parent.path()[0], fold(name)
        singulars = (each for each in (label[:-1], label[:-2]) if plural_of(each) == label)  # Wares are no War
        forms = (label, plural_of(label), *singulars)
        if any(fold(part) in forms for part in name_parts(heading.name)):
            return heading
        label = next((form for form in forms if form in self.nodes or form in self.standing), label)
        return self.nodes.setdefault(label, Node(name if label == fold(name) else headline(label), parent))

    def add_phrase(self, word: int) -> None:
        """Two common words are a kind of the second. More are the title of a series, and Dover Castle is a place."""
        keys = [self._model.lexicon.key_of(part) for part in self._model.terms[word].split()]
        head, facts = self._model.vocabulary.rows.get(keys[-1], word), map(wordnet.facts_of, keys)
        is_plain = len(keys) == 2 and all(each and not each.proper for each in facts)
        if is_plain and word not in self.of_word and head in self._senses and head in self.of_word:
            parent = self.of_word[head]
            node = self.of_word[word] = self.named(word_name(self._model, word, is_common=True), parent)
            node.words.append(word)
            node.is_thing |= node.parent is parent and parent.is_thing

    def _add_subjects(self) -> None:
        subjects = self.topics.subjects
        for at, (name, english) in enumerate(zip(subjects.titles, subjects.names, strict=True)):
            parent = None if subjects.broad[at] == at else self.of_subject[subjects.broad[at]]
            self.of_subject.append(self.nodes.setdefault(fold(name), Node(name, parent, at, english=english)))
        for node in (self.of_subject[at] for at in subjects.senses.values()):
            node.is_thing = bool(node.parent and node.facts and node.facts.visible >= self._p.min_visible)

    def _add_things(self) -> None:
        """Each sense stands under the nearest that it is a kind of."""
        by_sense = defaultdict(list)
        for word, sense in self._senses.items():
            # A word with other senses, as "bike" has, counts only where it is the commonest, and so the name.
            if sense.is_only or sense.number not in by_sense:
                by_sense[sense.number].append(word)
        of_sense: dict[int, Node] = {}
        for number in sorted(by_sense, key=lambda number: (len(wordnet.ancestors(number)), number)):
            words, above = by_sense[number], wordnet.ancestors(number)
            sense = self._senses[words[0]]
            node = subject = self.of_subject[sense.subject]
            if not (subject.parent and number in self.topics.subjects.senses):
                broader = (of_sense[each] for each in sorted(above, key=above.__getitem__) if each in of_sense)
                # Venice is a city, but a view of it need not show one.
                parents = (each for each in broader if not sense.is_name and self._is_kind(words[0], each, subject))
                node = self.named(self.name_of(self._plainest(words)), next(parents, subject))
            is_visible = sense.is_name or self._model.visible[words[0]] >= self._p.min_visible
            node.is_thing |= bool(node.subject < 0 and is_visible)
            node.words += words
            self.of_word |= dict.fromkeys(words, node)
            if node.subject >= 0 or self.is_spoken_of(words):  # one stray "vertebrate" makes no level
                of_sense[number] = node

    def _plainest(self, words: list[int]) -> int:
        """The commonest of these synonyms, unless it has many senses and one in good use has not: Airplanes."""
        model, p = self._model, self._p
        used = (word for word in words if model.frequency[word] >= p.min_synonym_use * model.frequency[words[0]])
        return next(
            (word for word in used if count_senses(wordnet.facts_of(model.keys[word])) < p.many_senses), words[0]
        )

    def _is_kind(self, word: int, broader: Node, subject: Node) -> bool:
        """The dictionary has a castle as a house, but the word model doubts it, and so would a visitor."""
        links, own = self._model.links, slice(*self._model.links.starts[word : word + 2])
        sure = links.rows[links.targets[own]][links.odds[own] > self._p.min_kind_odds].tolist()
        return subject in broader.path() and (broader.subject >= 0 or not set(broader.words).isdisjoint(sure))
