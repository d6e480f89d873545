"""A cataloguer's work: on an image's page, among results, in review, and from a sheet of scans to the export."""

import csv
import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from indexer.library import Library
from taxonomy.recipe import tree_recipe
from tests.indexer.operations.test_correcting import edit_csv
from tests.made_up import collection, exported, found, picdex
from tests.search_api.web.browsing import DARK_PHONE, DESKTOP, SLOW, assert_accessible, visit
from tests.search_api.web.serving import TOKEN, TREE, build, served, themed_records


@pytest.fixture
def library(browser, tmp_path):
    library = build(tmp_path, themed_records(tmp_path), encoder="none")
    library.create_views({"shelves": tree_recipe(line.split(" > ") for line in TREE)})
    return library


@contextmanager
def as_owner(browser, library, **device):
    with served(library) as client, visit(browser, client, ["status of 422"], **device) as page:
        page.goto(f"/?token={TOKEN}")
        expect(page.get_by_role("link", name="Review")).to_be_visible()
        yield page


def enter(page, label, text, button, outcome="Corrected 1 image"):
    page.get_by_placeholder(label).fill(text)
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.locator(".toast")).to_contain_text(outcome, timeout=SLOW)


def test_a_visitor_gets_no_controls_and_no_review(browser, library):
    with served(library) as client, visit(browser, client) as page:
        for address in ("/images/dog-0", "/?q=dog", "/review"):
            page.goto(address, wait_until="networkidle")
            expect(page.locator("main").get_by_role("button", name=re.compile("Add|Select|Right"))).to_have_count(0)
        expect(page.locator(".notice")).to_contain_text("for the collection’s owner")


@pytest.mark.parametrize("device", [DESKTOP, DARK_PHONE], ids=["desktop", "dark phone"])
def test_correcting_on_an_images_page(browser, library, device):
    with as_owner(browser, library, **device) as page:
        page.goto("/images/dog-0?view=shelves")
        enter(page, "Keyword", "<b>zeppelin</b>", "Add")
        expect(page.get_by_role("link", name="Added by a person: <b>zeppelin</b>")).to_be_visible()
        enter(page, "Keyword", "?!", "Add", "is no keyword")
        page.get_by_role("button", name="Remove the keyword dog", exact=True).click()
        expect(page.locator(".chip").get_by_text("dog", exact=True)).to_have_count(0)
        enter(page, "Class", "cat", "Put in")
        expect(page.get_by_label("Breadcrumb").get_by_role("link")).to_have_text(["shelves", "Animals", "Cat"])
        expect(page.locator(".because").first).to_have_text("A person put it here.")
        assert_accessible(page)

        page.get_by_role("button", name="Undo: Put into").click()
        expect(page.locator(".about")).not_to_contain_text("A person put it here.")
        page.get_by_role("link", name="Review").click()
        page.get_by_role("link", name="Corrections").click()
        expect(page.locator(".corrected")).to_contain_text("Removed “dog”")
        assert_accessible(page)
        page.get_by_role("button", name="Undo all").click()
        expect(page.get_by_text("Nothing has been corrected yet")).to_be_visible()
    assert "dog-0" in found(library.store, "dog")


def test_correcting_some_results_or_all_and_undoing_it(browser, library):
    with as_owner(browser, library) as page:
        page.goto("/?q=piano&exact=true")
        page.get_by_role("button", name="Select to correct").click()
        page.get_by_role("checkbox", name="Select").first.check()
        page.locator(".grid li").nth(2).click(modifiers=["Shift"])
        assert_accessible(page)
        enter(page, "Keyword", "piano", "Remove", "Corrected 3 images")
        expect(page.locator("#total")).to_have_text("5 images")
        page.get_by_role("button", name="All 5 results").click()
        enter(page, "Keyword", "piano", "Remove", "Corrected 5 images")
        expect(page.get_by_text("No images found")).to_be_visible()
        page.get_by_role("button", name="Undo").click()
        expect(page.locator("#total")).to_have_text("5 images")


def test_reviewing_by_keyboard(browser, library):
    images = collection(library.store)
    waiting = images.review("shelves")
    right, wrong, moved, undone = waiting.doubts[:4]
    with as_owner(browser, library) as page:
        page.goto("/review?view=shelves")
        expect(page.locator(".cards > li").first).to_be_focused()
        assert_accessible(page)
        page.keyboard.type("yncac/d")
        page.keyboard.press("Enter")
        page.keyboard.type("nu")
        expect(page.locator(".decided strong")).to_have_text(["Right", "Taken out", "Put into Music › AC/DC"])
        page.get_by_role("link", name="Next page").click()
        expect(page).to_have_url(re.compile("skip=21"), timeout=SLOW)
        assert images.image(right.image.id, "shelves").filed_by_person == [right.class_id]
        assert wrong.class_id not in [ids[-1] for ids in images.image(wrong.image.id, "shelves").category_ids]
        assert images.image(moved.image.id, "shelves").categories[0] == ["Music", "AC/DC"]
        assert images.image(undone.image.id, "shelves") == undone.image

        unfiled = images.review("shelves", unfiled=True)
        page.get_by_role("link", name="Unfiled").click()
        expect(page.locator(".cards > li").first).to_be_focused()
        page.keyboard.type("jctruck\n")
        page.get_by_role("link", name="Next page").click()
        expect(page).to_have_url(re.compile("skip=23"), timeout=SLOW)
    assert images.image(unfiled.doubts[1].image.id, "shelves").categories == [["Vehicles", "Truck"]]


def test_the_whole_job(browser, store_address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in {"STORE": store_address, "ENCODER": "none", "SCRATCH": tmp_path / "scratch"}.items():
        monkeypatch.setenv(f"PICDEX_{name}", str(value))
    (tmp_path / "scans").mkdir()
    with (tmp_path / "catalogue.csv").open("w", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(["Accession number", "Title", "Tags", "Artist", "Date", "Medium", "Valuation"])
        for n, row in enumerate(themed_records(tmp_path / "scans")):
            tags, medium = "; ".join(row["tags"]), ["Etching", "Oil"][n % 2]
            sheet.writerow([row["id"], row["title"], tags, f"Painter {n % 4}", row["date"], medium, "umpteen"])
    picdex("index", "catalogue.csv", "--images", "scans", "--column", "id=Accession number", "--public", "Medium")
    picdex("export", "-o", "edited.csv")
    lemons = " > ".join(exported(store_address)["lemon-0"]["categories"][0])

    with as_owner(browser, Library(store_address)) as page:
        page.goto("/images/dog-1")
        expect(page.locator(".stage img.loaded")).to_be_visible()
        page.get_by_role("button", name="Remove the keyword dog", exact=True).click()
        expect(page.locator(".toast")).to_contain_text("Corrected", timeout=SLOW)
        enter(page, "Keyword", "wolf", "Add")

        edits = {id: {"keywords": "wolf; animal"} for id in ("dog-2", "dog-3")} | {"sofa-0": {"categories": lemons}}
        edit_csv("edited.csv", edits, "Accession number")
        assert "3 images would be corrected" in picdex("correct", "--from", "edited.csv", "--dry-run").stderr
        picdex("correct", "--from", "edited.csv", "--yes")
        picdex("index", "catalogue.csv", "--refit")

        page.goto("/?q=wolf")
        expect(page.locator("#total")).to_have_text("3 images")
        page.locator(".facet summary").filter(has_text="Medium").click()
        page.get_by_role("link", name="Oil 2").click()
        expect(page.locator(".grid li")).to_have_count(2)
        assert "umpteen" not in page.content()

    assert found(store_address, "dog") == {f"dog-{n}" for n in (0, 4, 5, 6, 7)}
    listed = picdex("search", "wolf", "--filter", "Medium=oil", "--sort", "newest", "--facets", "5").stdout
    assert re.findall(r"dog-\d", listed) == ["dog-3", "dog-1"]
    assert "Medium: Oil (2); Etching (1)" in listed
    assert "dog-2" in picdex("search", "wolf", "--filter", "Artist=Painter 2").stdout
    assert picdex("search", "--filter", "Valuation=umpteen", check=False).returncode == 1
    lines = exported(store_address)
    assert lines["dog-1"]["keywords"][0] == {"term": "wolf", "score": 1.0, "by_person": True}
    assert lines["sofa-0"]["categories"][0][-1] == lemons.rpartition(" > ")[2]
    assert "Furniture" not in [name for path in lines["sofa-0"]["categories"] for name in path]
    assert lines["dog-1"]["Valuation"] == "umpteen"
