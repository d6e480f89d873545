"""'My directory' as a newcomer uses it, down to which pictures each class holds."""

import re
import threading

import pytest
from playwright.sync_api import expect

from indexer.library import Execution, Library
from indexer.service import LocalService
from search_api.collection import Collection
from taxonomy.recipe import terms_recipe
from tests.made_up import index, jsonl
from tests.search_api.web.browsing import assert_accessible, chromium
from tests.search_api.web.serving import MANNERS, TOKEN, served

SUBJECTS = ["dog", "cat", "penguin", "train", "boat", "pizza", "guitar", "tulip"]
PHONE = {"viewport": {"width": 360, "height": 740}}
embedded_only = pytest.mark.parametrize("store_address", ["embedded"], indirect=True)


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with chromium() as browser:
        yield browser


@pytest.fixture
def library(store_address, tmp_path):
    rows = [
        {"id": f"{each}-{manner}", "title": f"{manner} {each}", "tags": [each]}
        for each in SUBJECTS
        for manner in MANNERS
    ]
    index(store_address, jsonl(tmp_path / "rows.jsonl", rows))
    return Library(store_address, Execution(workers=0))


@pytest.fixture
def visit(browser):
    """Opens an address in a new browser profile. No script may fail."""
    pages, errors = [], []

    def open_page(client, address, **device):
        pages.append(page := browser.new_context(base_url=str(client.base_url), **device).new_page())
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(address)
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert errors == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def paste(page, name, text):
    page.get_by_label("Name").fill(name)
    page.locator("textarea").fill(text)


def edit(page, name):
    page.get_by_role("button", name=f"Edit {name}", exact=True).last.click()


def expect_change(page, label):
    expect(page.locator("#history")).to_contain_text(label)


def expect_pictures(page, **subjects):
    """Follows each class's link in another tab. It must hold all the pictures of its subjects, and no other."""
    with page.context.new_page() as tab:
        for name, held in subjects.items():
            tab.goto(page.locator("#classes").get_by_role("link", name=name, exact=True).last.get_attribute("href"))
            links = tab.locator(".grid a").evaluate_all("links => links.map((link) => link.pathname)")
            assert set(links) == {f"/images/{each}-{manner}" for each in held.split() for manner in MANNERS}, name


def test_a_tree_is_made_edited_refitted_and_deleted(library, visit):
    with served(library) as client:
        page = visit(client, f"/my?token={TOKEN}")
        paste(page, "Ann's pets (2027)", "Transport\n  Trains\n  Boats\nAnimals\n  Dogs\n  Cats\n  Birds > Penguins")
        press(page, "It has levels: read it as a tree")
        expect(page.locator(".preview")).to_contain_text("8 classes")
        assert_accessible(page)
        press(page, "Make my directory")
        expect(page.locator("h1")).to_have_text("Ann's pets (2027)")
        order = page.locator("#classes li").evaluate_all("rows => rows.map((row) => row.dataset.name).join(' ')")
        assert order == "Transport Trains Boats Animals Dogs Cats Birds Penguins"
        expect_pictures(page, Trains="train", Birds="penguin", Animals="dog cat penguin")

        edit(page, "Dogs")
        page.get_by_label("Name").fill("Friends")
        press(page, "Rename")
        expect_change(page, "Renamed “Dogs” to “Friends”")
        edit(page, "Transport")
        press(page, "Hide this class")
        expect_change(page, "Hid “Transport”")
        edit(page, "Cats")
        page.get_by_label("Merge into").select_option(label="Transport › Boats (hidden)")
        expect(page.get_by_text("will be hidden with it")).to_be_visible()
        assert_accessible(page)
        press(page, "Merge")
        expect_change(page, "Merged “Cats”")
        library.rebuild()
        expect_pictures(page, Friends="dog", Birds="penguin")
        press(page, "Undo")
        expect_change(page, "Hid “Transport”")
        press(page, "Undo")
        expect_change(page, "Renamed")
        expect_pictures(page, Cats="cat", Boats="boat")

        page.get_by_text("Add, change or remove classes").click()
        tree = page.get_by_label("Your tree")
        tree.fill(tree.input_value().replace("Boats", "") + "\nFood > Pizza")
        press(page, "Update my directory")
        expect_change(page, "Changed the tree")
        expect_pictures(page, Friends="dog", Trains="train", Food="pizza")
        expect(page.locator("#classes")).not_to_contain_text("Boats")

        press(page, "Delete")
        press(page, "Delete it")
        expect(page).to_have_url("/my")
        assert Collection(library.store).view_names() == ["default"]


def test_visitors_make_edit_refit_and_delete_their_own(library, visit):
    with served(library, visitor_views=True) as client:
        ann, bob = visit(client, "/my", **PHONE), visit(client, "/my")
        paste(ann, "हिन्दी", "1. Dog, Cat,\n2. Train")
        expect(ann.locator(".preview li")).to_have_text(["Dog", "Cat", "Train"])
        assert_accessible(ann)
        paste(bob, "हिन्दी", "• Pizza\n• Guitar")
        for page in (ann, bob):
            press(page, "Make my directory")
            expect(page.locator("h1")).to_have_text("हिन्दी")
        expect_pictures(bob, Pizza="pizza", Guitar="guitar")

        edit(ann, "Cat")
        target = ann.locator("#classes [data-name=Dog]").last.get_attribute("data-id")
        ann.get_by_label("Merge into").select_option(target)
        press(ann, "Merge")
        expect_change(ann, "Merged")
        ann.get_by_text("Add, change or remove interests").click()
        ann.get_by_label("Your interests").fill("Dog\nCat\nTulip")
        assert_accessible(ann)
        press(ann, "Update my directory")
        expect_change(ann, "Changed the interests")
        library.rebuild()
        expect_pictures(ann, Dog="dog cat", Tulip="tulip")
        expect(ann.locator("#classes")).not_to_contain_text("Train")

        bob.goto(ann.url)
        expect(bob.get_by_label("Token")).to_be_visible()
        assert "Tulip" not in bob.content()
        link = ann.get_by_label("Link for editing", exact=True).input_value()
        ann.goto("/my")
        ann.get_by_role("link", name="Edit हिन्दी").click()
        press(ann, "Delete")
        press(ann, "Delete it")
        expect(ann).to_have_url("/my")
        ann.goto(link)
        expect(ann.get_by_text("was deleted, or has a new link")).to_be_visible()
        bob.goto("/my")
        expect(bob.locator("#own li")).to_have_count(1)


@embedded_only
def test_a_reload_keeps_the_text_and_the_progress(library, visit):
    may_end = threading.Event()

    class Slow(LocalService):
        def create_view(self, name, recipe, progress):
            progress("building views", 1, 4)
            may_end.wait(60)
            super().create_view(name, recipe, progress)

    with served(library, Slow(Collection(library.store))) as client:
        page = visit(client, f"/my?token={TOKEN}")
        paste(page, "Main directory", "dog, boat")
        press(page, "Make my directory")
        expect(page.get_by_role("alert")).to_contain_text("is taken")
        page.get_by_label("Name").fill("Garden")
        press(page, "Make my directory")
        for _ in range(2):
            expect(page.get_by_role("status")).to_contain_text("building views")
            expect(page.locator("textarea")).to_have_value("dog, boat")
            page.reload()
        other = visit(client, f"/my?token={TOKEN}")
        paste(other, "Garden", "dog")
        press(other, "Make my directory")
        expect(other.get_by_role("alert")).to_contain_text("being made already")
        may_end.set()
        expect(page.locator("h1")).to_have_text("Garden")
        expect_pictures(page, Dog="dog")
        page.goto("/my")
        page.wait_for_selector("body[data-ready]")
        expect(page.locator("textarea")).to_have_value("")


@embedded_only
def test_a_wrong_token_or_key_is_told_at_once_and_the_good_one_is_kept(library, visit):
    library.create_views({"mine": terms_recipe(["dog"])})
    with served(library) as client:
        page = visit(client, "/my")
        for wrong in ("100% wröng 猫", f"{client.base_url}/?token=old"):
            page.get_by_label("Token").fill(wrong)
            press(page, "Unlock")
            expect(page.get_by_role("alert")).to_contain_text("wrong")
        page.get_by_label("Token").fill(TOKEN)
        press(page, "Unlock")
        expect(page.get_by_label("Token")).to_be_hidden()

        page.goto("/?token=from-an-earlier-start")
        expect(page.get_by_role("alert")).to_contain_text("out of date")
        page.goto("/my?edit=mine")
        press(page, "Make it private")
        link = page.get_by_label("Link for editing", exact=True).input_value()

        friend = visit(client, link)
        friend.goto(re.sub("key=.*", "key=wrong", link))
        expect(friend.get_by_role("alert")).to_contain_text("still works")
        edit(friend, "Dog")
        press(friend, "Hide this class")
        expect_change(friend, "Hid")
