import random

import pytest

from indexer.sources.pages.description import split_credit
from tests.indexer.sources.pages.making import PARAGRAPH, article, captions, name_of, records

A, B = '<img src="a.jpg">', '<img src="b.jpg">'


@pytest.mark.parametrize(
    "body",
    [
        f"<div>{A}Heron{B}Tractor</div>",
        f"<div>{A}<br>Heron<br>{B}<br>Tractor</div>",
        f"<div>{A}<p>Heron</p>{B}<p>Tractor</p></div>",
        f"<div><p>Heron</p>{A}<p>Tractor</p>{B}</div>",
        f"<h1>Our farm</h1>{A}<h3>Heron</h3>{B}<h3>Tractor</h3>",
        f"<table><tr><td>{A}</td><td>{B}</td></tr><tr><td>Heron</td><td>Tractor</td></tr></table>",
        f"<table><tr><th>Heron</th><th>Tractor</th></tr><tr><td>{A}</td><td>{B}</td></tr></table>",
        f"<table><tr><td>{A}</td><td>Heron</td></tr><tr><td>{B}</td><td>Tractor</td></tr></table>",
        f"<table><tr><td>{A}</td></tr><tr><td>Heron</td></tr><tr><td>{B}</td></tr><tr><td>Tractor</td></tr></table>",
        f"<dl><dt>{A}</dt><dd>Heron</dd><dt>{B}</dt><dd>Tractor</dd></dl>",
        f"<ul><li>{A} <b>H</b>eron</li><li>Tractor {B}</li></ul>",
        f"<figure><figcaption>Heron</figcaption>{A}</figure><figure>{B}<figcaption>Tractor</figcaption></figure>",
        f'<div>{A}<span class="caption">Heron</span>{B}<span class="caption">Tractor</span></div>',
        article(f"<p>{A}</p><p><em>Heron</em></p><p>{B}</p><p><em>Tractor</em></p>"),
        article(f"<div>{A}Heron{B}Tractor</div>"),
    ],
)
def test_each_image_gets_its_own_caption_alone(body):
    first, second = records(body)
    assert (first.texts.caption, second.texts.caption) == ("Heron", "Tractor")
    assert "Tractor" not in repr(first.texts)
    assert "Heron" not in repr(second.texts)


@pytest.mark.parametrize("seed", range(40))
def test_no_text_goes_to_a_neighbour(seed):
    chance = random.Random(seed)
    layout = chance.choice(["{image}{text}", "{text}{image}"])
    text = chance.choice(["{}", "<p>{}</p>", "<br>{}<br>", "<h3>{}</h3>", "<div><span>{}</span></div>"])
    image = chance.choice(["{}", "<p>{}</p>", '<a href="#">{}</a>', "<div><div>{}</div></div>"])
    card = chance.choice(["{}", "<div>{}</div>", "<li>{}</li>", "<table><tr><td>{}</td></tr></table>"])
    count = chance.randint(2, 9)
    units = (
        card.format(layout.format(image=image.format(f'<img src="{n}.jpg">'), text=text.format(f"word{n}x")))
        for n in range(count)
    )
    found = records(chance.choice(["", " ", "\n"]).join(units))
    assert len(found) == count
    for n, record in enumerate(found):
        assert [other for other in range(count) if f"word{other}x" in repr(record.texts)] == [n]


def test_an_image_without_a_caption_does_not_take_its_neighbours():
    body = f"<div>{A}</div><div>{B}<p>Tractor</p></div>"
    assert captions(body) == {"a.jpg": "", "b.jpg": "Tractor"}
    assert records(body)[0].texts.text == ""


def test_the_images_of_one_figure_share_its_caption():
    assert captions(f"<figure>{A}{B}<figcaption>Twins</figcaption></figure>") == {"a.jpg": "Twins", "b.jpg": "Twins"}


def test_texts_are_kept_apart():
    head = (
        '<title>Herons | Birds</title><meta property="og:site_name" content="Birds">'
        '<meta name="keywords" content="marsh, waders"><meta property="article:section" content="Nature">'
        '<meta property="article:published_time" content="2021-03-04">'
    )
    figure = (
        '<h2>At the weir</h2><figure><img src="a.jpg" alt="Grey heron" title="The fisher">'
        "<figcaption>A her&shy;on waits."
        '<span class="credit">Studio North</span> <a rel="license" href="https://licence.example/by">CC BY</a>'
        "</figcaption></figure><p>It stood there for an hour.<script>track()</script></p><h2>Later</h2>"
        '<a rel="tag" href="/t/1">grey heron</a> <a rel="tag" href="/t/2">weir</a>'
    )
    comments = '<div id="comments"><h3>2 comments</h3><p>Lovely plumage!</p><form><p>Log in</p></form></div>'
    (record,) = records(article(figure, after=comments), head)
    texts = record.texts
    assert (texts.alt, texts.title, texts.caption) == ("Grey heron", "The fisher", "A heron waits.")
    assert (texts.heading, texts.text) == ("At the weir", "It stood there for an hour.")
    assert (texts.page_title, texts.comments) == ("Herons", "Lovely plumage!")
    assert texts.page_tags == ("marsh", "waders", "Nature", "grey heron", "weir")
    assert (record.credit, record.license, record.date) == ("Studio North", "https://licence.example/by", "2021-03-04")


def test_a_posts_tags_and_comments_stay_with_its_image():
    post = '<div><img src="{0}.jpg"><a rel="tag">{0}</a> <a rel="tag">farm</a><div class="comment">Nice {0}</div></div>'
    found = records(post.format("heron") + post.format("tractor"))
    assert [(each.texts.tags, each.texts.comments, each.texts.page_tags) for each in found] == [
        (("heron", "farm"), "Nice heron", ()),
        (("tractor", "farm"), "Nice tractor", ()),
    ]


def test_a_pages_comments_go_to_none_of_several_images():
    found = records(article(A + PARAGRAPH + B + '<div class="comments"><p>Lovely!</p></div>'))
    assert [record.texts.comments for record in found] == ["", ""]


def test_json_ld_supplies_what_the_markup_lacks():
    head = (
        '<script type="application/ld+json">{broken</script><script type="application/ld+json">{"@type": "ImageObject",'
        '"contentUrl": "a.jpg", "caption": "A heron", "creator": {"name": "Studio North"}, "license": "CC0"}</script>'
    )
    first, second = records(A + B, head)
    assert (first.texts.caption, first.credit, first.license) == ("A heron", "Studio North", "CC0")
    assert (second.texts.caption, second.credit, second.license) == ("", "", "")


def test_an_image_shown_twice_is_one_record_with_its_caption():
    found = records(f"{A}<hr>{B}<hr><figure>{A}<figcaption>Heron</figcaption></figure>")
    assert [(name_of(record), record.texts.caption) for record in found] == [("a.jpg", "Heron"), ("b.jpg", "")]


def test_every_text_is_bounded():
    long = "word " * 50_000
    body = f'<h2>{long}</h2><figure><img src="a.jpg" alt="{long}"><figcaption>{long}</figcaption></figure><p>{long}</p>'
    (record,) = records(body, f'<title>{long}</title><meta name="keywords" content="{long}">')
    assert record.texts.caption.startswith("word word")
    assert len(repr(record)) < 4000


@pytest.mark.parametrize(
    ("text", "caption", "credit"),
    [
        ("A heron. Photo: Studio North", "A heron.", "Photo: Studio North"),
        ("A heron (Image: Getty)", "A heron", "Image: Getty"),
        ("Ein Reiher | Foto: dpa", "Ein Reiher", "Foto: dpa"),
        ("A heron © Studio North", "A heron", "© Studio North"),
        ("A heron. Photo by Studio North", "A heron.", "Photo by Studio North"),
        ("A heron. (Studio North/Reuters)", "A heron.", "Studio North/Reuters"),
        ("A heron waits. Studio North / AP", "A heron waits.", "Studio North / AP"),
        ("Studio North/AFP", "", "Studio North/AFP"),
        ("Цапля. Фото: Студия", "Цапля.", "Фото: Студия"),
    ],
)
def test_the_credit_is_taken_out_of_a_caption(text, caption, credit):
    assert split_credit(text) == (caption, credit)


@pytest.mark.parametrize(
    "text",
    ["A heron (left)", "Photo: a heron in the reeds", "We took a photo by the lake", "AC/DC Live", "Dawn. Big Ben"],
)
def test_a_caption_without_a_credit_is_whole(text):
    assert split_credit(text) == (text, "")


def test_a_reply_goes_to_its_own_picture_and_not_to_the_quoted_one():
    post = f"<div><blockquote>Heron<br>{A}</blockquote>Tractor<br>{B}</div>"
    assert captions(post) == {"a.jpg": "Heron", "b.jpg": "Tractor"}


def test_a_product_is_captioned_by_its_name_and_not_by_its_price_or_button():
    card = '<li>{}<h3>{}</h3><span>$9.00</span><a href="/cart">Add to cart</a></li>'
    assert captions(f"<ul>{card.format(A, 'Mug')}{card.format(B, 'Jug')}</ul>") == {"a.jpg": "Mug", "b.jpg": "Jug"}


def test_a_heading_above_the_headline_heads_nothing_below_it():
    found = records(f"<div><h3>Service mode</h3></div><div><h1>Mug</h1>{A}</div><div>{B}</div>")
    assert [record.texts.heading for record in found] == ["Mug", ""]
