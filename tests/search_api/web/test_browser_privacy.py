"""Withdrawn pictures and private directories, in a browser that keeps pages for Back as people's browsers do."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from indexer.library import Execution, Library
from search_api.collection import Collection
from tests.made_up import index, jsonl, records
from tests.search_api.web.browsing import assert_accessible, chromium
from tests.search_api.web.serving import TOKEN, served

# The strongest channel of each picture on the page.
COLOURS = """() => [...document.querySelectorAll("main img")].filter((each) => each.naturalWidth).map((picture) => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d");
  canvas.drawImage(picture, 0, 0);
  const channels = [...canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)];
  return ["red", "lime", "blue"][channels.indexOf(Math.max(...channels))];
}).join()"""


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with chromium(ignore_default_args=["--disable-back-forward-cache"]) as browser:
        yield browser


def test_a_replaced_or_blocked_picture_is_not_shown_again(browser, store_address, tmp_path):
    def paint(colour):
        Image.new("RGB", (300, 200), colour).save(tmp_path / "a.png")
        index(store_address, jsonl(tmp_path / "rows.jsonl", [{"id": "a", "title": "Otter", "image_url": "a.png"}]))

    def expect_colours(colours):
        for _ in range(100):
            page.wait_for_timeout(100)
            if page.locator("main").count() and (seen := page.evaluate(COLOURS)) == colours:
                return
        pytest.fail(f"the page shows {seen!r}")

    paint("red")
    library = Library(store_address)
    with served(library) as client, browser.new_context(base_url=str(client.base_url)) as context:
        page = context.new_page()
        page.goto("/images/a")
        expect_colours("red")
        paint("lime")
        page.reload()
        expect_colours("lime")
        for change, colours in ((lambda: paint("blue"), "blue"), (lambda: library.block(["a"]), "")):
            page.goto("/my")
            change()
            page.evaluate("history.back()")
            expect(page).to_have_url("/images/a")
            expect_colours(colours)
        expect(page.locator("h1")).to_have_text("There is nothing here")


def test_a_private_directory_is_made_shared_edited_and_published(browser, tmp_path):
    index(tmp_path / "store", jsonl(tmp_path / "rows.jsonl", records(60)))
    library = Library(str(tmp_path / "store"), Execution(workers=0))
    with served(library) as client:
        owner, friend = (browser.new_context(base_url=str(client.base_url)).new_page() for _ in range(2))
        owner.goto(f"/my?token={TOKEN}")
        owner.get_by_label("Name").fill("annette")
        owner.locator("textarea").fill("dog, boat, pizza")
        owner.get_by_label("Keep it private").check()
        owner.get_by_role("button", name="Make my directory").click()
        expect(owner.get_by_text("This directory is private.")).to_be_visible()
        assert_accessible(owner)
        browse, edit = (
            owner.get_by_label(f"Link for {use}", exact=True).input_value() for use in ("browsing", "editing")
        )

        friend.goto(browse)
        expect(friend.locator("h1")).to_have_text("Private directory")
        friend.get_by_role("link", name="Edit").click()
        friend.get_by_label("Token").fill("a guess")
        friend.get_by_role("button", name="Unlock").click()
        expect(friend.get_by_role("alert")).to_contain_text("wrong")
        assert_accessible(friend)
        friend.goto(edit)
        friend.get_by_role("button", name="Edit Pizza").last.click()
        friend.get_by_role("button", name="Hide this class").click()
        expect(friend.locator("#classes [data-hidden]")).to_contain_text("Pizza")
        assert "key=" not in friend.url and "annette" not in friend.content()

        owner.goto("/my")
        owner.get_by_role("link", name="Edit annette").click()
        owner.once("dialog", lambda question: question.accept())
        owner.get_by_role("button", name="Publish it").click()
        expect(owner.get_by_role("button", name="Make it private")).to_be_visible()
        assert "annette" in Collection(library.store).for_visitors().view_names()
