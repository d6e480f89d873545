import pytest

from tests.indexer.sources.pages.making import PARAGRAPH, article, captions, names

BIRDS = ["heron", "egret", "stork", "crane", "ibis", "snipe"]
FILES = [f"{bird}.jpg" for bird in BIRDS]
FIGURE = '<figure><img src="fox.jpg"><figcaption>A fox</figcaption></figure>'


def cards(template):
    return "".join(template.format(bird) for bird in BIRDS)


@pytest.mark.parametrize(
    "body",
    [
        '<img src="fox.jpg" alt="Fox">',
        '<img src="fox.jpg">',
        '<p><a href="fox.html"><img src="fox.jpg" alt="Fox"></a></p>',
        '<h1>Foxes</h1><center><img src="fox.jpg" width="100" height="75"></center>',
        f'<img src="fox.jpg">{PARAGRAPH * 3}',
        f'{PARAGRAPH * 3}<img src="fox.jpg">',
        f'<div><img src="fox.jpg"></div><div>{PARAGRAPH * 3}</div>',
        f'<table><tr><td><img src="fox.jpg"></td><td>{PARAGRAPH * 3}</td></tr></table>',
        f'<div class="sidebar-layout ad-container"><h1>Foxes</h1><img src="fox.jpg">{PARAGRAPH * 3}</div>',
        article('<p>See <a href="/map">the map of the marsh</a> <img src="fox.jpg"></p>'),
        article('<ul><li><img src="fox.jpg"> A fox</li></ul>'),
        f'<article><header><h1>Foxes</h1><img src="fox.jpg"></header><div>{PARAGRAPH * 3}</div></article>',
    ],
)
def test_a_plain_image_is_content(body):
    assert names(body) == ["fox.jpg"]


@pytest.mark.parametrize("name", ["button-mushroom.jpg", "russian-icon.jpg", "cycle.svg", "dance.gif", "photo?id=7"])
def test_a_name_alone_does_not_make_furniture(name):
    assert names(f'<img src="{name}" alt="As seen">') == [name]


@pytest.mark.parametrize(
    "furniture",
    [
        '<header><img src="top.png" alt="Birds"></header>',
        '<a href="/"><img src="top.png" alt="Birds"></a>',
        '<img src="/img/logo.png" alt="Birds">',
        '<nav><img src="home.jpg"></nav>',
        '<div id="menu"><img src="home.jpg"></div>',
        '<footer><img src="seal.jpg"></footer>',
        '<img src="t.png" width="1" height="1">',
        '<img src="t.png" style="width:16px;height:16px">',
        '<img src="https://count.example/hit?page=3" style="display:none">',
        '<img class="avatar" src="u/7.jpg" alt="Ann">',
        '<div class="ad-slot"><a href="https://shop.example/x"><img src="sale.jpg"></a></div>',
        '<img src="wide.jpg" width="728" height="90">',
        '<aside><a href="/owl"><img src="owl.jpg" alt="Owls of the far north"></a></aside>',
        '<div class="related"><a href="/owl"><img src="owl.jpg" alt="Owls of the far north"></a></div>',
    ],
)
@pytest.mark.parametrize("page", ["{}" + FIGURE, article(FIGURE, after="{}"), article(FIGURE + "{}")])
def test_furniture_is_dropped(furniture, page):
    if "<header>" in furniture and "<article>" in page.partition("{}")[0]:
        page = article(FIGURE, before="{}")
    assert names(page.format(furniture)) == ["fox.jpg"]


@pytest.mark.parametrize("where", ["inside", "after"])
@pytest.mark.parametrize("head", ["", '<script type="application/ld+json">{"@type": "NewsArticle"}</script>'])
def test_unmarked_teasers_beside_an_article_are_dropped(where, head):
    teasers = cards('<div><a href="/{0}"><img src="{0}.jpg"></a><h3><a href="/{0}">All about the {0}</a></h3></div>')
    text = FIGURE + PARAGRAPH * 5
    body = article(text + f"<div>{teasers}</div>") if where == "inside" else article(text, f"<div>{teasers}</div>")
    assert names(body, head) == ["fox.jpg"]


@pytest.mark.parametrize("introduction", ["", PARAGRAPH * 2])
@pytest.mark.parametrize(
    "card",
    [
        '<a href="/{0}.html"><img src="{0}.jpg" width="100" height="75"></a>',
        '<li><a href="{0}.jpg"><img src="t/{0}-small.jpg"></a></li>',
        '<div class="card"><div class="card-header"><a href="/p/{0}"><img src="{0}.jpg"></a></div><p>{0}</p></div>',
        '<article><a href="/p/{0}"><img src="{0}.jpg"><h2>{0}</h2></a></article>',
    ],
)
def test_a_gallerys_linked_thumbnails_are_content(introduction, card):
    assert names(f"<h1>Waders</h1>{introduction}<div>{cards(card)}</div>") == FILES


def test_a_shop_keeps_its_products_despite_a_long_text():
    products = cards('<li><a href="/p/{0}"><img src="{0}.jpg"></a><a href="/p/{0}">Toy {0}</a><p>€ 12,50</p></li>')
    found = captions(f"<h1>Toys</h1><div>{PARAGRAPH * 12}</div><ul>{products}</ul>")
    assert found == {f"{bird}.jpg": f"Toy {bird}" for bird in BIRDS}


def test_a_catalogue_of_nothing_but_teasers_is_content():
    assert names(cards('<div class="teaser"><a href="/p/{0}"><img src="{0}.jpg"></a>{0}</div>')) == FILES


@pytest.mark.parametrize("tag", ["li", "article", "div"])
def test_every_post_of_a_thread_counts(tag):
    posts = [PARAGRAPH * 8, PARAGRAPH, "Mine too", "And mine"]
    thread = "".join(
        f'<{tag} class="post n{n}"><div class="userinfo"><img src="u{n}.jpg"></div>'
        f'<div>{text}<br><img src="{FILES[n]}"><img src="/smilies/grin.gif"></div></{tag}>'
        for n, text in enumerate(posts)
    )
    assert names(f"<h1>Show your birds</h1><div>{thread}</div>") == FILES[:4]


def test_formulas_in_the_line_are_dropped():
    assert names(article('<p>So <img src="/render/a1" alt="x^2" style="height:2.5ex"> holds.</p>')) == []


@pytest.mark.parametrize(("offer", "shown"), [("Offer", ["mug.jpg"]), ("AggregateOffer", ["mug.jpg", *FILES])])
def test_a_product_page_leaves_out_other_products_and_a_category_keeps_them(offer, shown):
    product = f'{{"@type": "Product", "name": "Mug", "offers": {{"@type": "{offer}"}}}}'
    others = cards('<div><a href="/p/{0}"><img src="{0}.jpg"></a></div>')
    body = f'<div><h1>Mug</h1><img src="mug.jpg"></div><div>{others}</div>'
    assert names(body, f'<script type="application/ld+json">{product}</script>') == shown


def test_an_article_with_a_linked_heading_is_a_teaser_though_its_picture_is_no_link():
    card = '<article><div><img src="{0}.jpg"></div><h2><a href="/{0}">{0}</a></h2><img src="{0}-logo.gif"></article>'
    head = '<script type="application/ld+json">{"@type": "NewsArticle"}</script>'
    assert names(article(FIGURE + f"<div>{cards(card)}</div>"), head) == ["fox.jpg"]


def test_a_background_behind_other_content_is_decoration():
    assert names(f'<h1>Foxes</h1><div style="background: url(wood.jpg)">{FIGURE}</div>') == ["fox.jpg"]


def test_the_next_slide_is_no_teaser():
    slide = '<div class="slide {0}"><a href="/p/{1}"><img src="{1}.jpg"></a></div>'
    slides = "".join(slide.format("swiper-slide-next" * (bird == "egret"), bird) for bird in BIRDS)
    assert names(f"<h1>Birds</h1><div>{slides}</div>") == FILES


def test_a_blurred_preview_is_the_picture_itself():
    name = "1-5o3M5niyi911waUr.png"
    preview = f'<div><img src="/60/{name}?q=20"></div><img><noscript><img src="/900/{name}"></noscript>'
    assert names(article(f"<figure>{preview}</figure>")) == [name]


def test_a_background_address_may_have_css_escapes():
    assert names(r"""<div style="background-image: url('\2f img\2f fox.jpg')"></div>""") == ["fox.jpg"]


def test_a_tiny_picture_with_a_caption_of_its_own_is_content():
    icon = '<img src="zoom.png" width="16" height="16">'
    sprite = f'<figure><img src="{{0}}.jpg" width="32" height="32"><figcaption>A {{0}} {icon}</figcaption></figure>'
    assert names(f"<h1>Pixel art</h1>{cards(sprite)}") == FILES
