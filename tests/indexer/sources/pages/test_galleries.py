import pytest

from indexer.sources.pages.description import split_credit
from tests.indexer.sources.pages.making import PARAGRAPH, article, captions, names, records


@pytest.mark.parametrize(
    "tile",
    [
        '<a href="/{0}.jpg" data-caption="A {0} &amp;amp; its young">{1}</a>',
        '<a href="/{0}.jpg" data-title="A {0}" data-description="&amp; its young">{1}<span>Zoom</span></a>',
        '<a href="/{0}.jpg" data-glightbox="title: A {0}; description: &amp; its young; type: image">{1}</a>',
        '<div data-sub-html="<h4>A {0}</h4><p>&amp; its young</p>"><a href="/{0}.jpg">{1}</a></div>',
        '<a href="/{0}.jpg" data-sub-html="#{0}">{1}</a><div id="{0}" hidden>A {0} &amp; its young</div>',
    ],
)
def test_a_lightboxs_caption_is_its_pictures(tile):
    birds = ("swan", "coot", "grebe")
    tiles = "".join(tile.format(bird, f'<img src="/small/{bird}.jpg">') for bird in birds)
    assert captions(f'<h1>Birds</h1><div data-caption="All">{tiles}</div>') == {
        f"{bird}.jpg": f"A {bird} & its young" for bird in birds
    }


def test_a_title_for_a_counter_of_clicks_is_no_caption():
    assert captions('<div><a href="/next" data-title="slot 3"><img src="/a.jpg"></a></div>') == {"a.jpg": ""}


def test_the_stars_of_a_rating_are_dropped_but_a_drawing_of_a_star_is_not():
    row = "".join(f'<img src="/{name}.png">' for name in ("on", "on", "on", "half", "off"))
    rated = f'<p>{row}</p><p><img src="/four.gif" alt="4.5 out of 5 stars"></p>'
    drawings = '<p><img src="/star.png" alt="A star"><img src="/moon.png"><img src="/sun.png"></p>'
    assert names(article(rated + PARAGRAPH + drawings)) == ["star.png", "moon.png", "sun.png"]


def test_a_cover_does_not_get_the_next_sections_words():
    card = '<div><div><h2>Our pick</h2><img src="/{0}.jpg"><p>{0}</p></div><h2>Reviews</h2><p>Other book</p></div>'
    found = records("<h1>Library</h1><div>" + card.format("Tides") + card.format("Dunes") + "</div>")
    assert [(each.texts.caption, each.texts.text) for each in found] == [("Tides", ""), ("Dunes", "")]


@pytest.mark.parametrize(
    ("text", "credit"),
    [
        ("Sea songs : op. 4 / Ann Lee", ""),
        ("Fly away! : Poems / Ann Lee", ""),
        ("Views of St. Ives / Ann Lee", ""),
        ("A boat at sea. Ann Lee/Harbour Studio", "Ann Lee/Harbour Studio"),
        ("A boat in the harbour. Ann Lee / Harbour Studio", "Ann Lee / Harbour Studio"),
    ],
)
def test_the_end_of_a_catalogues_title_is_no_credit(text, credit):
    assert split_credit(text)[1] == credit
