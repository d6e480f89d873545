"""Derives taxonomy/features/subjects.txt from WordNet 3.0 and IPTC's Media Topics (its own spreadsheet).

python -m fitting.subjects --wordnet /usr/share/wordnet --iptc IPTC-MediaTopic-NewsCodes.xlsx
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from openpyxl import load_workbook

from annotator.text import wordnet
from annotator.text.wordnet import Facts
from fitting.wordnet_tables import WordNet, encoder_tokens
from taxonomy.features.subjects import narrowest_above
from taxonomy.tree.wording import headline, plural_of

OUTPUT = Path(__file__).parent.parent / "taxonomy/features/subjects.txt"
HEADER = """\
# Made by fitting/subjects.py from WordNet 3.0 (Princeton University; see annotator/data/WORDNET-LICENSE) and from
# IPTC Media Topics (https://iptc.org/standards/media-topics/, CC BY 4.0), of which this is a renamed selection.
# A line is `Name: examples | senses`. An indented line is a part of the subject above it; one with no everyday
# name has the subject's own.
"""
# Each heading, its Media Topics, and its senses in WordNet. All 17 top topics are here; the senses add what can be
# seen, which news topics lack. Only this table is chosen: parts and examples follow from the two vocabularies.
HEADINGS = {
    "Food & Drink": ("", "food.1 food.2 edible_fruit.1 beverage.1"),
    "Animals": ("", "animal.1"),
    "Plants": ("", "plant.2 plant_part.1 fungus.1"),
    "People": ("mankind", "person.1 people.1 crowd.1"),
    "The Body": ("", "body_part.1"),
    "Clothing": ("", "clothing.1 footwear.2 jewelry.1"),
    "Transport": ("transport", "conveyance.3 road.1 terminal.1 airfield.1 seaport.1"),
    "Buildings": ("", "structure.1"),
    "Home": ("house and home", "furnishing.2 home_appliance.1 kitchen_utensil.1 tableware.1 room.1 plumbing_fixture.1"),
    "Nature": ("environment", "geological_formation.1 body_of_water.1 vegetation.1 land.4 rock.1"),
    "Sky & Weather": ("weather", "atmospheric_phenomenon.1 sky.1 celestial_body.1"),
    "Places": ("", "administrative_district.1 geographical_area.1"),
    "Signs & Symbols": ("", "signal.1 sign.2 emblem.1"),
    "Shapes & Patterns": ("", "shape.2 design.4"),
    "Objects": ("", "artifact.1"),
    "Feelings": ("", "feeling.1"),
    "Sports": ("sport", "sport.1 sports_equipment.1 athlete.1"),
    "Leisure": ("lifestyle and leisure; human interest", "game_equipment.1"),
    "Arts & Media": ("arts, culture, entertainment and media", "art.1"),
    "Religion": ("religion", "spiritual_being.1"),
    "Society": ("society; politics and government; crime, law and justice; labour", ""),
    "War": ("conflict, war and peace", "weapon.1"),
    "Disasters": ("disaster, accident and emergency incident", ""),
    "Education": ("education", ""),
    "Business": ("economy, business and finance", ""),
    "Computing": ("computing and information technology", "computer.1 software.1 computer_network.1"),
    "Science & Technology": ("science and technology", "electronic_equipment.1"),
    "Health": ("health", "ill_health.1 medicine.2"),
}
EXAMPLES = 6
MOST_SENSES, MOST_TOPICS = 8, 14  # among the parts of a heading
LEAST_TOPICS = 4  # with fewer, narrow topics are parts too
MOST_SUBTOPICS = 12  # a topic with more gives way to its own parts, unless one word names it
LONGEST_NAME = 3  # in words
LEAST_KINDS = 4  # familiar words under a sense, for it to be a part
MOST_SHARE = 0.6  # of its heading's words, beyond which a part divides nothing
FAMILIAR, NOUN = 0.2, 0.7


@dataclass
class Topic:
    name: str
    children: list["Topic"] = field(default_factory=list)

    def below(self) -> list["Topic"]:
        """The nearest first."""
        return [*self.children, *(topic for child in self.children for topic in child.below())]


def read_topics(path: Path) -> dict[str, Topic]:
    """The topics in force, by their British names."""
    _, header, *rows = load_workbook(path, read_only=True).worksheets[0].values
    levels = [at for at, title in enumerate(header) if str(title).startswith("Level")]
    topics, trail = {}, [Topic("")]
    for row in rows:
        topic = Topic(re.sub(r" \(.*\)", "", str(row[header.index("Name (en-GB)")])))
        del trail[next(depth for depth, at in enumerate(levels, 1) if row[at]) :]
        if not row[header.index("RetiredDate")]:
            trail[-1].children.append(topic)
            topics.setdefault(topic.name, topic)
        trail.append(topic)
    return topics


def topic_parts(topic: Topic, taken: set[str]) -> Iterator[Topic]:
    for child in topic.children:
        if child.name in taken:
            continue
        if len(child.below()) > MOST_SUBTOPICS and " " in child.name:
            yield from topic_parts(child, taken)
        elif len(child.name.replace(" and ", " ").split()) <= LONGEST_NAME:
            yield child


def words_by_sense() -> dict[int, list[Facts]]:
    """The familiar nouns whose main sense is, or is a kind of, each sense. The most familiar first."""
    nouns = [facts for key in wordnet.words() if (facts := wordnet.facts_of(key)) and facts.senses]
    below = defaultdict(list)
    for facts in sorted(nouns, key=lambda facts: (-facts.familiar, facts.text)):
        if facts.familiar >= FAMILIAR and facts.noun >= NOUN and len(facts.text) > 2 and not facts.identity:
            for sense in wordnet.ancestors(facts.senses[0]):
                below[sense].append(facts)
    return below


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wordnet", type=Path, required=True)
    parser.add_argument("--iptc", type=Path, required=True)
    arguments = parser.parse_args()
    net, topics, below = WordNet(arguments.wordnet), read_topics(arguments.iptc), words_by_sense()
    numbers, synsets = {offset: at for at, offset in enumerate(net.nouns)}, list(net.nouns.values())
    roots = {name: sorted(numbers[each] for each in net.named(senses)) for name, (_, senses) in HEADINGS.items()}
    heading_of = {sense: name for name, senses in roots.items() for sense in senses}
    taken = {name for names, _ in HEADINGS.values() for name in names.split("; ")}

    def heading(sense: int) -> str:
        return heading_of.get(narrowest_above(sense, heading_of), "")

    def lemma(sense: int) -> str:
        return synsets[sense].words[0].replace("_", " ")

    def kinds(sense: int) -> list[str]:
        """Words that mean little else. Only places are better known by their names than by their kinds."""
        own = [facts for facts in below[sense] if heading(facts.senses[0]) == heading(sense)]
        return [each.text for each in own if len(each.senses) == 1 and each.proper == (heading(sense) == "Places")]

    def is_everyday(sense: int) -> bool:
        facts = wordnet.facts_of(lemma(sense).replace(" ", ""))
        return bool(facts and facts.senses == (sense,) and facts.familiar >= FAMILIAR and facts.noun >= NOUN)

    def sense_parts(name: str) -> list[int]:
        """The largest branches that lie apart, first those with everyday names."""
        total, chosen = len({word for root in roots[name] for word in kinds(root)}), list[int]()
        fit = [each for each in list(below) if heading(each) == name and len(kinds(each)) >= LEAST_KINDS]
        for sense in sorted(fit, key=lambda each: (not is_everyday(each), -len(kinds(each)))):
            rest = set(kinds(sense)).difference(*map(kinds, chosen))
            most = MOST_SHARE if is_everyday(sense) else MOST_SHARE / 2
            if len(kinds(sense)) <= max(most * total, EXAMPLES * 2) and 2 * len(rest) > len(kinds(sense)):
                chosen.append(sense)
        return sorted(chosen, key=lambda each: -len(kinds(each)))[:MOST_SENSES]

    def artefacts(topic: Topic) -> list[str]:
        """News topics are abstract. Where a subtopic is a sort of object, its kinds are examples too: a guitar."""
        found = (wordnet.facts_of(each.name.replace(" ", "")) for each in topic.children if " " in each.name)
        senses = [facts.senses[0] for facts in found if facts and facts.senses and facts.kind == wordnet.Kind.THING]
        return [word for sense in senses if len(kinds(sense)) >= LEAST_KINDS for word in kinds(sense)][: EXAMPLES // 2]

    lines, names = [], {*HEADINGS, *(part for name in HEADINGS for part in name.split(" & "))}
    tokens = encoder_tokens()

    def is_new(name: str) -> bool:
        return names.isdisjoint((name, name.removesuffix("s")))

    def add_part(name: str, examples: list[str], senses: str = "") -> None:
        names.add(name)
        lines.append(f"  {name}: {', '.join(list(dict.fromkeys(examples))[:EXAMPLES])} | {senses}".rstrip(" |"))

    for name, (topic_names, _) in HEADINGS.items():
        own = [topics[each] for each in topic_names.split("; ") if each]
        parts = sorted((part for each in own for part in topic_parts(each, taken)), key=lambda part: -len(part.below()))
        common = (word for words in zip_longest(*map(kinds, roots[name])) for word in words if word)
        examples = [each.name for each in own] + list(map(lemma, roots[name])) + list(common)
        examples += [each.name for each in parts]
        examples = list(dict.fromkeys(examples))[:EXAMPLES]
        lines.append(f"{name}: {', '.join(examples)} | {' '.join(map(str, roots[name]))}".rstrip(" |"))
        for sense in sense_parts(name):
            plural = plural_of(lemma(sense))  # one that the encoder lacks is not in use: furnitures
            part_name = headline(plural if plural in tokens else lemma(sense))
            if is_everyday(sense) and is_new(part_name):
                add_part(part_name, [lemma(sense), *kinds(sense)], str(sense))
            else:
                add_part(name, [lemma(sense), *kinds(sense)])
        telling = [part for part in parts if part.children or " " not in part.name]
        for part in (telling if len(telling) >= LEAST_TOPICS else parts)[:MOST_TOPICS]:
            if is_new(part_name := headline(part.name.replace(" and ", " & "))):
                add_part(part_name, [part.name, *artefacts(part), *(each.name for each in part.below())])
    OUTPUT.write_text(HEADER + "\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
