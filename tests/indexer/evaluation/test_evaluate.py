import csv
import json
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

from annotator.errors import PicdexError
from indexer.cli import app
from indexer.evaluation.labels import names_by
from indexer.evaluation.measures import average_precision, f_measure, fixed_order
from search_api.collection import Collection
from search_api.query import Query
from search_api.search.snapshot import Blobs
from search_api.stores.address import open_store
from tests.made_up import EXAMPLES


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def index(source, folder):
    run("index", source, "--store", folder / "store", "--scratch", folder, "--rejects", folder / "rejects.jsonl")
    return folder / "store"


def report_of(labels, store, *options):
    return json.loads(run("evaluate", labels, "--store", store, "--json", *options).stdout)


@pytest.fixture(scope="module")
def tagged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagged")
    (folder / "photos.csv").write_text("id,tags\n1,nikon; fox\n2,awesome; owl\n3,canon; tractor\n4,fox\n")
    return index(folder / "photos.csv", folder)


@pytest.fixture
def labels(tmp_path):
    def write(content):
        (tmp_path / "labels.csv").write_text(content)
        return tmp_path / "labels.csv"

    return write


def test_refinement_is_set_against_the_raw_candidates(tagged, labels):
    report = report_of(labels("id,labels\n1,Foxes\n2,owl\n2,moon\n3,-\n4,fox\n9,cat\n"), tagged, "--top", 2)
    before, after = report["keywords"]["before"], report["keywords"]["after"]
    assert report["keywords"]["images"] == 3
    assert (before["precision"], after["precision"]) == (pytest.approx([1 / 3, 1 / 2]), [1, 1 / 2])
    assert (before["coverage"], after["coverage"]) == (pytest.approx([1 / 3, 1]), [1, 1])
    assert (before["right_keywords"], after["right_keywords"], after["labels_named"]) == (3 / 5, 1, 3 / 4)
    assert report["search"]["images"] == 4
    assert report["search"]["queries"][0] == {"query": "fox", "relevant": 2, "before": 1, "after": 1}
    assert report["directory"] is None
    assert report["left_out"] == {"rows whose image is not in the collection": 1}


def test_a_sample_is_ranked_and_filed_as_the_whole_collection_has_it(sample_site, labels):
    collection = Collection(open_store(str(sample_site)))
    images = {Path(image["image_url"]).name: image for image in collection.export()}
    rows = list(csv.DictReader((EXAMPLES / "labels.csv").read_text().splitlines()))[::2]
    sample = {images[Path(row["image"]).name]["id"]: row for row in rows}
    lines = "".join(f"{id},{row['labels']},{row['class']}\n" for id, row in sample.items())
    report = report_of(labels("id,labels,class\n" + lines), sample_site)

    assert len(report["search"]["queries"]) > 30
    for scores in report["search"]["queries"]:
        results = [image.id for image in collection.search(Query(q=scores["query"], page_size=100)).results]
        relevant = {id for id, row in sample.items() if scores["query"] in row["labels"].lower().split("; ")}
        assert scores["after"] == pytest.approx(average_precision(results, relevant, fixed_order(sample)))
    paths = {image["id"]: image["categories"][0] for image in images.values() if image["categories"]}
    expected = f_measure(paths, {id: row["class"] for id, row in sample.items()})
    assert report["directory"]["f_measure"] == pytest.approx(expected)


def test_the_example_names_every_picture_by_its_file_and_draws_a_plot(sample_site, tmp_path):
    result = run("evaluate", EXAMPLES / "labels.csv", "--store", sample_site, "--plot", tmp_path / "plot.png")
    for line in "Keywords: 75 images", "P(N) before", "MAP ", "75 images in 9 classes", "F-measure":
        assert line in result.stdout
    assert "Left out" not in result.stderr
    assert len(Image.open(tmp_path / "plot.png").getcolors(1 << 16)) > 100


def test_the_same_figures_give_the_same_plot(tagged, labels, tmp_path):
    for name in "first.svg", "second.svg":
        run("evaluate", labels("id,labels\n1,fox\n"), "--store", tagged, "--plot", tmp_path / name)
    assert (tmp_path / "first.svg").read_bytes() == (tmp_path / "second.svg").read_bytes()


@pytest.mark.parametrize(
    ("keyword", "label", "right"),
    [
        ("Dogs", "dog", True),
        ("surf board", "surfboard", True),
        ("red fox", "fox", True),
        ("fox", "red fox", False),
        ("sea lion", "lion", False),
        ("puppy", "dog", False),
    ],
)
def test_what_names_a_label(tagged, keyword, label, right):
    store = open_store(str(tagged))
    assert names_by(Blobs(store).lexicon(store.manifest().lexicon))(keyword, label) == right


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("id,labels\n9,fox\n", [], "No labelled image, such as '9'"),
        ("id,labels\n1,-\n", [], "has a label with a word in it"),
        ("id,class\n1,Pets\n1,Cars\n", [], "two classes"),
        ("id,class\n1,Pets\n", ["--plot", "plot.png"], "need a column of labels"),
        ("id,labels\n1,fox\n", ["--plot", "plot.docx"], r"\.png, \.svg or \.pdf"),
        ("id,labels\n1,fox\n", ["--view", "other"], "no view 'other'"),
    ],
)
def test_what_cannot_be_measured_is_refused_with_its_cause(tagged, labels, content, options, cause):
    with pytest.raises(PicdexError, match=cause):
        run("evaluate", labels(content), "--store", tagged, *options)
