"""Derives annotator/data/{forms,words,senses}.tsv.gz from WordNet 3.0 (Debian's wordnet-base).

python -m fitting.wordnet_tables --wordnet /usr/share/wordnet
"""

import argparse
import gzip
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from huggingface_hub import hf_hub_download

from annotator.settings import DEFAULT_ENCODER, DEFAULT_ENCODER_REVISION
from annotator.text.wordlists import COLOURS, DATA
from annotator.text.wordnet import Kind, singular_of_unknown

PARTS_OF_SPEECH = {"noun": "1", "verb": "2", "adj": "35", "adv": "4"}
# A sense takes the kind of the first of these that it descends from, or else that of its lexicographer's file.
KIND_ROOTS = {
    Kind.PERSON: "person.1 crowd.1",
    Kind.ANIMAL: "animal.1",
    Kind.VEHICLE: "conveyance.3",
    Kind.CLOTHING: "clothing.1 footwear.2",
    Kind.PLACE: "structure.1 way.6 facility.1 surface.1 workplace.1",
    Kind.NATURE: "atmospheric_phenomenon.1 sky.1 water.1 fire.3 sand.1 soil.2",
    Kind.COLOUR: "color.1",
}
KIND_OF_FILE = {
    4: Kind.ACTIVITY, 5: Kind.ANIMAL, 6: Kind.THING, 8: Kind.BODY, 11: Kind.ACTIVITY, 13: Kind.FOOD, 15: Kind.PLACE,
    17: Kind.NATURE, 18: Kind.PERSON, 20: Kind.PLANT, 27: Kind.SUBSTANCE, 28: Kind.TIME,
}  # fmt: skip
IDENTITY_ROOTS = "religious_person.1 inhabitant.1 native.1 national.1 person_of_color.1 homosexual.1 religion.1 \
religion.2 ethnic_group.1 race.3 political_orientation.1 sexual_activity.1 wrongdoer.1 radical.3 sick_person.1"
# Beside a picture, a word is likelier to mean something that can be seen than it is in WordNet's counted prose.
PICTURE_ODDS = {Kind.ANIMAL: 5, Kind.VEHICLE: 4, Kind.THING: 4, Kind.FOOD: 4, Kind.PLANT: 3, Kind.CLOTHING: 4,
                Kind.NATURE: 3, Kind.PLACE: 2, Kind.PERSON: 1.5, Kind.BODY: 1.5}  # fmt: skip
NICKNAME_ODDS = 0.25  # for a person called after something else: a tiger, a hot dog
FAMILIAR = 0.12
CASED_VOCABULARY = "google-bert/bert-base-cased"
COMMON_TOKENS = 7_000


@dataclass
class Synset:
    file: int
    words: list[str]
    parents: list[int]
    opposites: list[int]
    gloss: list[str]


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.senses = {
            part: {row[0]: [int(offset) for offset in row[-int(row[2]) :]] for row in self.rows(f"index.{part}")}
            for part in PARTS_OF_SPEECH
        }
        self.counts: Counter[tuple[str, str, int]] = Counter()
        for key, number, count in self.rows("cntlist.rev"):
            word, code = key.split("%")
            part = next(part for part, codes in PARTS_OF_SPEECH.items() if code[0] in codes)
            self.counts[word, part, int(number)] += int(count)
        self.nouns = {int(row[0]): self.synset(row) for row in self.rows("data.noun")}
        self.link_young()
        self.senses["noun"]["people"] = self.senses["noun"]["human"] = self.senses["noun"]["person"][:1]
        self.ancestors = cache(self._ancestors)
        self.kind_roots = {kind: self.named(names) for kind, names in KIND_ROOTS.items()}
        self.identity_roots = self.named(IDENTITY_ROOTS)
        self.descendants = Counter(above for sense in self.nouns for above in self.ancestors(sense))
        adjectives = [re.sub(r"\(.*", "", word) for row in self.rows("data.adj") for word in self.synset(row).words]
        self.proper_adjectives = {word.lower() for word in adjectives} - set(adjectives)

    def rows(self, name: str) -> list[list[str]]:
        return [line.split() for line in (self.folder / name).read_text().splitlines() if not line.startswith(" ")]

    @staticmethod
    def synset(row: list[str]) -> Synset:
        end = 4 + 2 * int(row[3], 16)
        pointers = [(row[at], int(row[at + 1])) for at in range(end + 1, end + 1 + 4 * int(row[end]), 4)]
        parents = [target for symbol, target in pointers if symbol in ("@", "@i")]
        opposites = [target for symbol, target in pointers if symbol == "!"]
        return Synset(int(row[1]), row[4:end:2], parents, opposites, row[row.index("|") + 1 :])

    def link_young(self) -> None:
        """A kitten is a cat, although WordNet files it under young mammals alone."""
        for synset in self.nouns.values():
            if synset.file == 5 and "young" in synset.gloss[:3]:
                named = [self.senses["noun"].get(word.strip(";"), []) for word in synset.gloss[:5] if word != "young"]
                synset.parents += [sense for senses in named for sense in senses[:1] if self.nouns[sense].file == 5][:1]

    def named(self, names: str) -> set[int]:
        return {self.senses["noun"][name[:-2]][int(name[-1]) - 1] for name in names.split()}

    def _ancestors(self, sense: int) -> frozenset[int]:
        return frozenset({sense}).union(*map(self.ancestors, self.nouns[sense].parents))

    def kind(self, sense: int) -> Kind:
        rooted = (kind for kind, roots in self.kind_roots.items() if roots & self.ancestors(sense))
        return next(rooted, KIND_OF_FILE.get(self.nouns[sense].file, Kind.ABSTRACT))

    def is_proper(self, word: str, sense: int) -> bool:
        spellings = [spelling for spelling in self.nouns[sense].words if spelling.lower() == word] or [word]
        proper = all(spelling[0].isupper() for spelling in spellings)
        kinds = {self.kind(own) for own in (self.senses["noun"][word] if spellings[0].isupper() else [sense])}
        return proper and not (kinds & {Kind.THING, Kind.FOOD, Kind.CLOTHING} and "_" not in word)

    def uses(self, word: str, part: str) -> list[float]:
        """Each sense's count, smoothed by its rank."""
        ranks = range(1, len(self.senses[part].get(word, ())) + 1)
        return [self.counts[word, part, rank] + 1 / rank for rank in ranks]

    def total(self, word: str, part: str) -> float:
        return sum(self.uses(word, part))

    def pictured(self, word: str) -> dict[int, float]:
        """How likely each noun sense is beside a picture, unnormalised."""
        senses = self.senses["noun"].get(word, [])
        odds = {sense: PICTURE_ODDS.get(self.kind(sense), 1.0) for sense in senses}
        weights = {}
        for sense, uses in zip(senses, self.uses(word, "noun"), strict=True):
            nickname = self.kind(sense) == Kind.PERSON and uses <= 3 and max(odds.values()) >= 4
            borrowed = self.nouns[sense].words[0].lower() != word and uses <= 1
            weights[sense] = uses**0.8 * (NICKNAME_ODDS if nickname else odds[sense]) * (0.5 if borrowed else 1)
        return weights


def describe(net: WordNet, word: str, ranks: dict[str, int], names: set[str]) -> list[object]:
    """The columns of annotator.english.Facts."""
    weights = net.pictured(word)
    nouns = sum(weights.values())
    verbs, others = net.total(word, "verb") ** 0.8, (net.total(word, "adj") + net.total(word, "adv")) ** 0.8
    everything = nouns + verbs + others
    shares = {sense: weight / nouns for sense, weight in sorted(weights.items(), key=lambda item: -item[1])}
    main = next(iter(shares), None)
    kinds: Counter[Kind] = Counter()
    for sense, share in shares.items():
        kinds[net.kind(sense)] += share
    proper = word in net.proper_adjectives or (main is not None and net.is_proper(word, main) and nouns >= others)
    identity = main is not None and shares[main] >= 0.4 and bool(net.identity_roots & net.ancestors(main))
    counted = sum(net.total(word, part) for part in PARTS_OF_SPEECH)
    in_encoder = 1 - math.log(1 + ranks[word] / 300) / 6 if word in ranks else 0.0
    familiar = min(1.0, max(in_encoder, math.log(max(1.0, counted - 1)) / 8))
    numbers = [
        nouns / everything,
        verbs / everything,
        sum(share for kind, share in kinds.items() if kind in PICTURE_ODDS) * nouns / everything,
        familiar,
        math.log(net.descendants[main]) / 12 if main else 0.0,
    ]
    senses = [sense for sense, share in shares.items() if sense == main or share >= 0.2][:3]
    kind = kinds.most_common(1)[0][0] if kinds else Kind.ABSTRACT
    rare = [sense for sense in shares if sense not in senses][:4]
    columns = [word.replace("_", " "), *(round(99 * number) for number in numbers), int(kind)]
    return [*columns, int(proper or word in names), int(identity), rare, senses]


def plurals(noun: str) -> list[str]:
    if re.search(r"[^aeiou]y$", noun):
        return [noun[:-1] + "ies"]
    if re.search(r"(s|x|z|ch|sh)$", noun):
        return [noun + "es"]
    return [noun + "s", *([noun + "es"] * noun.endswith("o")), *([noun[:-3] + "men"] * noun.endswith("man"))]


def participles(verb: str) -> list[str]:
    if re.search(r"[^aeiouwxy]$", verb) and re.fullmatch(r"[^aeiou]*[aeiou].", verb):
        return [verb + verb[-1] + "ing", verb + verb[-1] + "ed"]
    if verb.endswith("e"):
        return [verb + "ing" if verb[-2:] in ("ee", "oe", "ye") else verb[:-1] + "ing", verb + "d"]
    return [verb + "ing", verb[:-1] + "ied" if re.search(r"[^aeiou]y$", verb) else verb + "ed"]


def inflections(net: WordNet, facts: dict[str, list]) -> tuple[dict[str, str], dict[str, str]]:
    """Forms that share their lemma's key, and participles that keep their own: parking is no park."""

    def forms(part: str, regular) -> list[tuple[str, str]]:
        pairs = [
            (form, word) for word in net.senses[part] if word.isalpha() and len(word) > 1 for form in regular(word)
        ]
        pairs += [(row[0], row[1]) for row in net.rows(f"{part}.exc") if row[1] in net.senses[part]]
        pairs = [(form, word) for form, word in pairs if form.isalpha() and word.isalpha() and form != word]
        return sorted(pairs, key=lambda pair: (net.total(pair[1], part), pair))  # the commonest reading wins

    def familiar(word: str) -> float:
        return facts[word][4] / 99

    lemmas, apart = {}, {}
    for form, verb in forms("verb", participles):
        pictured = form in facts and (facts[form][3] > 40 or facts[form][7])
        commoner = net.total(form, "noun") + net.total(form, "adj") > net.total(verb, "verb") / 2
        regular = form.endswith(("ing", "ed"))
        if pictured or commoner or (not regular and net.total(form, "noun") > 3):
            continue
        if facts[verb][3] > 35 or (facts[verb][1] > 60 and net.total(form, "noun")):
            apart[form] = verb
        else:
            lemmas[form] = verb
    lemmas |= {form: verb for form, verb in forms("verb", plurals) if form.endswith("s") and form not in facts}
    for form, noun in forms("noun", plurals):
        if form in facts:
            latin = form[-1] in "aie" and not form.endswith(("ice", "eese", "eeth"))
            nounish = facts[noun][1] >= 50 and not facts[noun][7] and len(noun) > 2
            common = not form.endswith("s") or familiar(noun) >= max(
                FAMILIAR, familiar(form) - (0 if facts[form][7] else 0.25)
            )
            if latin or form.endswith(("ics", "ss")) or not (nounish and common):
                continue
        lemmas[form] = noun
    return {form: lemmas.get(word, word) for form, word in lemmas.items()}, apart


def obscure(parts: list[str], row: list) -> bool:
    """A red berry in a caption is a berry that is red, and not the shrub of that name."""
    return parts[0] in COLOURS and row[6] in (Kind.PLANT, Kind.ABSTRACT, Kind.SUBSTANCE, Kind.PERSON) and not row[7]


def write(name: str, rows: Iterable[Iterable[object]]) -> None:
    def cell(value: object) -> str:
        return " ".join(map(str, value)) if isinstance(value, list) else str(value)

    text = "\n".join("\t".join(map(cell, row)) for row in rows)
    (DATA / f"{name}.tsv.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def encoder_tokens() -> dict[str, int]:
    tokenizer = hf_hub_download(DEFAULT_ENCODER, "tokenizer.json", revision=DEFAULT_ENCODER_REVISION)
    return dict(json.loads(Path(tokenizer).read_bytes())["model"]["vocab"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wordnet", type=Path, required=True)
    net = WordNet(parser.parse_args().wordnet)
    # The encoder's tokens are in order of frequency, which knows of pizzas and giraffes where WordNet's counts do not.
    tokens = encoder_tokens()
    ranks = {token: max(0, number - tokens["the"]) for token, number in tokens.items()}
    # A word that a cased vocabulary has only with a capital is a name, whatever else a john or a mike may be.
    cased = Path(hf_hub_download(CASED_VOCABULARY, "vocab.txt")).read_text(encoding="utf-8").split("\n")
    names = {token.lower() for token in cased[:COMMON_TOKENS] if token.istitle()} - set(cased)
    singles = {word for part in PARTS_OF_SPEECH for word in net.senses[part] if word.isalpha()}
    compounds = {word for word in net.senses["noun"] if re.fullmatch(r"[a-z]+([-_][a-z]+){1,2}", word)}
    facts = {word: describe(net, word, ranks, names) for word in sorted(singles | compounds)}
    lemmas, apart = inflections(net, facts)
    for form, verb in apart.items():
        facts.setdefault(form, [form, 0, 99, 0, facts[verb][4], 0, int(Kind.ACTIVITY), 0, 0, [], []])
        facts[form][1:3] = min(facts[form][1], 40), max(facts[form][2], 60)

    by_key: dict[str, list] = {}
    phrases = defaultdict(str)
    for word, row in sorted(facts.items(), key=lambda item: (not item[0].isalpha(), -item[1][4], item[0])):
        parts = [
            lemmas.get(part) or (part if part in facts else singular_of_unknown(part))
            for part in re.split("[-_]", word)
        ]
        if word not in lemmas:
            owner = by_key.setdefault("".join(parts), row)
            # "pen island" is no phrase, unless it means what the closed word does.
            if len(parts) > 1 and set(owner[-1]) & set(row[-1]) and not obscure(parts, row):
                phrases[" ".join(parts)] = "".join(parts)
    numbers = {offset: number for number, offset in enumerate(net.nouns)}
    write("forms", sorted((lemmas | phrases).items()))
    for row in by_key.values():
        row[-2:] = ([numbers[sense] for sense in senses] for senses in row[-2:])
    write("words", ([key, "" if row[0] == key else row[0], *row[1:]] for key, row in sorted(by_key.items())))
    write("senses", ([[numbers[s] for s in links] for links in (n.parents, n.opposites)] for n in net.nouns.values()))


if __name__ == "__main__":
    main()
