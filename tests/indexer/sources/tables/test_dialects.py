"""The exports of shops, collection sites, data sets and image servers."""

import json

import pytest
from openpyxl import Workbook

from annotator.errors import PicdexError
from indexer.sources import pieces
from tests.indexer.sources.reading import picture, read, save, save_ods

SHOP = "https://cdn.example"
OLDER = (
    "Handle,Title,Body (HTML),Tags,Published,Variant SKU,Image Src,Image Alt Text,Variant Image,Status,Cost per item"
)
NEWER = (
    "URL handle,Title,Description,Tags,Published on online store,SKU,Product image URL,Image alt text,"
    "Variant image URL,Status,Cost per item"
)
SHOPIFY = f"""
Lamp,,,,,,{SHOP}/2.jpg,,,,
lamp,Desk lamp,<p>Brass arm</p>,"light, desk",TRUE,L-1,{SHOP}/1.jpg,Lit,{SHOP}/2.jpg,active,9
lamp,,,,,L-2,,,{SHOP}/3.jpg,,9
lamp,,,,,L-3,,,{SHOP}/3.jpg,,9
rug,Next year's rug,,,TRUE,R-1,{SHOP}/4.jpg,,,draft,5
rug,,,,,,{SHOP}/5.jpg,,,,
"""
WOOCOMMERCE = rf"""ID,Type,SKU,Name,Published,Short description,Description,Regular price,Categories,Tags,Images,Parent
7,variable,HAT,Hat,1,Wide brim,Straw.\nSoft.,,"Wear > Hats\, caps, Sale",beach,"{SHOP}/w_9,h_9/a.jpg, {SHOP}/b.png",
8,variation,HAT-R,Sun hat - Red,1,,,9,,,{SHOP}/c.jpg,HAT
9,variation,HAT-B,Sun hat - Blue,1,,,9,,,{SHOP}/b.png,id:7
10,variable,CAP,Next cap,'-1,,,,Uncategorized,,{SHOP}/d.jpg,
11,variation,CAP-R,Next cap - Red,1,,,9,,,{SHOP}/e.jpg,CAP
"""


@pytest.mark.parametrize("header", [OLDER, NEWER])
def test_every_image_of_a_shopify_product_has_its_words(tmp_path, header):
    table = save(tmp_path / "products.csv", header + SHOPIFY)
    result = read(table)
    assert (result.files, set(result.ids)) == (["2.jpg", "1.jpg", "3.jpg"], {""})
    said = {(each.texts.title, each.texts.text or each.texts.caption, each.texts.tags) for each in result.records}
    assert said == {("Desk lamp", "Brass arm", ("light", "desk"))}
    assert [each.texts.alt for each in result.records] == ["", "Lit", ""]
    assert (result.rejects, result.passed) == ([], 3)
    assert len(read(table, include=("unpublished",)).records) == 5


def test_a_products_rows_may_fall_to_different_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_SIZE", 2000)
    rows = (f"p{n // 7},{'' if n % 7 else f'Lamp {n // 7}'},{SHOP}/{n}.jpg" for n in range(300))
    result = read(save(tmp_path / "a.csv", "\n".join(["Handle,Title,Image Src", *rows])), workers=3)
    assert sorted(zip(result.files, (each.texts.title for each in result.records), strict=True)) == sorted(
        (f"{n}.jpg", f"Lamp {n // 7}") for n in range(300)
    )


def test_a_woocommerce_product_gives_an_image_for_each_address(tmp_path):
    table = save(tmp_path / "wc.csv", WOOCOMMERCE)
    result = read(table)
    assert dict(zip(result.ids, result.files, strict=True)) == {"7": "a.jpg", "7-2": "b.png", "8": "c.jpg"}
    assert {(each.texts.caption, each.texts.text, each.texts.tags, each.date) for each in result.records} == {
        ("Wide brim", "Straw.\nSoft.", ("beach", "Wear", "Hats, caps", "Sale"), "")
    }
    assert (result.rejects, result.passed) == ([], 3)
    assert {each.texts.text for each in read(table, columns={"text": ""}).records} == {""}


def test_a_collectionbuilder_site(tmp_path):
    save(tmp_path / "objects/mill.jpg", picture())
    table = save(
        tmp_path / "_data/items.csv",
        "objectid,parentid,title,subject,identifier,display_template,object_location,image_small,image_alt_text\n"
        "c1,,The mill,mills; rivers,box 1,image,/objects/mill.jpg,/objects/small/mill_sm.jpg,A wheel\n"
        f"c2,,A report,,box 1,pdf,{SHOP}/report.pdf,{SHOP}/report_sm.jpg,\n"
        f"c3,,A postcard,fairs,box 2,multiple,,{SHOP}/front_sm.jpg,\n"
        f"c4,c3,,,,image,{SHOP}/front.jpg,{SHOP}/front_sm.jpg,\n"
        f"c5,,An interview,,,audio,{SHOP}/talk.mp3,,\n",
    )
    result = read(table)
    assert dict(zip(result.ids, result.files, strict=True)) == {
        "c1": "mill.jpg",
        "c2": "report_sm.jpg",
        "c4": "front.jpg",
    }
    mill, _, front = result.records
    assert (mill.picture.width, mill.texts.alt, mill.texts.tags) == (60, "A wheel", ("mills", "rivers"))
    assert (front.texts.title, front.texts.tags, result.passed) == ("A postcard", ("fairs",), 2)


@pytest.mark.parametrize("order", [list, reversed])
def test_coco_images_get_their_annotations_and_pictures(tmp_path, order):
    lists = {
        "info": {},
        "images": [{"id": 1.0, "file_name": "a.jpg", "license": 4}, {"id": 2.0, "file_name": "b.jpg"}],
        "annotations": [
            {"id": 9, "image_id": 1, "caption": "A goat"},
            {"id": 8, "image_id": 2.0, "category_id": 3, "bbox": [1, 2, 3, 4]},
            {"id": 7, "image_id": 1, "caption": "It climbs"},
        ],
        "categories": [{"id": 3, "name": "tram"}],
        "licenses": [{"id": 4, "name": "CC BY"}],
    }
    text = json.dumps(dict(order(lists.items())))
    save(tmp_path / "annotations/set.json", text)
    for name in ("a.jpg", "b.jpg"):
        save(tmp_path / "val" / name, picture())
    goat, tram = read(tmp_path).records
    assert (goat.id, goat.texts.caption, goat.texts.text, goat.license) == ("1", "A goat", "It climbs", "CC BY")
    assert (tram.texts.tags, tram.picture.width) == (("tram",), 60)
    with pytest.raises(PicdexError, match="JSON"):
        read(save(tmp_path / "cut.json", text[:-12]))


def iiif_3(pages):
    def canvas(page):
        body = {"id": f"{SHOP}/{page}/full/max/0/default.jpg", "type": "Image", "width": 900, "height": 600}
        painted = [{"items": [{"motivation": "painting", "body": {"type": "Choice", "items": [body]}}]}]
        return {"id": f"{SHOP}/canvas/{page}", "type": "Canvas", "label": {"none": [page]}, "items": painted}

    return {
        "@context": "http://iiif.io/api/presentation/3/context.json",
        "type": "Manifest",
        "label": {"de": ["Seekarte"], "en": ["Sea chart"]},
        "summary": {"en": ["<p>Shoals and buoys</p>"]},
        "metadata": [{"label": {"en": ["Subject"]}, "value": {"en": ["coasts", "tides"]}}],
        "requiredStatement": {"label": {"en": ["Held by"]}, "value": {"en": ["Port Library"]}},
        "items": [*map(canvas, pages), {"id": "sound", "items": [{"items": [{"body": {"id": "a", "type": "Sound"}}]}]}],
    }


def iiif_2(pages):
    def canvas(page):
        images = [{"resource": {"@id": f"{SHOP}/{page}/full/max/0/default.jpg", "@type": "dctypes:Image"}}]
        return {"@id": f"{SHOP}/canvas/{page}", "label": page, "width": 900, "height": 600, "images": images}

    return {
        "@context": "http://iiif.io/api/presentation/2/context.json",
        "@type": "sc:Manifest",
        "label": [{"@value": "Seekarte", "@language": "de"}, {"@value": "Sea chart", "@language": "en"}],
        "description": "Shoals and buoys",
        "metadata": [{"label": "Subject", "value": ["coasts", "tides"]}],
        "attribution": "Port Library",
        "sequences": [{"canvases": [*map(canvas, pages), {"@id": "blank"}]}],
    }


@pytest.mark.parametrize("manifest", [iiif_2, iiif_3])
def test_a_iiif_manifest_gives_an_image_for_each_canvas(tmp_path, manifest):
    result = read(save(tmp_path / "manifest.json", json.dumps(manifest(["front", "back"]))))
    assert [(each.id, each.image_url, each.texts.title) for each in result.records] == [
        (f"{SHOP}/canvas/{page}", f"{SHOP}/{page}/full/max/0/default.jpg", f"Sea chart: {page}")
        for page in ("front", "back")
    ]
    assert {(each.texts.caption, each.texts.tags, each.credit, each.width) for each in result.records} == {
        ("Shoals and buoys", ("coasts", "tides"), "Port Library", 900)
    }
    assert result.passed == 1
    with pytest.raises(PicdexError, match="only lists manifests"):
        read(save(tmp_path / "all.json", json.dumps(manifest([]) | {"type": "Collection"})))


def test_a_linked_cell_gives_its_address(tmp_path):
    book = Workbook()
    sheet = book.active
    formula = f'=HYPERLINK("{SHOP}/b.jpg?x=1&y=2","view")'
    for row in (
        ["id", "title", "Photo"],
        [1, "Jug", "view"],
        [2, "Cup", formula],
        [3, "Pot", f"{SHOP}/c.jpg"],
        [4, "Pan", "scan"],
    ):
        sheet.append(row)
    for cell, link in {"C2": f"{SHOP}/a.jpg", "C4": f"{SHOP}/a.jpg", "C5": "scans/d.jpg", "B2": f"{SHOP}/jug"}.items():
        sheet[cell].hyperlink = link
    book.save(tmp_path / "a.xlsx")
    save(tmp_path / "scans/d.jpg", picture())
    result = read(tmp_path / "a.xlsx")
    assert result.files == ["a.jpg", "b.jpg?x=1&y=2", "c.jpg", "d.jpg"]
    assert (result.records[0].texts.title, result.records[0].extra) == ("Jug", {"title (address)": f"{SHOP}/jug"})
    assert result.records[3].picture


def test_a_linked_cell_of_an_opendocument_sheet(tmp_path):
    def cell(inside, attributes=""):
        return f'<table:table-cell office:value-type="string" {attributes}><text:p>{inside}</text:p></table:table-cell>'

    rows = [
        cell("id") + cell("title") + cell("photo"),
        cell("jug", 'table:number-columns-repeated="2"') + cell(f'<text:a xlink:href="{SHOP}/a.jpg">view</text:a>'),
        cell("2") + cell("Cup") + cell("view", f'table:formula=\'of:=HYPERLINK("{SHOP}/b.jpg";"view")\''),
    ]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    save_ods(tmp_path / "a.ods", body)
    assert read(tmp_path / "a.ods").files == ["a.jpg", "b.jpg"]


def test_a_hidden_column_stays_private_though_a_dialect_knows_its_name(tmp_path):
    book = Workbook()
    book.active.append(["ID", "Name", "Short description", "Regular price", "Images"])
    book.active.append([1, "Hat", "Do not reorder", 9, f"{SHOP}/a.jpg"])
    book.active.column_dimensions["C"].hidden = True
    book.save(tmp_path / "wc.xlsx")
    assert [each.texts.lines() for each in read(tmp_path / "wc.xlsx").records] == [["Hat"]]
