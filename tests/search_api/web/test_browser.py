import re

import pytest
from playwright.sync_api import expect

from taxonomy.recipe import tree_recipe
from tests.search_api.web.browsing import (
    DARK_PHONE,
    DESKTOP,
    SLOW,
    assert_accessible,
    picture_site,
    visit,
    write_archive,
)
from tests.search_api.web.samples import MARKUP
from tests.search_api.web.serving import TOKEN, TREE, build, served, themed_records


@pytest.fixture(scope="module")
def remote():
    with picture_site() as site:
        yield site


@pytest.fixture(scope="module")
def library(browser, tmp_path_factory, remote, module_store_address):
    folder, site = tmp_path_factory.mktemp("browsed"), remote[0]
    write_archive(folder / "marsh.warc", site)
    records = [
        *themed_records(folder),
        {"id": "remote", "title": "Walrus afar", "image_url": f"{site}/walrus.png", "page_url": f"{site}/zoo"},
        {"id": "dead", "title": "Dodo gone", "image_url": f"{site}/dead.png"},
        {"id": "..", "title": "Dodo unpictured"},
        {"id": MARKUP, "title": MARKUP, "credit": MARKUP, "page_url": "javascript:alert(1)", "license": "javascript:1"},
    ]
    library = build(folder, records, [folder / "marsh.warc"], module_store_address)
    library.create_views({"shelves": tree_recipe(line.split(" > ") for line in TREE)})
    return library


@pytest.fixture
def page(browser, website):
    with visit(browser, website) as page:
        yield page


def test_searching_by_keyboard_with_completion_filters_and_back(page):
    page.goto("/")
    assert_accessible(page)
    page.keyboard.press("/")
    page.keyboard.type("viol")
    expect(page.get_by_role("option").first).to_have_text("violin")
    assert_accessible(page)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page).to_have_url("/?q=violin")
    expect(page.locator(".grid").first.locator("img.loaded")).to_have_count(8)

    page.locator(".filters summary").click()
    assert_accessible(page)
    page.get_by_label("Shape").select_option("portrait")
    page.get_by_label("Exact words only").check()
    page.get_by_role("button", name="Apply").click()
    expect(page).to_have_url("/all?q=violin&orientation=portrait&exact=true")
    expect(page.locator(".grid li")).to_have_count(2)
    page.get_by_role("link", name="Remove the filter Shape").click()
    expect(page.locator("#total")).to_have_text("8 images")
    page.go_back()
    expect(page.locator("#total")).to_have_text("2 images")


def test_an_empty_or_short_result_offers_a_way_on(page):
    page.goto("/?q=old+trumpet+-trumpets")
    page.get_by_role("link", name="Show 1 without -trumpets").click()
    expect(page.locator("#total")).to_have_text("1 image")
    page.get_by_role("link", name="Show others that may fit").click()
    expect(page.get_by_role("list", name="Filters in force")).to_have_text(re.compile("With guesses"))
    expect(page.locator(".grid li").first).to_have_text("Old trumpet")


def test_a_misspelling_leads_to_results(page):
    page.goto("/?q=trumpat")
    expect(page.get_by_role("heading", name="No images found")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="trumpet").click()
    expect(page.get_by_role("link", name="Old trumpet")).to_be_visible()


@pytest.mark.parametrize("device", [DESKTOP, DARK_PHONE], ids=["desktop", "dark phone"])
def test_drilling_down(browser, website, device):
    with visit(browser, website, **device) as page:
        page.goto("/")
        page.locator(".views summary").click()
        page.get_by_role("link", name="shelves").click()
        expect(page.locator("h1")).to_have_text("shelves")
        assert_accessible(page)
        page.get_by_role("link", name="Animals").click()
        expect(page.locator("h1")).to_have_text("Animals")
        assert_accessible(page)

        dogs = page.get_by_label("Classes", exact=True).get_by_role("link", name="Dog")
        promised = int(dogs.locator(".count").inner_text())
        dogs.click()
        expect(page.get_by_label("Breadcrumb").get_by_role("link")).to_have_text(["shelves", "Animals", "Dog"])
        expect(page.locator(".grid li")).to_have_count(promised)

        page.get_by_label("Search in Dog").fill("striped")
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("striped in Dog")
        expect(page.get_by_role("link", name="Striped dog")).to_be_visible()
        expect(page.get_by_role("link", name="Striped car")).to_have_count(0)
        page.go_back()
        page.go_back()
        expect(page.locator("h1")).to_have_text("Animals")


def test_rows_are_justified_and_load_lazily(page):
    page.goto("/all")
    rows = {}
    for box in page.locator(".grid .frame").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().toJSON())"
    ):
        rows.setdefault(round(box["top"]), []).append(box)
    full_rows = list(rows.values())[:-1]
    assert len(full_rows) > 3
    assert len({round(row[-1]["right"]) for row in full_rows}) == 1
    assert all(abs(box["height"] - row[0]["height"]) < 1 for row in full_rows for box in row)
    assert page.locator(".grid img:not([loading=lazy])").count() == 0


@pytest.mark.parametrize("device", [DESKTOP, DARK_PHONE], ids=["desktop", "dark phone"])
def test_the_detail_page(browser, website, device):
    with visit(browser, website, **device) as page:
        page.goto("/?q=guitar&view=shelves")
        page.get_by_role("link", name="Old guitar").click()
        expect(page.locator(".stage img.loaded")).to_be_visible()
        expect(page.locator(".facts")).to_contain_text(re.compile("The test suite.*CC0", re.DOTALL))
        expect(page.locator(".filed").first.get_by_role("link")).to_have_text(["Music", "Guitar"])
        expect(page.locator(".more .grid")).to_contain_text("Shiny guitar")

        page.get_by_role("heading", name="How its keywords were chosen").scroll_into_view_if_needed()
        expect(page.locator("#cut svg .kept").filter(has_text="guitar").first).to_be_visible(timeout=SLOW)
        expect(page.locator("#cut svg .dropped").filter(has_text=re.compile("img", re.IGNORECASE))).to_be_visible()
        assert_accessible(page)

        page.locator(".chip.keyword").get_by_text("guitar", exact=True).click()
        expect(page).to_have_url("/?view=shelves&q=guitar")


def test_making_editing_and_deleting_a_view(page):
    page.goto(f"/?token={TOKEN}")
    expect(page).to_have_url("/")
    page.get_by_role("link", name="My directory").click()
    expect(page.get_by_label("Token")).to_be_hidden()
    assert_accessible(page)
    page.get_by_label("Name").fill("mine")
    page.locator("textarea").fill("dog, cat, horse, apple, banana, lemon, guitar, piano, violin")
    page.get_by_role("button", name="Make my directory").click()
    expect(page).to_have_url("/my?edit=mine", timeout=SLOW)
    assert_accessible(page)

    top_classes = page.locator("#classes > li")
    before = top_classes.count()
    top_classes.first.get_by_role("button").first.click()
    assert_accessible(page)
    page.get_by_label("Name").fill("Favourites")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Favourites")).to_be_visible(timeout=SLOW)

    top_classes.filter(has_not_text="Favourites").first.get_by_role("button").first.click()
    page.get_by_label("Merge into").select_option(label="Favourites")
    page.get_by_role("button", name="Merge").click()
    expect(top_classes).to_have_count(before - 1, timeout=SLOW)

    page.get_by_role("link", name="Browse it").click()
    expect(page.get_by_role("heading", name="Favourites")).to_be_visible()
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("button", name="Delete it").click()
    expect(page).to_have_url("/my", timeout=SLOW)
    expect(page.get_by_role("link", name="mine", exact=True)).to_have_count(0)


def test_without_the_token_the_page_asks_for_it_and_shows_refusals(browser, website):
    with visit(browser, website, ["status of 401", "status of 409"], **DARK_PHONE) as page:
        page.goto("/my")
        page.get_by_label("Name").fill("shelves")
        page.locator("textarea").fill("dog")
        page.get_by_role("button", name="Make my directory").click()
        expect(page.get_by_role("alert")).to_contain_text("token is missing")
        assert_accessible(page)
        page.get_by_label("Token").fill(f"{website.base_url}/?token={TOKEN}")
        page.get_by_role("button", name="Unlock").click()
        expect(page.get_by_label("Token")).to_be_hidden()
        page.get_by_role("button", name="Make my directory").click()
        expect(page.get_by_role("alert")).to_contain_text("choose another name")


def test_indexed_text_stays_text(page):
    page.goto("/?q=quagga&exact=true")
    page.locator(".grid a").click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page).to_have_title(f"{MARKUP} · picdex")
    links = page.locator("a").evaluate_all("all => all.map(each => each.protocol)")
    assert set(links) == {"http:"}


def test_a_dead_or_missing_picture_leaves_a_tidy_tile(browser, website):
    with visit(browser, website) as page:
        page.goto("/?q=dodo&exact=true")
        expect(page.locator(".grid .frame")).to_have_count(2)
        expect(page.locator(".grid img")).to_have_count(0)
        assert page.locator(".grid .frame").first.bounding_box()["height"] > 100
        for label in ("Dodo gone", "Dodo unpictured"):
            page.get_by_role("link", name=label).click()
            expect(page.get_by_text("The picture is not available.")).to_be_visible()
            page.go_back()


def test_a_remote_picture_loads_without_a_referrer(page, remote):
    page.goto("/images/remote")
    expect(page.locator(".stage img.loaded")).to_be_visible()
    assert {referrer for path, referrer in remote[1] if path == "/walrus.png"} == {None}


@pytest.mark.parametrize("asked", ["nothing", "replay", "live"])
def test_an_archived_picture_comes_from_the_live_web_only_when_asked(browser, library, remote, asked):
    site, requests = remote
    options = {"nothing": {}, "replay": {"replay_url": f"{site}/replay"}, "live": {"live_pictures": True}}[asked]
    requests.clear()
    with served(library, **options) as client, visit(browser, client) as page:
        for bird in ("heron", "egret"):
            page.goto("/?q=marsh&exact=true")
            page.get_by_role("link", name=bird).click()
            expect(page.locator("h1")).to_contain_text(bird)
            expect(page.locator(".stage img.loaded")).to_have_count(int(bird == "heron" or asked != "nothing"))
    start = {"replay": f"/replay/20150304050607im_/{site}", "live": ""}.get(asked)
    fetched = {path for path, _ in requests if "heron" in path or "egret" in path}
    assert fetched == (set() if start is None else {f"{start}/heron.png", f"{start}/egret.png"})


def test_the_api_docs_work_offline(page):
    page.goto("/docs")
    page.get_by_role("button", name=re.compile("get.*healthz", re.IGNORECASE)).first.click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"ok"')


def test_searching_needs_no_javascript(browser, website):
    with visit(browser, website, java_script_enabled=False) as page:
        page.goto("/")
        page.get_by_label("Search images").fill("piano")
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="Old piano")).to_be_visible()
