"""Floors a little under what default settings reach on the sample site, so that thresholds cannot drift unseen.

The site and its labels are model-written, so these figures guard against regressions and claim no quality. Raise a
floor when its figure rises.
"""

import json

import pytest

from tests.made_up import EXAMPLES, picdex


@pytest.fixture(scope="module")
def report(sample_site):
    return json.loads(picdex("evaluate", EXAMPLES / "labels.csv", "--store", sample_site, "--json").stdout)


def test_every_labelled_picture_is_found_on_the_pages(report):
    assert (report["keywords"]["images"], report["left_out"]) == (75, {})


def test_keywords_name_what_the_pictures_show(report):
    keywords = report["keywords"]["after"]

    assert keywords["precision"][0] >= 0.81  # 0.84; raw candidates 0.68
    assert keywords["precision"][2] >= 0.67  # 0.70; raw candidates 0.54
    assert keywords["coverage"][1] >= 0.97  # 1.00


def test_the_cut_drops_noise_and_keeps_labels(report):
    keywords = report["keywords"]["after"]

    assert keywords["right_keywords"] >= 0.38  # 0.40; raw candidates 0.19
    assert keywords["labels_named"] >= 0.76  # 0.79


def test_search_ranks_better_than_bm25(report):
    assert report["search"]["after"] >= 0.905  # 0.919; BM25 0.898


def test_the_directory_finds_the_sites_themes(report):
    assert report["directory"]["f_measure"] >= 0.95  # 1.00
    assert report["directory"]["unfiled"] <= 2  # 0
