import pytest

from tests.indexer.sources.pages.making import SITE, article, names, records

PIXEL = "data:image/gif;base64,R0lGODlhAQABAAAAACw="


def test_a_lazy_image_is_one_image_at_its_largest_address():
    (record,) = records(f'<img src="{PIXEL}" data-src="fox.jpg" data-srcset="fox-s.jpg 300w, fox.jpg 900w">')
    assert record.image_url == f"{SITE}/notes/fox.jpg"
    assert record.other_urls == (f"{SITE}/notes/fox-s.jpg",)


@pytest.mark.parametrize(
    "markup",
    [
        '<img src="s.jpg" srcset="m.jpg 600w,fox.jpg 1200w, s.jpg 300w">',
        '<img src="s.jpg" srcset="s.jpg 1x, fox.jpg 2x">',
        '<img src="s.jpg" srcset="/w_300,q_80/s.jpg 300w, /w_900,q_80/fox.jpg 900w">',
        '<img src="s.jpg" srcset="s.jpg, fox.jpg 1.5x" width="400">',
        '<picture><source srcset="fox.jpg 1600w, m.jpg 800w"><img src="s.jpg"></picture>',
        '<picture><source data-srcset="fox.jpg"><img alt="A fox"></picture>',
        '<img src="grey.jpg" data-lazy-src="fox.jpg">',
        '<img src="/blank.gif" data-original="fox.jpg" width="1" height="1">',
        '<img src="s.jpg" data-zoom-image="fox.jpg">',
        f'<img src="{PIXEL}" alt="A fox"><noscript><img src="fox.jpg" alt="A fox"></noscript>',
        '<img src="wait.gif" alt="A fox"><noscript><img src="fox.jpg" alt="A fox"></noscript>',
        '<noscript><img src="s.jpg"></noscript><img data-srcset="fox.jpg 900w">',
        '<amp-img src="fox.jpg" width="4" height="3" layout="responsive">'
        '<noscript><img src="s.jpg"></noscript></amp-img>',
        "<div style=\"background-image: url('fox.jpg')\" aria-label='A fox in the snow'></div>",
        '<a href="fox.jpg"><img src="s.jpg" width="75" height="75"></a>',
        '<IMG SRC=" fox.jpg ">',
    ],
)
def test_the_best_address_is_found(markup):
    assert names(markup) == ["fox.jpg"]


def test_a_shared_placeholder_is_no_size_of_any_image():
    found = records('<img src="grey.jpg" data-lazy="fox.jpg"><img src="grey.jpg" data-lazy="owl.jpg">')
    assert [record.other_urls for record in found] == [(), ()]


def test_a_thumbnail_keeps_its_own_address_for_archives():
    (record,) = records('<a href="/big/fox.jpg"><img src="/small/fox.jpg"></a>')
    assert (record.image_url, record.other_urls) == (f"{SITE}/big/fox.jpg", (f"{SITE}/small/fox.jpg",))


def test_a_wiki_file_page_is_not_the_picture():
    assert names(article('<a href="/wiki/File:Fox.jpg"><img src="/thumb/220px-Fox.jpg"></a>')) == ["220px-Fox.jpg"]


def test_base_and_declared_size():
    (record,) = records('<img src="fox.jpg" width="640px" height="480">', '<base href="//cdn.example/a/">')
    assert (record.image_url, record.width, record.height) == ("https://cdn.example/a/fox.jpg", 640, 480)


@pytest.mark.parametrize(
    "head",
    [
        '<meta property="og:image" content="/fox.jpg">',
        '<script type="application/ld+json">{"@graph": [{"@type": "Organization", "image": "/house.jpg"},'
        '{"@type": "Article", "image": {"url": "/fox.jpg"}}]}</script>',
    ],
)
def test_a_page_without_images_gives_the_one_that_it_declares(head):
    assert names(article(), head) == ["fox.jpg"]
    assert names(article('<img src="owl.jpg">'), head) == ["owl.jpg"]


def test_a_declared_logo_is_not_content():
    assert names(article(), '<meta property="og:image" content="/site-logo.png">') == []


@pytest.mark.parametrize(
    "address", ["file:///etc/fox.jpg", "javascript:alert(1)", "s3://private/fox.jpg", "http://[", ""]
)
def test_a_page_of_the_web_names_only_pictures_of_the_web(address):
    assert names(f'<img src="{address}" alt="A fox">') == []


def test_a_frames_source_is_no_picture():
    assert names('<a href="fox.jpg"><iframe src="/film" style="cursor:url(hand.png)"></iframe></a>') == []


def test_a_base_cannot_lead_to_the_disk():
    assert names('<img src="fox.jpg">', '<base href="file:///etc/">') == []
