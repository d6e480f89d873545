"""The page of a collection whose pictures were seen."""

import re

import pytest
from playwright.sync_api import expect

from tests.made_up import EXAMPLES
from tests.search_api.web.browsing import DARK_PHONE, DESKTOP, SLOW, assert_accessible, visit
from tests.search_api.web.serving import TOKEN

IMAGES = EXAMPLES / "gallery" / "images"
WITH_AND_WITHOUT_SCRIPTS = pytest.mark.parametrize("device", [DARK_PHONE, DESKTOP | {"java_script_enabled": False}])


@WITH_AND_WITHOUT_SCRIPTS
def test_near_copies_are_one_tile_that_opens(browser, website, device):
    with visit(browser, website, **device) as page:
        page.goto("/?q=bus")
        expect(page.locator("#total")).to_contain_text("3 images")
        expect(page.locator(".grid .frame:visible")).to_have_count(1)
        page.get_by_text("2 near copies").click()
        expect(page.locator(".grid .frame:visible")).to_have_count(3)
        if device == DARK_PHONE:
            assert_accessible(page)


def test_selecting_shows_every_copy_and_takes_each_by_itself(browser, website):
    with visit(browser, website) as page:
        page.goto(f"/?q=bus&token={TOKEN}")
        page.get_by_role("button", name="Select to correct").click()
        expect(page.locator(".grid input:visible")).to_have_count(3)
        page.locator(".grid .copy").first.click()
        expect(page.get_by_text("1 selected")).to_be_visible()


@WITH_AND_WITHOUT_SCRIPTS
def test_searching_by_a_picture(browser, website, device):
    def send(file):
        with page.expect_request(lambda request: request.method == "POST") as sent:
            page.get_by_label(re.compile("(Your|Another) picture")).set_input_files(file)
            if device != DARK_PHONE:
                page.get_by_role("button", name="Find pictures like it").click()
        assert sent.value.header_value("origin") != "null"  # which only a secure context makes up for

    with visit(browser, website, ["status of 422"], **device) as page:
        page.goto("/")
        page.get_by_role("link", name="Search by picture").click()
        send(IMAGES / "strawberry.webp")
        expect(page.locator(".grid li").first).to_have_attribute("data-id", re.compile("apple|pear"), timeout=SLOW)
        expect(page.get_by_alt_text("Your picture")).to_be_visible()
        if device == DARK_PHONE:
            assert_accessible(page)
        send({"name": "notes.jpg", "mimeType": "image/jpeg", "buffer": b"Some notes"})
        expect(page.get_by_role("alert")).to_contain_text("Not a picture")


def test_seen_words_have_their_own_heading_and_name_an_image_without_text(browser, website):
    with visit(browser, website) as page:
        page.goto("/images/owl")
        expect(page.locator("h1")).to_contain_text("owl")
        seen = page.locator("section", has=page.get_by_role("heading", name="Seen in the picture"))
        expect(seen.get_by_role("link", name="owl", exact=True)).to_be_visible()
        expect(page.locator("#cut")).to_contain_text("picture itself", timeout=SLOW)
        expect(page.locator("footer")).to_contain_text("from each picture")
        assert not re.search("Untitled|its text", page.locator("body").inner_text(), re.IGNORECASE)
        assert_accessible(page)
