"""Fits the weights that tell content images from furniture, and cross-validates them by publisher.

The labelled pages are all news. So that galleries, shops and forums keep their images, the fit is a
logistic regression drawn towards PRIOR, whose values are model-labelled. No weight may change its sign.
"""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from urllib.parse import urldefrag, urlsplit

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.common import argument_parser, load_truth, print_table
from benchmarks.extraction import load_pages
from indexer.record import Place, Record
from indexer.sources.base.addresses import absolute_url
from indexer.sources.pages import evidence
from indexer.sources.pages.blocks import Blocks
from indexer.sources.pages.outline import Outline
from indexer.sources.pages.parsing import parse
from indexer.sources.pages.reader import read_page

PRIOR = {
    "in_header": -2.5,
    "in_aside": -2.5,
    "in_teaser": -3,
    "in_advert": -3.5,
    "in_profile": -4,
    "in_ornament": -2.2,
    "in_comment": -1,
    "in_player": -0.5,
    "in_figure": 1,
    "in_gallery": 1.5,
    "background": -1.7,
    "backdrop": -1.5,
    "small": -1.7,
    "large": 0.7,
    "strip": -2.5,
    "drawing": -1.2,
    "named_as_furniture": -2.5,
    "repeated": -1.5,
    "declared": 3,
    "described": 0.5,
    "called_furniture": -2,
    "links_off_site": -1.7,
    "links_home": -4,
    "links_to_picture": 2,
    "links_to_picture_page": 1,
    "only_image": 1.2,
    "listed": 0.5,
    "links_to_page": -1.7,
    "outside_story": -3,
    "outside_text": -0.7,
    "before_headline": -2,
    "ends_text": -0.8,
    "after_text": -2,
    "under_headline": 0.7,
    "in_list": -0.5,
    "in_other_article": -0.7,
    "in_linked_article": -1.7,
    "captioned": 2.5,
    "beside_link": -1.7,
    "beside_heading": -1,
    "marked_as_furniture": -2.5,
    "among_links": -2,
    "beacon": -1.5,
    "hidden": -2.5,
    "over_headline": 0,
}
SPREAD = 0.5
FOLDS = 10
FULL_WEIGHT_IMAGES = 8  # a page with more images counts for no more than one with this many

_CJK = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_CJK}]|(?:(?![{_CJK}])[\w\u0900-\u0963])+")


@dataclass
class LabelledPage:
    url: str
    data: bytes
    content_type: str
    truth: list[dict[str, list[str] | str]]

    def examples(self) -> list[tuple[list[bool], bool]]:
        outline = Outline(parse(self.data, self.content_type))
        found = evidence.Evidence(outline, Blocks(outline), self.url)
        wanted = {url for image in self.truth for url in image["urls"]}
        examples = []
        for image in outline.images:
            signs = {sign for stage in found.stages(image) for sign in stage}
            is_content = any(absolute_url(address, self.url) in wanted for _, address in image.addresses())
            examples.append(([sign in signs for sign in PRIOR], is_content))
        return examples


def fit(pages: list[list[tuple[list[bool], bool]]]) -> dict[str, float]:
    signs = np.array([row for page in pages for row, _ in page], float)
    labels = np.array([label for page in pages for _, label in page], float)
    counts = np.array([min(1, FULL_WEIGHT_IMAGES / len(page)) for page in pages for _ in page])
    prior = np.array(list(PRIOR.values()))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = evidence.PLAIN_IMAGE + signs @ weights
        drift = (weights - prior) / SPREAD
        value = counts @ (np.logaddexp(0, scores) - labels * scores) + drift @ drift / 2
        return value, signs.T @ (counts * (expit(scores) - labels)) + drift / SPREAD

    bounds = [(0, None) if weight > 0 else (None, 0) if weight < 0 else (None, None) for weight in prior]
    weights = minimize(loss, prior, jac=True, bounds=bounds).x
    return {sign: round(float(weight), 2) for sign, weight in zip(PRIOR, weights, strict=True)}


class Tally:
    def __init__(self) -> None:
        self.matched = self.found = self.wanted = 0
        self.captions: list[float] = []

    def add(self, pages: list[LabelledPage], weights: dict[str, float]) -> "Tally":
        evidence.WEIGHTS.update(weights)
        for page in pages:
            items = read_page(page.data, page.url, Place(""), page.content_type)
            found = {item.image_url: item.texts.caption for item in items if isinstance(item, Record)}
            self.found += len(found)
            self.wanted += len(page.truth)
            for image in page.truth:
                url = next((url for url in found if url in image["urls"]), "")
                self.matched += bool(url)
                caption = found.pop(url, "")
                if image["caption"]:
                    self.captions.append(token_f1(str(image["caption"]), caption))
        return self

    def figures(self) -> tuple[float, float]:
        return 2 * self.matched / (self.found + self.wanted), fmean(self.captions)


def token_f1(one: str, other: str) -> float:
    first, second = (Counter(_TOKEN.findall(text.casefold())) for text in (one, other))
    return 2 * (first & second).total() / (first.total() + second.total() or 1)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--write", action="store_true", help="replace indexer/sources/pages/weights.json")
    arguments = parser.parse_args()
    truth = {urldefrag(url).url: images for url, images in load_truth(arguments.data / "news")["pages"].items()}
    pages = [LabelledPage(*page, truth[urldefrag(page[0]).url]) for page in load_pages(arguments.data)]
    examples = [page.examples() for page in pages]
    publishers = sorted({urlsplit(page.url).netloc for page in pages})
    folds = [publishers.index(urlsplit(page.url).netloc) % FOLDS for page in pages]

    held_out = Tally()
    for fold in range(FOLDS):
        weights = fit([each for each, its_fold in zip(examples, folds, strict=True) if its_fold != fold])
        held_out.add([page for page, its_fold in zip(pages, folds, strict=True) if its_fold == fold], weights)
    weights = fit(examples)
    print_table(
        ["weights", "image F1", "caption F1"],
        [
            ["prior", *Tally().add(pages, PRIOR).figures()],
            [f"fitted on other publishers ({FOLDS} folds of {len(publishers)})", *held_out.figures()],
            ["fitted on all", *Tally().add(pages, weights).figures()],
        ],
    )
    if arguments.write:
        Path(evidence.__file__).with_name("weights.json").write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
