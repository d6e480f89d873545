from operator import eq

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from indexer.evaluation.measures import average_precision, f_measure, kept_shares, top_n

quick = settings(deadline=None, derandomize=True, database=None)
KEYWORDS = {"a": ["fox", "nikon", "snow"], "b": ["wow", "owl"], "c": []}
LABELS = {"a": {"fox", "snow"}, "b": {"owl", "moon"}, "c": {"cat"}}


def test_precision_and_coverage_follow_the_papers_equations():
    curves = top_n(KEYWORDS, LABELS, eq, 4)
    assert curves.precision == pytest.approx([1 / 3, 2 / 6, 3 / 9, 3 / 12])
    assert curves.coverage == pytest.approx([1 / 3, 2 / 3, 2 / 3, 2 / 3])


def test_shares_of_right_keywords_and_of_named_labels():
    assert kept_shares(KEYWORDS | {"c": ["dog"]}, LABELS, eq) == pytest.approx((3 / 6, 3 / 5))
    assert kept_shares({"a": []}, {"a": {"fox"}}, eq) == (0, 0)


def test_a_label_counts_once_and_the_longest_is_taken_first():
    assert top_n({"a": ["red fox", "fox"]}, {"a": {"fox"}}, str.endswith, 2).precision == [1, 0.5]
    assert top_n({"a": ["red fox", "fox"]}, {"a": {"fox", "red fox"}}, str.endswith, 2).precision == [1, 1]


@quick
@given(st.permutations("abcdefgh"), st.sets(st.sampled_from("abcdefgh"), min_size=1))
def test_average_precision_agrees_with_scikit_learn(ranking, relevant):
    expected = average_precision_score([id in relevant for id in ranking], range(8, 0, -1))
    assert average_precision(ranking, relevant, "abcdefgh") == pytest.approx(expected)


def test_unjudged_results_are_skipped_and_images_not_found_come_last():
    assert average_precision(["x", "c", "y"], {"c", "b"}, ["a", "b", "c"]) == pytest.approx((1 + 2 / 3) / 2)


def test_each_class_takes_its_best_node_at_any_level():
    classes = {"1": "cat", "2": "cat", "3": "dog", "4": "car", "5": "car"}
    paths = {"1": ["pets", "x"], "2": ["pets", "y"], "3": ["pets", "z"], "4": ["cars"], "unlabelled": ["cars"]}
    assert f_measure(paths, classes) == pytest.approx((2 * 4 / 5 + 1 * 1 + 2 * 2 / 3) / 5)
    assert f_measure({}, classes) == 0


@quick
@given(st.dictionaries(st.text(max_size=3), st.sampled_from("abc"), min_size=1))
def test_only_a_tree_that_holds_the_classes_scores_one(classes):
    assert f_measure({item: ["top", name] for item, name in classes.items()}, classes) == pytest.approx(1)
    if len(set(classes.values())) > 1:
        assert f_measure({item: ["top"] for item in classes}, classes) < 1
