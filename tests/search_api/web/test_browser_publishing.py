"""A collection as a visitor meets it: long texts, large and transparent pictures, filters and dead ends."""

import io
import re

import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from search_api.web.publishing.site import Logo, Site
from taxonomy.recipe import tree_recipe
from tests.indexer.sources.pictures.test_pictures import picture, with_iptc
from tests.search_api.web.browsing import DARK_PHONE, DESKTOP, assert_accessible, png, visit
from tests.search_api.web.samples import MARKUP
from tests.search_api.web.serving import TREE, build, served, themed_records

LONG_TITLE = "A view of the estuary, " + "with boats and nets, " * 8 + "as the lamplighter saw it"
LONG_CAPTION = "The ferry came late that year. " * 25 + "Then it sank."
BY_LINE, CREDIT = 80, 110


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("published")


@pytest.fixture(scope="module")
def library(browser, folder):
    Image.radial_gradient("L").resize((4000, 3000)).save(folder / "large.jpg")
    for colour in ("white", "black"):
        drawing = Image.new("RGBA", (800, 600))
        ImageDraw.Draw(drawing).ellipse((250, 150, 550, 450), colour)
        drawing.save(folder / f"{colour}.png")
    (folder / "agency").mkdir()
    named = [(120, b"A walrus on the ice"), (BY_LINE, b"Lens Woman"), (CREDIT, b"Polar Agency")]
    (folder / "agency" / "walrus.jpg").write_bytes(with_iptc(picture(), named))
    frame = {"height_cm": 30, "glazed": True, "parts": [{"name": "lid"}, {"name": "base"}], "note": None}
    records = [
        *(
            row | {"credit": f"Studio {n % 25}", "medium": ["Slide", "Print", MARKUP][n % 3], "valuation": n % 2}
            for n, row in enumerate(themed_records(folder))
        ),
        {"id": "long", "title": LONG_TITLE, "caption": LONG_CAPTION},
        {"id": "untitled", "caption": LONG_CAPTION},
        {"id": "large", "title": "A glow", "image_url": "large.jpg", "page_url": "https://museum.example/glow"},
        *({"id": colour, "title": "A disc", "image_url": f"{colour}.png"} for colour in ("white", "black")),
        {"id": "coded", "title": "IMG_0009", "caption": "A heron in the reeds", "frame": frame},
        *({"id": id, "title": "A dodo", "tags": ["Mauritius", "extinct birds"]} for id in ("50% of a/b", "..")),
    ]
    library = build(folder, records, [folder / "agency"], public=("medium", "frame"), encoder="none")
    library.create_views({"shelves": tree_recipe(line.split(" > ") for line in TREE)})
    return library


@pytest.fixture
def page(browser, website):
    with visit(browser, website, ["status of 404", "status of 422"]) as page:
        yield page


def test_long_texts_can_be_read_whole_and_once(page):
    for id, texts in (("long", [LONG_TITLE, LONG_CAPTION]), ("untitled", [LONG_CAPTION])):
        page.goto(f"/images/{id}")
        assert page.locator(".about header > *").all_inner_texts() == texts
        assert_accessible(page)


@pytest.mark.parametrize("device", [DESKTOP, DARK_PHONE], ids=["desktop", "dark phone"])
def test_a_large_photograph_fills_its_stage_and_has_a_larger_view(browser, website, device):
    def shown():
        expect(page.locator(".stage img.loaded")).to_be_visible()
        picture, stage = (page.locator(each).bounding_box() for each in (".stage img", ".stage"))
        assert 0.9 < max(picture[side] / stage[side] for side in ("width", "height")) < 1.001
        assert picture["width"] / picture["height"] == pytest.approx(4 / 3, rel=0.01)
        assert page.locator(".stage img").evaluate("each => each.naturalWidth") == 2000
        assert_accessible(page)
        return picture["width"]

    with visit(browser, website, **device) as page:
        page.goto("/images/large")
        on_its_page = shown()
        page.get_by_role("link", name="Larger view").click()
        expect(page).to_have_url("/images/large/large")
        assert shown() > on_its_page
        page.keyboard.press("Escape")
        expect(page).to_have_url("/images/large")


def test_only_the_file_that_was_indexed_is_enlarged_and_only_if_allowed(browser, library, folder):
    def width(**options):
        with served(library, **options) as client:
            return Image.open(io.BytesIO(client.get("/api/images/large/picture").content)).width

    assert (width(), width(thumbnails_only=True)) == (2000, 400)
    original = (folder / "large.jpg").read_bytes()
    try:
        Image.new("RGB", (3000, 3000)).save(folder / "large.jpg")
        assert width() == 400
        (folder / "large.jpg").unlink()
        with served(library) as client, visit(browser, client) as page:
            page.goto("/images/large")
            expect(page.locator(".stage img.loaded")).to_be_visible()
            assert page.locator(".stage img").bounding_box()["width"] > 600
    finally:
        (folder / "large.jpg").write_bytes(original)


@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no scripts"])
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_white_and_black_on_transparent_are_visible(browser, website, scheme, scripts):
    with visit(browser, website, **DESKTOP, color_scheme=scheme, java_script_enabled=scripts) as page:
        for address in ("/?q=disc&exact=true", "/images/white", "/images/black"):
            page.goto(address, wait_until="networkidle")
            pictures = page.locator(".found img, .stage img").all()
            assert pictures
            for each in pictures:
                shot = Image.open(io.BytesIO(each.screenshot())).convert("L")
                disc, beside = (shot.getpixel((int(shot.width * x), shot.height // 2)) for x in (0.5, 0.15))
                assert abs(disc - beside) > 80, address


@pytest.mark.parametrize(("label", "typed"), [("From", "2001-02-30"), ("Site", " "), ("Site", "museum example")])
def test_a_mistyped_filter_gets_a_message_beside_its_field_and_the_search_stays(page, label, typed):
    page.goto("/?q=violin&filter=medium:Slide")
    total = page.locator("#total").inner_text()
    page.locator(".filters summary").click()
    page.get_by_label(label, exact=True).fill(typed)
    page.get_by_role("button", name="Apply").click()
    field = page.get_by_label(label, exact=True)
    expect(field).to_have_accessible_description(re.compile("^Give a"))
    expect(field).to_have_value(typed)
    expect(field).to_be_focused()
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.locator("h1")).to_have_text("violin")
    expect(page.locator("#total")).to_have_text(total)
    assert_accessible(page)


@pytest.mark.parametrize(
    ("address", "way_on", "heading"),
    [
        ("/?q=violin&category=nowhere", "Look in all classes", "violin"),
        ("/?category=nowhere", "Look in all classes", "All images"),
        ("/?view=nowhere", "Go on in the main directory", "Find a picture"),
        ("/images/coded?view=nowhere", "Go on in the main directory", "IMG_0009|A heron"),
        ("/all?page=200", "Go to the first page", "All images"),
        ("/?q=violin&cursor=old", "Go to the first page", "violin"),
        ("/?q=violin&filter=valuation:1", "Search without it", "violin"),
    ],
)
def test_a_dead_end_is_told_in_a_visitors_words_with_a_way_on(page, address, way_on, heading):
    assert page.goto(address).status in (404, 422)
    assert not re.search("picdex|`|_|valuation", page.locator("main").inner_text())
    page.get_by_role("link", name=way_on).click()
    expect(page.locator("h1")).to_have_text(re.compile(heading))


def test_switching_the_directory_keeps_the_image(page):
    page.goto("/images/dog-0")
    page.locator(".views summary").click()
    page.get_by_role("link", name="shelves").click()
    expect(page).to_have_url("/images/dog-0?view=shelves")
    expect(page.get_by_label("Breadcrumb").get_by_role("link")).to_have_text(["shelves", "Animals", "Dog"])


def test_tabbing_out_of_the_filters_closes_them(page):
    page.goto("/?q=violin")
    page.locator(".filters summary").click()
    page.get_by_role("button", name="Apply").focus()
    expect(page.locator(".filters form")).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.locator(".filters form")).to_be_hidden()


def test_the_api_docs_show_a_thumbnail_and_take_an_id_as_it_is(page):
    def execute(path, id):
        route = page.locator(".opblock").filter(has=page.locator(f'[data-path="{path}"]'))
        if not route.get_by_placeholder("id").count():
            route.locator(".opblock-summary-control").click()
        expect(route).to_contain_text("Type it here as it is")
        route.get_by_placeholder("id").fill(id)
        route.get_by_role("button", name="Execute").click()
        return route.locator(".live-responses-table")

    page.goto("/docs")
    expect(execute("/api/images/{id}/thumbnail", "large").locator("img")).to_have_js_property("naturalWidth", 400)
    for id in ("50% of a/b", ".."):
        expect(execute("/api/images/{id}", id)).to_contain_text(f'"id": "{id}"')


def test_a_caption_leads_before_a_cameras_title_and_json_is_readable(page):
    page.goto("/images/coded")
    expect(page.locator("h1")).to_have_text("A heron in the reeds")
    facts = " ".join(page.locator(".facts").inner_text().split())
    assert "Title IMG_0009" in facts
    assert "Frame Height cm 30 Glazed Yes Parts Name lid Name base Id" in facts


def test_a_photographer_and_an_agency_are_both_named(page):
    page.goto("/?q=walrus&exact=true")
    page.locator(".grid a").click()
    for name in ("Lens Woman", "Polar Agency"):
        expect(page.locator(".facts")).to_contain_text(name)


def test_an_images_page_lists_its_own_tags(page):
    page.goto("/images/$..")
    expect(page.locator(".chip.tag")).to_have_text(["Mauritius", "extinct birds"])
    page.locator(".chip.tag").first.click()
    expect(page.locator("#total")).to_have_text("2 images")


@pytest.mark.parametrize("device", [DESKTOP, DARK_PHONE], ids=["desktop", "dark phone"])
def test_facets_count_filter_and_sort_without_scripts(browser, website, device):
    def choose(menu, option):
        page.locator(".narrowing summary").filter(has_text=menu).click()
        link = page.locator(".narrowing details[open]").get_by_role("link").filter(has_text=option).first
        promised = link.locator(".count").all_inner_texts()
        link.click()
        return promised

    with visit(browser, website, **device, java_script_enabled=False) as page:
        page.goto("/?q=fruit&exact=true")
        expect(page.locator(".facet summary")).to_have_text(["Creator or credit", "Medium", "Licence"])
        (slides,) = choose("Medium", "Slide")
        expect(page.locator(".grid li")).to_have_count(int(slides))
        (others,) = choose("Medium", "quagga")
        expect(page.locator(".grid li")).to_have_count(int(slides) + int(others))
        choose("Best first", "Newest first")
        expect(page.locator(".grid li").first).to_contain_text("Striped")
        choose("Medium", "Slide")
        expect(page.locator(".grid li")).to_have_count(int(others))
        page.get_by_role("link", name="Remove the filter Medium").click()
        choose("Creator", "Show more")
        expect(page.locator(".facet[open] a")).to_have_count(25)
        expect(page.locator(".sorting summary")).to_contain_text("Newest first")


def test_a_collection_that_nothing_would_narrow_offers_no_filter(browser, tmp_path):
    rows = [{"id": n, "title": "A dodo", "license": "CC0", "date": "1999", "width": 9, "height": 9} for n in "ab"]
    with served(build(tmp_path, rows, encoder="none")) as client, visit(browser, client) as page:
        page.goto("/all")
        expect(page.locator(".grid li")).to_have_count(2)
        expect(page.locator(".narrowing summary")).to_have_count(0)


def test_the_sites_name_logo_and_footer(browser, library):
    site = Site(f"Marsh Museum {MARKUP[:8]}", Logo(png(), "image/png"), f"{MARKUP} See https://museum.example/terms")
    with served(library, site=site) as client, visit(browser, client, ["status of 404"], **DARK_PHONE) as page:
        for address in ("/", "/nowhere"):
            page.goto(address)
            expect(page).to_have_title(re.compile(re.escape(site.name) + "$"))
            expect(page.locator(".brand")).to_have_text(site.name)
            expect(page.locator(".brand img")).to_have_js_property("naturalWidth", 640)
            expect(page.locator("footer")).to_contain_text(site.footer)
            expect(page.locator("footer a").first).to_have_attribute("href", "https://museum.example/terms")
            assert_accessible(page)
