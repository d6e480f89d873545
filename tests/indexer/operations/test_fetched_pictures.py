import json
from pathlib import Path

import pytest

from indexer.operations import fetched_pictures
from tests.indexer.operations.files import pictures, shown, table
from tests.indexer.sources.reading import picture
from tests.made_up import collection, exported, picdex
from tests.servers.pictures import picture_server


@pytest.fixture
def web():
    with picture_server() as server:
        server.answers = {"/otter.jpg": picture(colour="red"), "/heron.jpg": picture((90, 30), "green")}
        yield server


def sheet(web, *names, ids=True):
    rows = (f"{name},{web.url}/{name}.jpg,A young {name}" for name in names)
    return table("photos.csv", "\n".join([f"{'id' if ids else 'note'},image_url,caption", *rows]))


def widths():
    return {image["caption"].split()[-1]: image["width"] for image in shown().values() if image["has_thumbnail"]}


@pytest.mark.parametrize("ids", [True, False])
def test_pictures_are_fetched_when_asked_for_once_and_failures_again(store, web, ids):
    source = sheet(web, "otter", "heron", "stoat", ids=ids)
    picdex("index", source)
    assert "3 pictures would be fetched" in picdex("index", source, "--dry-run", *web.options).stderr
    assert (web.asked, widths()) == ([], {})

    said = picdex("index", source, *web.options).stderr
    assert "2 pictures fetched" in said
    assert "1 pictures not fetched" in said
    assert "answered 404" in json.loads(Path("picdex-rejects.jsonl").read_text())["reason"]
    assert widths() == {"otter": 60, "heron": 90}

    web.asked.clear()
    web.answers["/stoat.jpg"] = picture((70, 70))
    assert "3 unchanged" in picdex("index", source, *web.options).stderr
    picdex("index", source, "--replace")
    picdex("index", source, "--replace", *web.options)
    assert web.asked == ["/stoat.jpg"]
    assert widths() == {"otter": 60, "heron": 90, "stoat": 70}
    assert len(list(collection(store).store.blob_names("thumb-"))) == 3


def test_a_new_address_gets_a_new_picture_and_one_address_is_asked_once(web):
    picdex("index", sheet(web, "otter", "heron"), *web.options)
    web.answers["/new.jpg"] = picture((50, 50))
    picdex(
        "index",
        table("new.csv", f"id,image_url\notter,{web.url}/new.jpg\nheron,{web.url}/new.jpg"),
        "--force",
        *web.options,
    )
    assert widths() == {"otter": 50, "heron": 50}
    assert web.asked[2:] == ["/new.jpg"]
    assert len(list(collection("picdex-store").store.blob_names("thumb-"))) == 1 + 1


@pytest.mark.parametrize("stored_before", [True, False])
def test_a_blocked_picture_does_not_come_back_from_the_web(web, stored_before):
    pictures("scans", "red.jpg")
    picdex("index", "scans", sheet(web, "heron", "stoat"))
    picdex("block", "scans/red.jpg", "stoat", "--yes")
    source = sheet(web, "otter", "heron", "stoat")
    if stored_before:
        picdex("index", source)
    assert "1 image in" in picdex("index", source, *web.options).stderr
    assert list(exported("picdex-store")) == ["heron"]
    assert "/stoat.jpg" not in web.asked


def test_strict_fails_on_a_missing_picture_and_the_next_run_asks_again(web, refused):
    source = sheet(web, "stoat")
    assert "could not be fetched" in refused("index", source, "--strict", *web.options)
    web.answers["/stoat.jpg"] = picture()
    picdex("index", source, "--strict", *web.options)
    assert widths() == {"stoat": 60}
    assert "add --fetch-pictures" in refused("index", source, "--fetch-rate", "3")


@pytest.mark.cluster
def test_the_rate_holds_over_workers_tasks_and_redirects(web, monkeypatch):
    monkeypatch.setattr(fetched_pictures, "PICTURES_A_TASK", 1)
    names = [f"bird{number}" for number in range(8)]
    web.answers |= {f"/{name}.jpg": (302, {"Location": "/heron.jpg"}, b"") for name in names}
    picdex("index", sheet(web, *names), "--workers", 2, *web.options, "--fetch-rate", 5)
    assert (len(widths()), len(web.times)) == (8, 16)
    assert web.times[-1] - web.times[0] > 14 / 5
