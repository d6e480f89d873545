"""A photographer's folder, from its files to searches and views."""

from pathlib import Path

from tests.indexer.operations.files import shown, table
from tests.indexer.sources.reading import picture, save, xmp, xmp_list
from tests.made_up import exported, found, picdex

STORE = "picdex-store"


def photos(files):
    for number, (name, properties) in enumerate(files.items()):
        save(Path("Pictures of mine", name), picture((60 + number, 40), xmp=xmp(properties)))
    return "Pictures of mine"


def files_found(words):
    return {exported(STORE)[id]["image_url"].rpartition("/")[2] for id in found(STORE, words)}


def test_a_folders_name_finds_its_pictures_but_not_the_names_above():
    names = ("2019/Devon holiday/1.jpg", "2019/Devon holiday/DCIM/100CANON/2.jpg", "garden_party/3.jpg", "4.jpg")
    picdex("index", photos(dict.fromkeys(names, "")))
    assert (files_found("devon"), files_found("party")) == ({"1.jpg", "2.jpg"}, {"3.jpg"})
    assert files_found("mine") == files_found("dcim") == set()


def test_a_folder_that_holds_everything_is_no_keyword():
    things = ["boat", "dog", "cake", "tree", "car", "horse", "bridge", "tulip", "chair", "owl"]
    captions = [f"A {colour} {thing}" for thing in things for colour in ("red", "small", "wet", "old")]
    captions.append("Greta on a bike")
    files = {f"greta/{n}.jpg": f"<dc:description>{caption}</dc:description>" for n, caption in enumerate(captions)}
    picdex("index", photos(files))
    lines = exported(STORE).values()
    named = [line["caption"] for line in lines if "greta" in str(line["keywords"]).lower()]
    assert named == ["Greta on a bike"]


def test_a_keyword_tree_becomes_a_view(refused):
    picdex("index", photos({"0.jpg": "<dc:title>A gate</dc:title>"}))
    assert "no picture has nested keywords" in refused("view", "create", "mine", "--keyword-tree")
    paths = {"1.jpg": "Birds|Waders|Curlew", "2.jpg": "Birds|Owls", "3.jpg": "Clients|Harbour Trust"}
    picdex("index", photos({name: xmp_list("lr:hierarchicalSubject", path) for name, path in paths.items()}))
    picdex("view", "create", "mine", "--keyword-tree")
    filed = {line["image_url"][-5:]: line["categories"] for line in exported(STORE, "mine").values()}
    assert {name: filed[name] for name in paths} == {name: [path.split("|")] for name, path in paths.items()}


def test_asking_for_names_is_remembered_until_it_is_taken_back(refused):
    folder = photos({"1.jpg": "<dc:title>A picnic</dc:title>" + xmp_list("ext:PersonInImage", "Greta Lund")})
    assert "--include people" in picdex("index", folder).stderr
    counts = [len(found(STORE, "lund"))]
    for options in (["--include", "people"], [], ["--include", ""]):
        picdex("index", folder, *options)
        counts.append(len(found(STORE, "lund")))
    assert counts == [0, 1, 1, 0]
    assert "write people or unpublished" in refused("index", folder, "--include", "faces")


CODES = [
    "IMG_0009",
    "IMG 0009",
    "DSC04417.JPG",
    "_MG_1234",
    "DJI_0042",
    "GOPR0123",
    "IMG-20190714-WA0003",
    "_DSC0042-2",
]


def test_a_caption_leads_a_title_that_a_camera_gave():
    titles = [*CODES, "1984", "Apollo 11", "Boeing 747"]
    rows = (f"{number},{title},A heron on weir {number}" for number, title in enumerate(titles))
    picdex("index", table("a.csv", "\n".join(["id,title,caption", *rows])))
    assert {image["title"] for image in shown().values() if image["label"] == image["caption"]} == set(CODES)
