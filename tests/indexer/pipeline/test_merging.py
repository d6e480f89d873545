"""Which records are one image, and which are no content at all."""

from io import BytesIO

import pytest
from PIL import Image

from annotator.errors import PicdexError
from indexer.library import Execution, extract
from search_api.query import Query
from tests.archives import archive
from tests.made_up import collection, exported, found, index, jsonl, picdex

CAPTIONS = ["A heron in the reeds", "Grey wader at dawn", "Bird fishing near a weir"]


def picture(colour="teal", size=(320, 240)):
    data = BytesIO()
    Image.new("RGB", size, colour).save(data, "PNG")
    return data.getvalue()


def page(*figures, more=""):
    body = "".join(f'<figure><img src="{src}"><figcaption>{text}</figcaption></figure>' for src, text in figures)
    return f"<html><title>Notes</title><body><article><h1>Notes</h1>{more}{body}</article></body></html>".encode()


@pytest.mark.parametrize("same", ["address", "bytes"])
@pytest.mark.parametrize("runs", [1, 3])
def test_one_image_on_three_pages_is_one_result(same, runs, store_address, tmp_path):
    site = tmp_path / "site"
    site.mkdir()
    for number, caption in enumerate(CAPTIONS):
        name = "a.png" if same == "address" else f"a{number}.png"
        (site / name).write_bytes(picture())
        (site / f"{number}.html").write_bytes(page((name, caption)))
    for source in [site] if runs == 1 else sorted(site.glob("*.html")):
        index(store_address, source)

    (image_id,) = exported(store_address)
    assert [found(store_address, word) for word in ("heron", "wader", "weir")] == [{image_id}] * 3
    assert len(collection(store_address).image(image_id).pages) == 3


def test_a_page_replaces_its_own_text_and_leaves_the_others(store_address, tmp_path):
    def row(page_url, caption):
        return {"image_url": "https://a.example/1.jpg", "page_url": f"https://a.example/{page_url}", "caption": caption}

    index(store_address, jsonl(tmp_path / "1.jsonl", [row("one", "otter"), row("two", "river")]))
    index(store_address, jsonl(tmp_path / "2.jsonl", [row("one", "beaver")]))

    assert not found(store_address, "otter")
    assert len(found(store_address, "beaver river")) == 1


def test_rows_of_one_image_lose_no_caption_or_column(store, tmp_path):
    rows = [{"image_url": "https://a.example/1.jpg", "caption": text, "shelf": n} for n, text in enumerate(CAPTIONS)]
    summary = index(store, jsonl(tmp_path / "rows.jsonl", rows))

    (line,) = exported(store).values()
    assert (summary.added, summary.merged, line["shelf"]) == (1, 2, [0, 1, 2])
    assert found(store, "heron wader weir")


def test_records_with_their_own_ids_are_never_merged(store, tmp_path):
    rows = [{"id": name, "image_url": "https://a.example/1.jpg", "caption": name} for name in ("otter", "beaver")]
    index(store, jsonl(tmp_path / "1.jsonl", rows))
    index(store, jsonl(tmp_path / "2.jsonl", [{"image_url": "https://a.example/1.jpg", "caption": "vole"}]))

    assert len(exported(store)) == 3
    assert found(store, "otter") == {"otter"}


def test_a_second_row_with_the_same_id_is_reported(store, tmp_path):
    sheet = tmp_path / "rows.csv"
    sheet.write_text("id,url,title\n7,https://a.example/1.jpg,Otter\n7,https://a.example/2.jpg,Beaver\n")
    rejects = []
    index(store, sheet, execution=Execution(on_reject=rejects.append))

    assert exported(store)["7"]["title"] == "Otter"
    assert [(each.place.position, "another picture" in each.reason) for each in rejects] == [(3, True)]
    with pytest.raises(PicdexError, match="--strict"):
        index(tmp_path / "other", sheet, strict=True)
    assert not (tmp_path / "other").exists()


def test_a_later_file_updates_an_earlier_one(store, tmp_path):
    files = [jsonl(tmp_path / f"{word}.jsonl", [{"id": "7", "caption": word}]) for word in ("otter", "beaver")]
    summary = index(store, *files)

    assert exported(store)["7"]["caption"] == "beaver"
    assert summary.left_out == {"records that a later file updates": 1}


def test_what_fifty_pages_repeat_is_furniture_in_later_runs_too(store_address, tmp_path):
    menu = '<p><img src="/spring.jpg" alt="Spring in the orchard" width="600" height="400"></p>'

    def pages(name, numbers):
        return archive(
            tmp_path / name,
            {f"https://a.example/{n}": page((f"/{n}.jpg", f"Heron number {n}"), more=menu) for n in numbers},
        )

    alone, together = [], []
    extract([str(pages("later.warc.gz", [50]))], alone.append)
    extract([str(pages("first.warc.gz", range(50)))], together.append)
    index(store_address, tmp_path / "first.warc.gz")
    index(store_address, tmp_path / "later.warc.gz")

    assert len(alone) == 2, "one page alone gives no reason to drop it"
    assert [line["image_url"] for line in together] == [f"https://a.example/{n}.jpg" for n in range(50)]
    assert len(exported(store_address)) == 51
    assert not found(store_address, "orchard")


def test_a_pictures_bytes_are_found_in_any_file_at_any_size_through_revisits_and_redirects(store, tmp_path):
    sizes = '<figure><img src="/s.png" srcset="/s.png 320w, /l.png 1600w"><figcaption>Tractor</figcaption></figure>'
    html = page(("/moved", "A heron"), ("/again.png", "A weir"), more=sizes + '<img src="/dot.png">')
    pages = archive(
        tmp_path / "pages.warc.gz", {"https://a.example/": html}, [("https://a.example/again.png", picture("blue"))]
    )
    pictures = {"heron": picture(), "s": picture("red"), "original": picture("blue"), "dot": picture(size=(1, 1))}
    bodies = {f"https://a.example/{name}.png": data for name, data in pictures.items()}
    redirects = [("https://a.example/moved", "/twice"), ("https://a.example/twice", "/heron.png")]
    summary = index(store, pages, archive(tmp_path / "pictures.warc.gz", bodies, redirects=redirects))

    lines = exported(store)
    assert summary.left_out["pixels and bullets"] == 1
    assert sorted(line["caption"] for line in lines.values()) == ["A heron", "A weir", "Tractor"]
    for image_id, line in lines.items():
        assert line["captured"]
        assert Image.open(BytesIO(collection(store).thumbnail(image_id))).size == (320, 240)


def test_a_retouched_picture_keeps_its_id_and_a_reused_name_loses_no_picture(store, tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()

    def ids_by_name(**colours):
        for name, colour in colours.items():
            (folder / f"{name}.png").write_bytes(picture(colour))
        index(store, folder)
        return {line["image_url"].rpartition("/")[2]: image_id for image_id, line in exported(store).items()}

    first = ids_by_name(latest="red")
    assert ids_by_name(latest="green") == first
    assert len(set(ids_by_name(oldest="red").values())) == 2
    last = ids_by_name(older="green", latest="blue")
    assert len(set(last.values())) == len(exported(store)) == 3
    assert last["older.png"] == first["latest.png"]


def test_a_moved_picture_gets_its_new_address(store, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "heron.png").write_bytes(picture())
    index(store, tmp_path / "old")
    index(store, (tmp_path / "old").rename(tmp_path / "new"))

    assert [line["image_url"] for line in exported(store).values()] == [(tmp_path / "new" / "heron.png").as_uri()]


def test_a_licence_can_be_withdrawn(store, tmp_path):
    row = {"image_url": "https://a.example/1.jpg", "caption": "otter"}
    index(store, jsonl(tmp_path / "rows.jsonl", [row | {"license": "CC0", "credit": "Agency", "shelf": 4}]))
    index(store, jsonl(tmp_path / "rows.jsonl", [row]))

    (line,) = exported(store).values()
    assert (line["license"], line["credit"], "shelf" in line) == ("", "", False)


def test_of_two_captures_of_a_page_the_later_stands(store, tmp_path):
    captures = [
        archive(
            tmp_path / f"{year}.warc.gz", {"https://a.example/": page(("/1.jpg", word))}, date=f"{year}-01-01T00:00:00Z"
        )
        for year, word in ((2024, "Beaver"), (2020, "Otter"))
    ]
    index(store, *captures)

    assert found(store, "beaver") and not found(store, "otter")


def test_a_teasers_own_page_may_come_in_a_later_run(store, tmp_path):
    teaser = '<p><img src="/kettle.jpg" alt="Copper kettle" width="600" height="400"></p>'
    pages = {f"https://a.example/{n}": page((f"/{n}.jpg", "Heron"), more=teaser * (n < 21)) for n in range(50)}
    index(store, archive(tmp_path / "first.warc.gz", pages))
    assert not found(store, "kettle")

    home = page(more=teaser).replace(b"Notes", b"Copper kettle")
    index(store, archive(tmp_path / "later.warc.gz", {"https://a.example/kettle": home}))
    assert len(found(store, "kettle")) == 1


@pytest.mark.parametrize(("shown", "held"), [("a%2Cb", "a,b"), ("a(b)", "a%28b%29")])
def test_the_replay_link_names_the_size_and_spelling_that_was_captured(tmp_path, store, shown, held):
    figure = f'<figure><img src="/{shown}.png" srcset="/large.png 2x"><figcaption>A heron</figcaption></figure>'
    responses = {"https://a.example/": page(more=figure), f"https://a.example/{held}.png": picture()}
    source = archive(tmp_path / "a.warc.gz", responses)
    for _ in range(2):
        picdex("index", source, "--store", store, "--encoder", "none", "--replay-url", "https://replay.example")
        (image,) = collection(store).search(Query(q="heron")).results
        assert (image.has_thumbnail, image.image_url) == (True, "https://a.example/large.png")
        assert image.replay_url == f"https://replay.example/20210101000000im_/https://a.example/{held}.png"
