"""A made-up collection in memory, with views built over it."""

import random
from collections import Counter
from functools import cache

from msgspec import Struct

from annotator.keywords.annotate import annotate
from annotator.model.encoder import load_encoder
from annotator.model.fit import fit_word_model
from annotator.settings import DEFAULT_ENCODER, Settings
from annotator.texts import Texts
from taxonomy.builders.build import build_view
from taxonomy.recipe import Mined

THEMES = {
    "dog": "leash kennel collar bone frisbee paw",
    "cat": "whisker sofa yarn cushion basket windowsill",
    "horse": "saddle stable paddock mane hoof hay",
    "eagle": "nest feather beak talon wing perch",
    "boat": "harbour sail mast anchor pier dock",
    "train": "railway platform track station wagon tunnel",
    "car": "road garage wheel highway bumper traffic",
    "airplane": "runway airport cockpit hangar propeller takeoff",
    "pizza": "cheese tomato oven basil olive crust",
    "cake": "icing candle cream chocolate sugar frosting",
    "coffee": "cup espresso mug cafe saucer latte",
    "tulip": "garden petal blossom vase bulb stem",
    "mountain": "glacier summit snow valley cliff ridge",
    "beach": "sand wave shore dune tide surf",
    "guitar": "concert stage amplifier chord band song",
    "tennis": "racket court net serve tournament umpire",
    "soccer": "goal stadium penalty pitch referee kick",
    "church": "steeple altar chapel nave bell pew",
}


class Image(Struct):
    id: str
    texts: list[Texts]


def captions(each=20, themes=THEMES, seed=0):
    """Each starts with the name of its theme."""
    chance = random.Random(seed)
    return [
        f"{theme} with {' and '.join(chance.sample(THEMES[theme].split(), 2))}" for _ in range(each) for theme in themes
    ]


class Gallery:
    def __init__(self, texts, **settings):
        self.texts, settings = list(texts), Settings(**settings)
        self.encoder = load_encoder(settings.encoder)
        self.model = fit_word_model(images_of(self.texts), settings, self.encoder)

    def view(self, recipe=None, previous=None, parameters=None):
        old = previous and (previous.view, previous.filer)
        return Directory(self, *build_view("mine", recipe or Mined(), self.model, self.encoder, old, parameters))


@cache
def shared_gallery(*texts, method="default", encoder=DEFAULT_ENCODER):
    """Fitted once for all the tests that ask for it."""
    return Gallery(texts, method=method, encoder=encoder)


class Directory:
    def __init__(self, gallery, view, filer):
        self.gallery, self.view, self.filer = gallery, view, filer

    def edited(self, edit, *arguments):
        return Directory(self.gallery, edit(self.view, *arguments), self.filer)

    def file(self, texts=None, parameters=None):
        model = self.gallery.model
        return self.filer.file(self.view, model, annotate(model, images_of(texts or self.gallery.texts)), parameters)

    def paths(self, texts=None):
        """The names down to each image's first class; none if it is unfiled."""
        return [self.names(filing.classes[0][0]) if filing.classes else () for filing in self.file(texts)]

    def names(self, id):
        return tuple(step.name for step in self.view.path(id))

    def class_of(self, theme):
        """The id of the class that most of a theme's images are first filed in."""
        filings = self.file([text for text in self.gallery.texts if text.startswith(theme)])
        return Counter(filing.classes[0][0] for filing in filings if filing.classes).most_common(1)[0][0]

    def suggested(self, text):
        return [term for term, _ in self.file([text])[0].suggested]


def images_of(texts):
    return [Image(str(number), [Texts(caption=text)]) for number, text in enumerate(texts)]


def check_links(view):
    """Parents and children agree, siblings' names differ, and a term stands once."""
    reached = list(view.walk(hidden=True))
    assert sorted(found.id for found in reached) == sorted(view.classes)
    for parent in (None, *view.classes):
        children = view.children(parent, hidden=True)
        assert all(child.parent == parent and child.name for child in children)
        assert len({child.name.casefold() for child in children}) == len(children)
    terms = [term for found in reached for term in found.terms] + view.unplaced
    assert len(terms) == len(set(terms))
    assert set(view.merged.values()) <= set(view.classes) and not set(view.merged) & set(view.classes)


def check_browsable(view):
    check_links(view)
    assert len(view.top) <= 30
    for found in view.walk():
        assert len(view.path(found.id)) <= 4
        assert len(found.children) <= 30
        assert len(found.children) != 1 or isinstance(view.recipe, Mined)  # whose parents hold images of their own
