import random
from contextlib import suppress

import numpy as np
import pytest

from annotator.errors import PicdexError
from taxonomy import edits
from taxonomy.features.space import distances
from taxonomy.parameters import METHODS
from taxonomy.recipe import Mined
from taxonomy.tree.hac import is_separated, split
from taxonomy.view import Class, View, check_view_name
from tests.taxonomy.gallery import check_links


@pytest.fixture
def view():
    view = View("mine", Mined())
    for parent, children in {"animals": ["jaguar", "otter"], "cars": ["jaguar", "taxi"]}.items():
        view.attach(Class(parent, parent.title()), None)
        for child in children:
            view.attach(Class(f"{parent}-{child}", child.title(), terms=[f"{parent} {child}"]), parent)
    return view


@pytest.mark.parametrize(
    ("edit", "arguments", "reason"),
    [
        (edits.rename, ("animals-otter", " JAGUAR "), "sibling is already named 'Jaguar'"),
        (edits.rename, ("cars", " "), "empty name"),
        (edits.rename, ("boats", "Ships"), "no class 'boats'"),
        (edits.move, ("cars-jaguar", "animals"), "sibling is already named"),
        (edits.move, ("cars", "cars-taxi"), "a class below it"),
        (edits.merge, ("cars", "cars"), "itself"),
    ],
)
def test_refusals_give_the_reason(view, edit, arguments, reason):
    with pytest.raises(PicdexError, match=reason):
        edit(view, *arguments)


def test_merging_joins_namesakes_and_keeps_old_links(view):
    merged = edits.merge(view, "cars", "animals")
    assert [child.name for child in merged.children("cars")] == ["Jaguar", "Otter", "Taxi"]
    assert merged.get("cars-jaguar").terms == ["animals jaguar", "cars jaguar"]
    assert len(view.top) == 2


def test_hiding_hides_what_is_below(view):
    hidden = edits.hide(view, "cars")
    assert [found.id for found in hidden.walk()] == ["animals", "animals-jaguar", "animals-otter"]
    assert not hidden.is_shown("cars-taxi") and edits.hide(hidden, "cars", False).is_shown("cars-taxi")


@pytest.mark.parametrize("seed", range(30))
def test_any_edits_leave_a_sound_tree_with_all_its_terms(view, seed):
    chance, leaves = random.Random(seed), [found.id for found in view.walk() if found.terms]
    for _ in range(12):
        one, other = chance.choices(list(view.classes), k=2)
        choices = [(edits.merge, other), (edits.move, other), (edits.move, None), (edits.rename, "Jaguar")]
        edit, argument = chance.choice(choices)
        with suppress(PicdexError):
            view = edit(view, one, argument)
        check_links(view)
        assert all(leaf.replace("-", " ") in view.get(leaf).terms for leaf in leaves)


@pytest.mark.parametrize("name", ["", "../up", "a|b", "x" * 101])
def test_bad_view_names(name):
    with pytest.raises(PicdexError):
        check_view_name(name)


def test_the_paper_keeps_a_level_that_passes_its_rule():
    groups = np.repeat(np.arange(3), 8)
    features = np.eye(20)[groups] + 0.03 * np.random.default_rng(0).standard_normal((24, 20))
    paper = METHODS["paper"].levels
    labels = split(features, np.ones(24), paper.term_linkage, paper)
    assert len(set(zip(groups, labels, strict=True))) == len(set(labels)) == 3
    assert is_separated(distances(features), labels, paper.separation_margin)
    assert not is_separated(distances(features), np.arange(24) % 3, paper.separation_margin)
