"""Fits the weights of related matches in annotator/data/weights.json, and measures them on sets that were left out.

python -m fitting.related_weights --data DIR [--write]
"""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from annotator.keywords.implied import check_links
from annotator.keywords.select import select_keywords
from annotator.model.encoder import load_encoder
from annotator.model.linear import Features, Weights, fitted_weights, weigh
from annotator.model.links import BY_DICTIONARY, find_candidate_links, weighed_links
from annotator.model.vectors import main_terms, quantise
from annotator.model.word_model import WordModel
from annotator.text import wordnet
from benchmarks.common import argument_parser, load_records, load_truth, print_table
from fitting.common import fitted_model, write_weights

SETS = ("coco", "mirflickr", "tate-titles", "tate")
FEATURES = {
    "dictionary": ["typical", "doubt", "same_kind", "noun", "senses", "weight", "meaning"],
    "guess": ["like_the_rest", "like_its_own", "rivals", "meaning"],
}
MOST_PAIRS_A_CONCEPT = 50
FEWEST_TATE_IMAGES = 100
# Sets are labelled more or less strictly, so the fit knows each concept's share of all images and of its literal
# matches. The shipped bias is that of a concept with these shares.
USUAL_SHARES = {"base": logit(0.03), "literal": logit(0.9)}


@dataclass(frozen=True)
class Labelled:
    """Arrays have an item for each link from a word of an image to a labelled concept."""

    model: WordModel
    images: np.ndarray
    concepts: np.ndarray
    by_dictionary: np.ndarray
    right: np.ndarray
    features: Features


def showing(folder: Path, model: WordModel) -> dict[str, set[str]]:
    """By a concept's key, the ids of the images that show it. For `tate`, its subject terms and their hypernyms."""
    truth = load_truth(folder)
    if "queries" in truth:
        shown, queries = truth["shown"], truth["queries"].items()
        return {model.lexicon.key_of(query): {id for id in shown if label in shown[id]} for label, query in queries}
    by_sense: dict[int, set[str]] = {}
    named: Counter[str] = Counter()
    for row in load_records(folder):
        for key in {model.lexicon.key_of(re.split("[,:-]", tag)[0]) for tag in row["tags"]}:
            if (facts := wordnet.facts_of(key)) and facts.senses and facts.visible > 0.6 and not facts.proper:
                named[key] += 1
                for sense in wordnet.ancestors(facts.senses[0]):
                    by_sense.setdefault(sense, set()).add(row["id"])
    return {key: by_sense[wordnet.facts_of(key).senses[0]] for key, n in named.items() if n >= FEWEST_TATE_IMAGES}


def label(folder: Path) -> Labelled:
    model, images = fitted_model(folder, with_tags=folder.name != "tate")
    present, encoder = main_terms(model.sample), load_encoder(model.settings.encoder)
    found = find_candidate_links(model, model.lexicon.spelling, present.T.tocsr() @ present, encoder)
    links, places = weighed_links(model, found, fitted_weights())
    shown, ids = showing(folder, model), np.array([image.id for image in images])
    is_labelled, parts, done = np.array([key in shown for key in links.keys]), [], 0
    for reading in model.read(images):
        counts = model.count_read(reading)
        vectors = quantise(model.embed_centred(counts))
        checks = check_links(model, links, reading, select_keywords(model, reading), counts, vectors)
        part = {name: values[places[checks.links]] for name, values in found.pairs.features.items()} | checks.features
        part |= {"image": checks.images + done, "link": checks.links}
        parts.append({name: values[is_labelled[links.targets[checks.links]]] for name, values in part.items()})
        done += len(reading.images)
    features = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    concepts = np.array(links.keys)[links.targets[features["link"]]]

    def literal_share(key: str) -> float:
        row = model.vocabulary.rows.get(key)
        own = [] if row is None else ids[model.sample[:, row].nonzero()[0]]
        return (len(shown[key].intersection(own)) + 2) / (len(own) + 3)

    shares = {key: (len(shown[key]) / len(ids), literal_share(key)) for key in set(concepts)}
    features["base"], features["literal"] = logit(np.array([shares[key] for key in concepts]).clip(0.002, 0.95)).T
    right = np.array([id in shown[key] for id, key in zip(ids[features["image"]], concepts, strict=True)])
    by_dictionary = links.sorts[features["link"]] == BY_DICTIONARY
    return Labelled(model, features["image"], concepts, by_dictionary, right, features)


def fit(sets: Sequence[Labelled]) -> Weights:
    """Each set counts alike, and no concept for much more than another."""
    weights = {}
    for name, used in FEATURES.items():
        inputs, right, counts = [], [], []
        for data in sets:
            at = data.by_dictionary == (name == "dictionary")
            _, concept, sizes = np.unique(data.concepts[at], return_inverse=True, return_counts=True)
            count = np.minimum(1, MOST_PAIRS_A_CONCEPT / sizes)[concept]
            inputs.append(np.stack([data.features[each][at] for each in (*used, *USUAL_SHARES)], axis=1))
            right.append(data.right[at])
            counts.append(count * 1_000 / max(500, count.sum()))
        fitted = LogisticRegression(max_iter=500).fit(*map(np.concatenate, (inputs, right, counts)))
        bias = fitted.intercept_[0] + fitted.coef_[0, len(used) :] @ list(USUAL_SHARES.values())
        weights[name] = {"bias": float(bias), **dict(zip(used, fitted.coef_[0].tolist(), strict=False))}
    return weights


def related_matches(data: Labelled, weights: Weights) -> list[object]:
    """How many there are, and the mean share that is right, over the concepts that have three or more."""
    odds = np.where(data.by_dictionary, *(weigh(data.features, weights[name]) for name in FEATURES))
    sure = expit(odds) >= data.model.parameters.relations.least_probability
    verdicts: dict[str, dict[int, bool]] = {}
    for concept, image, right in zip(data.concepts[sure], data.images[sure], data.right[sure], strict=True):
        verdicts.setdefault(concept, {})[image] = right
    return [sum(map(len, verdicts.values())), fmean(fmean(own.values()) for own in verdicts.values() if len(own) >= 3)]


def row(name: str, sets: Mapping[str, Labelled], weights: Weights) -> list[object]:
    others = [data for other, data in sets.items() if other.partition("-")[0] != name.partition("-")[0]]
    return [name, *related_matches(sets[name], weights), *related_matches(sets[name], fit(others))]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    arguments = parser.parse_args()
    sets = {name: label(arguments.data / name) for name in SETS}
    weights = fit(list(sets.values()))
    print(json.dumps(write_weights(weights) if arguments.write else weights))
    header = ["Set", "Related matches", "Right", "With the set left out", "Right"]
    print_table(header, (row(name, sets, weights) for name in sets))


if __name__ == "__main__":
    main()
