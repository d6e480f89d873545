"""Files beside pictures."""

import json

import pytest

from tests.indexer.sources.reading import picture, read, save


def takeout(caption, **more):
    taken = {"timestamp": "1600000000"}
    return json.dumps(
        {"title": "x.jpg", "description": caption, "photoTakenTime": taken, "url": "https://p.example/1"} | more
    )


def flickr(id, **more):
    return json.dumps(
        {
            "id": str(id),
            "name": "Low tide",
            "description": "Boats on <b>mud</b>",
            "date_taken": "2017-04-02 08:00:00",
            "photopage": f"https://f.example/ann/{id}/",
            "original": f"https://live.f.example/{id}_ab12_o.jpg",
            "tags": [{"tag": "estuary", "user": "https://f.example/ann/"}],
            "albums": [{"id": "9", "title": "Essex coast"}],
            "comments": [{"comment": "A stranger's words"}],
            "privacy": "public",
        }
        | more
    )


LONG = "A very long name that a scanner gave to this picture"


@pytest.mark.parametrize(
    ("photo", "sidecar"),
    [
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.json"),
        ("a.JPG", "a.JPG.supplemental-metadata.json"),
        ("PXL_20200913_122640123.PORTRAIT.jpg", "PXL_20200913_122640123.PORTRAIT.jpg.supplement.json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a(1).jpg", "a(1).jpg.json"),
        ("a-edited.jpg", "a.jpg.supplemental-metadata.json"),
        (f"{LONG[:47]}.jpg", f"{LONG[:46]}.json"),
        (f"{LONG[:41]}.jpg", f"{LONG[:41]}.jpg..json"),
    ],
)
def test_a_takeout_photo_finds_its_json_also_in_another_download(tmp_path, photo, sidecar):
    save(tmp_path / "Takeout 1/Google Photos/Alps" / photo, picture())
    folder = tmp_path / "Takeout 2/Google Photos/Alps"
    save(folder / sidecar, takeout("A chalet"))
    save(folder / "clip.mp4.json", takeout("A film"))
    save(folder / "metadata.json", json.dumps({"title": "Alps", "access": "protected"}))
    result = read(tmp_path)
    (record,) = result.records
    assert (record.texts.caption, record.texts.page_tags, record.texts.page_url) == ("A chalet", ("Alps",), "")
    assert (record.date[:19], record.picture.width) == ("2020-09-13T12:26:40", 60)
    assert (result.rejects, result.passed) == ([], 2)


def test_namesakes_keep_their_own_words_and_the_bin_and_faces_are_read_only_when_asked_for(tmp_path):
    folder = tmp_path / "Photos from 2020"
    for name in ("a.jpg", "a(1).jpg", "b.jpg"):
        save(folder / name, picture())
    save(folder / "a.jpg.json", takeout("First", people=[{"name": "Ann Lee"}]))
    save(folder / "a.jpg(1).json", takeout("Second"))
    save(folder / "b.jpg.json", takeout("Binned", trashed=True))

    def said(**options):
        return [
            (each.texts.caption, *each.texts.tags, *each.texts.page_tags) for each in read(tmp_path, **options).records
        ]

    assert said() == [("Second",), ("First",)]
    assert said(include=("people", "unpublished")) == [("Second",), ("First", "Ann Lee"), ("Binned",)]


def test_each_photo_of_a_flickr_export_is_one_record_and_private_ones_are_left_out(tmp_path):
    for id, name in ((101, "low-tide-2017_101_o.jpg"), (102, "102_ab12cd_o.jpg"), (103, "secret_103_o.jpg")):
        save(tmp_path / "data-download-1" / name, picture())
        save(tmp_path / f"account/photo_{id}.json", flickr(id, privacy="friend & family" if id == 103 else "public"))
    save(tmp_path / "account/photo_104.json", flickr(104))
    save(tmp_path / "account/account_profile.json", json.dumps({"id": "1", "description": "About me"}))
    result = read(tmp_path)
    assert {each.id: bool(each.picture) for each in result.records} == {"101": True, "102": True, "104": False}
    assert {
        (each.texts.title, each.texts.caption, *each.texts.tags, *each.texts.page_tags) for each in result.records
    } == {("Low tide", "Boats on mud", "estuary", "Essex coast")}
    assert "104_ab12_o.jpg" in result.files
    assert (result.rejects, result.passed) == ([], 2)


@pytest.mark.parametrize(
    ("name", "text", "caption", "tags"),
    [
        ("a.txt", b"A red, rusty gate\r\n", "A red, rusty gate", ()),
        ("a.jpg.TXT", "Un café près du port".encode("utf-16"), "Un café près du port", ()),
        ("a.txt", b"gate, red paint, field", "", ("gate", "red paint", "field")),
        ("a.txt", b"0 0.5 0.5 0.2 0.1\n", "", ()),
        ("README.txt", b"Our photos", "", ()),
    ],
)
def test_a_text_file_of_a_pictures_name(tmp_path, name, text, caption, tags):
    save(tmp_path / "a.jpg", picture())
    save(tmp_path / name, text)
    assert [(each.texts.caption, each.texts.tags) for each in read(tmp_path).records] == [(caption, tags)]
    save(tmp_path / "list.csv", "id,file\n1,a.jpg\n")
    assert [(each.id, each.texts.caption) for each in read(tmp_path).records] == [("1", caption)]


@pytest.mark.parametrize("name", ["photo_101.json", "a_101_o.jpg.supplemental-metadata.json"])
@pytest.mark.parametrize("content", ["", flickr(101, privacy="private")[:-1]])
def test_a_picture_whose_json_is_damaged_is_not_published(tmp_path, name, content):
    for each in ("a_101_o.jpg", "b.jpg"):
        save(tmp_path / each, picture())
    save(tmp_path / name, content)
    result = read(tmp_path)
    assert result.files == ["b.jpg"]
    assert [f"{name}, which describes it, is damaged" in each.reason for each in result.rejects] == [True]
