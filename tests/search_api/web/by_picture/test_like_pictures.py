"""Related images, near copies and uploads, through the API and Python, with the real picture model."""

import socket
import subprocess
import sys
from io import BytesIO
from unittest.mock import patch

import pytest
from PIL import Image

from search_api.query import MAX_UPLOAD_BYTES, BadQuery
from search_api.web.limits import VisitorLimits
from tests.made_up import EXAMPLES
from tests.search_api.web.serving import AUTHORIZED, served

ROUTE = "/api/by-picture"
BUSES = {"bus1", "bus2", "bus3"}


def encoded(picture, format):
    data = BytesIO()
    picture.save(data, format)
    return data.getvalue()


def drawing(name, format="PNG", size=None):
    picture = Image.open(EXAMPLES / "gallery" / "images" / f"{name}.webp").convert("RGB")
    return encoded(picture.resize(size or picture.size), format)


def ids(reply):
    assert reply.status_code == 200, reply.text
    return [image["id"] for image in reply.json()]


def test_a_shared_word_does_not_relate_unlike_pictures(website):
    related = ids(website.get("/api/images/fox/related"))
    assert "unseen" in related
    assert set(related) <= {"lion", "owl", "unseen"}
    assert ids(website.get("/api/images/apple/related")) == ["pear"]
    assert "fox" in ids(website.get("/api/images/unseen/related"))


def test_near_copies_are_marked_and_still_counted(website):
    reply = website.get("/api/images?q=vehicle").json()
    marks = {image["id"]: image["copy_of"] for image in reply["results"]}
    first = next(id for id in marks if id in BUSES)
    assert {id: other for id, other in marks.items() if other} == dict.fromkeys(BUSES - {first}, first)
    assert reply["result_count"] == len(marks) > len(BUSES)


def test_marking_copies_imports_no_numpy(library):
    program = (
        "import sys; from search_api.collection import Collection; from search_api.stores.address import open_store;"
        f"results = Collection(open_store({str(library.store)!r})).search('bus').results;"
        "print(sum(bool(image.copy_of) for image in results), 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["2", "False"]


def test_an_image_without_text_is_labelled_by_what_it_shows(website):
    image = website.get("/api/images/owl").json()
    assert image["picture_seen"] and "owl" in image["label"]


def test_python_searches_by_a_picture(library):
    assert library.search_by_picture(drawing("lighthouse", "JPEG"))[0].id == "lighthouse"
    assert [image.id in BUSES for image in library.search_by_picture(drawing("bus"), limit=2)] == [True, True]
    assert library.search_by_picture(encoded(Image.linear_gradient("L"), "PNG")) == []
    with pytest.raises(BadQuery, match="20 MB"):
        library.search_by_picture(bytes(MAX_UPLOAD_BYTES + 1))


def test_a_read_only_server_searches_by_a_picture_and_writes_no_file(library):
    large, written = drawing("penguin", "BMP", (1200, 1200)), []  # a web framework would spool this one

    def note(event, arguments):
        if written is not None and (event.startswith("tempfile.") or (event == "open" and "w" in str(arguments[1]))):
            written.append(arguments[0])

    with served(library, token="") as client:
        client.post(ROUTE, content=large)  # loading may fill caches
        blobs = set(library.store.blob_names(""))
        sys.addaudithook(note)
        found, page = client.post(ROUTE, content=large), client.post("/by-picture", files={"picture": large})
        files, written = written, None
        assert client.post("/api/previews", json={}).status_code == 403
    assert ids(found)[:2] == ["penguin", "penguins"]
    assert 'data-id="penguins"' in page.text
    assert (files, set(library.store.blob_names(""))) == ([], blobs)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (lambda: b"", 422, "not a picture"),
        (lambda: b"<svg xmlns='http://www.w3.org/2000/svg'/>", 422, "not a picture"),
        (lambda: drawing("owl", "ICO"), 422, "not a picture"),
        (lambda: drawing("owl")[:2000], 422, "damaged"),
        (lambda: encoded(Image.new("1", (8000, 7000)), "PNG"), 422, "more than 55 megapixels"),
        (lambda: bytes(MAX_UPLOAD_BYTES + 5000), 413, "larger than 20 MB"),
        (lambda: iter([b"in", b"chunks"]), 411, "Content-Length"),
    ],
)
def test_a_bad_upload_is_refused_with_its_cause(website, body, status, cause):
    reply = website.post(ROUTE, content=body(), headers=AUTHORIZED)
    assert reply.status_code == status and cause in reply.json()["detail"]


def test_a_visitors_uploads_are_counted_even_if_they_fail(library):
    with served(library, limits=VisitorLimits(uploads_a_minute=2)) as client:
        assert [client.post(ROUTE, content=b"no").status_code for _ in range(3)] == [422, 422, 429]
        assert "try again in 1 min" in client.post("/by-picture", files={"picture": b"no"}).text
        assert client.post(ROUTE, content=b"no", headers={"X-Forwarded-For": "192.0.2.7"}).status_code == 422
        assert client.post(ROUTE, content=b"no", headers=AUTHORIZED).status_code == 422


def test_a_slow_sender_holds_one_place_and_not_for_long(library):
    limits = VisitorLimits(uploads_at_once=1, upload_seconds=3, uploads_a_minute=1000)
    with (
        served(library, limits=limits) as client,
        socket.create_connection(("127.0.0.1", client.base_url.port)) as slow,
    ):
        head = f"POST {ROUTE} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 99\r\nExpect: 100-continue\r\n\r\n"
        slow.sendall(head.encode())
        assert b" 100 " in slow.recv(1000)
        assert client.post(ROUTE, content=b"no").status_code == 429
        assert b" 408 " in slow.recv(1000)
        assert client.post(ROUTE, content=b"no").status_code == 422


def test_uploads_are_offered_only_where_pictures_were_seen_and_the_owner_allows(library, website, api):
    assert "/by-picture" in website.get("/").text
    with patch("annotator.vision.pixel_model.find_model", side_effect=AssertionError):
        assert api.post(ROUTE, content=drawing("owl")).status_code == api.get("/by-picture").status_code == 404
    assert "/by-picture" not in api.get("/").text
    with served(library, uploads=False) as client:
        assert "/by-picture" not in client.get("/").text
        assert client.post(ROUTE, content=drawing("owl"), headers=AUTHORIZED).status_code == 404
    assert website.post(f"{ROUTE}?view=none", content=drawing("owl")).status_code == 404
