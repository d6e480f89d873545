import random

import pytest

from indexer.record import LeftOut, Page, Record, Reject
from indexer.sources.base.addresses import file_url
from indexer.sources.pages import parsing
from indexer.sources.pages.saved_pages import read_html
from tests.indexer.sources.pages.making import article, of_kind, picture, records


def read(folder, markup, name="page.html"):
    data = markup if isinstance(markup, bytes) else markup.encode()
    return list(read_html(data, name, file_url(folder / name), str(folder)))


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("windows-1250", "cp1250", "Żółw błotny"),
        ("gb2312", "gb18030", "一只猫在沙发上 朱镕基"),
        ("Shift_JIS", "cp932", "富士山の夕焼け①"),
        ("iso-8859-1", "cp1252", "“Café” – 5 €"),
        ("iso-2022-jp", "iso2022_jp", "富士山"),
        ("utf-16", "utf-16", "Żółw"),
        ("utf-8", "utf-8-sig", "Żółw"),
    ],
)
def test_text_is_what_a_browser_shows(tmp_path, label, codec, text):
    image = f'<img src="a.jpg" alt="{text}">'
    (saved,) = of_kind(Record, read(tmp_path, f'<meta charset="{label}">{image}'.encode(codec)))
    (served,) = records(f'<meta charset="koi8-r">{image}'.encode(codec), content_type=f"text/html; charset={label}")
    assert saved.texts.alt == served.texts.alt == text


@pytest.mark.parametrize(("head", "codec"), [("", "cp1251"), ("", "utf-8"), ('<meta charset="gb2312">', "utf-8")])
def test_a_saved_page_that_names_no_or_a_stale_encoding(tmp_path, head, codec):
    text = "Серая цапля стоит в камышах на берегу реки"
    (record,) = of_kind(Record, read(tmp_path, f'{head}<img src="a.jpg" alt="{text}">'.encode(codec)))
    assert record.texts.alt == text


@pytest.mark.parametrize("address", ["../img/grey heron.png", "/img/grey%20heron.png?v=2"])
def test_a_saved_picture_gives_its_true_size(tmp_path, address):
    (tmp_path / "site/img").mkdir(parents=True)
    (tmp_path / "site/img/grey heron.png").write_bytes(picture((120, 80)))
    (record,) = of_kind(Record, read(tmp_path, f'<img src="{address}">', "site/notes/page.html"))
    assert record.image_url == file_url(tmp_path / "site/img/grey heron.png")
    assert (record.picture.width, record.picture.height) == (120, 80)


def test_pictures_that_were_not_saved_keep_their_address_on_the_web(tmp_path):
    markup = '<link rel="canonical" href="https://birds.example/a/"><img src="/x.jpg"><img src="//cdn.example/y.jpg">'
    found = of_kind(Record, read(tmp_path, markup))
    assert [record.image_url for record in found] == ["https://birds.example/x.jpg", "https://cdn.example/y.jpg"]


def test_no_file_outside_the_folder_is_read(tmp_path):
    secret = tmp_path / "secret.png"
    secret.write_bytes(picture())
    (tmp_path / "site").mkdir()
    (tmp_path / "site/link.png").symlink_to(secret)
    for address in ("../secret.png", "%2e%2e/secret.png", "/../secret.png", secret, secret.as_uri(), "link.png"):
        (record,) = of_kind(Record, read(tmp_path / "site", f'<img src="{address}">'))
        assert record.picture is None


def test_a_damaged_picture_is_reported_and_its_text_kept(tmp_path):
    (tmp_path / "a.png").write_bytes(picture()[:60])
    items = read(tmp_path, '<img src="a.png" alt="Heron">')
    assert [record.texts.alt for record in of_kind(Record, items)] == ["Heron"]
    assert of_kind(Reject, items)[0].reason.startswith("a.png: ")


def test_furniture_is_counted(tmp_path):
    (tmp_path / "dot.png").write_bytes(picture((1, 1)))
    items = read(tmp_path, '<nav><img src="a.png"></nav><img src="dot.png"><img src="data:,">')
    assert not of_kind(Record, items)
    assert sum(passed.count for passed in of_kind(LeftOut, items) if "furniture" in passed.what) == 2
    assert [passed.count for passed in of_kind(LeftOut, items) if "no address" in passed.what] == [1]


@pytest.mark.parametrize("end", ["", "</td></tr></table>"])
def test_5000_bare_images_in_nested_tables(tmp_path, end):
    markup = "".join(f'<table><tr><td><img src="{n}.jpg">{end}' for n in range(5000))
    assert len(of_kind(Record, read(tmp_path, f"<table><tr><td>{markup}"))) == 5000


@pytest.mark.parametrize(
    ("part", "times", "reason"),
    [
        (b" ", parsing.MAX_PAGE_BYTES + 1, "32 MB"),
        (b"<br>", parsing.MAX_TAGS + 1, "tags"),
        (b"<div>", 200_000, "nested"),
        (b"<div></x>", 200_000, "nested"),
        (b"<table><td>", parsing.MAX_TABLE_NESTING + 1, "nested"),
        (b"<img src=a>", parsing.MAX_IMAGES + 1, "images"),
        (b"".join(b"<p><B id=%d>x" % n for n in range(5000)), 1, "unclosed"),
    ],
    ids=["size", "tags", "depth", "stray end tags", "tables", "images", "formatting"],
)
def test_a_page_over_a_limit_is_refused(tmp_path, part, times, reason):
    (reject,) = read(tmp_path, part * times)
    assert reject.place.file == "page.html"
    assert reason in reject.reason


def test_a_long_sloppy_page_is_within_the_limits(tmp_path):
    rows = "".join(f'<tr><td><font color="#{n:06}"><b>Row {n}<td><span>cell' for n in range(8000))
    assert len(of_kind(Record, read(tmp_path, f'<img src="a.jpg"><table>{rows}</table>'))) == 1


def test_mangled_pages_never_crash(tmp_path):
    parts = article(
        '<base href="x/"><script type="application/ld+json">[{"@type":["Article"],"image":[1,{"url":2}]}]</script>'
        '<table><tr><td colspan="2"><a href="b.jpg"><img src="a.jpg" width="9e9"></a><td><img srcset="c.jpg 2x,"><tr>'
        '<td>x<td>y</table><figure><picture><source srcset=", ,"><img data-src="d.jpg"></picture><noscript><img src=e>'
        '</noscript><figcaption>Photo: X</figcaption></figure><svg><title>t</title></svg><i style="background:url(f)">'
        "<frameset><template><img src=g></template><h2><img src=h><li><img src=i><li><img src=j><li><img src=k>"
    ).split("<")
    chance = random.Random(0)
    for _ in range(400):
        markup = "<".join(chance.choices(parts, k=chance.randrange(60))).encode()
        cut = chance.randrange(len(markup) + 1)
        assert isinstance(read(tmp_path, markup[:cut] + chance.randbytes(2) + markup[cut:])[0], Page)


def test_a_picture_above_the_folder_is_indexed_and_its_lost_thumbnail_counted(tmp_path):
    (tmp_path / "fox.png").write_bytes(picture())
    items = read(tmp_path / "pages", '<img src="../fox.png" alt="A fox">')
    assert [record.picture for record in of_kind(Record, items)] == [None]
    assert ["outside the folder" in passed.what for passed in of_kind(LeftOut, items)] == [True]
