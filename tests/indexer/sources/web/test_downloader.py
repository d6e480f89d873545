"""Every address here leads to a server that the test itself has started."""

import gzip
import socket
import time
from itertools import repeat

import pytest

from indexer.options import FetchOptions
from indexer.sources.pictures.decoding import read_picture
from indexer.sources.web.downloader import Downloader
from tests.indexer.sources.reading import picture
from tests.servers.pictures import picture_server


@pytest.fixture
def web():
    with picture_server() as server:
        yield server


def fetch(web, *paths, **options):
    downloader = Downloader(FetchOptions(**{"rate": 1000, "private_hosts": (web.host,)} | options))
    return list(downloader.pictures(web.url + path for path in paths).values())


def dripping():
    for _ in range(100):
        time.sleep(0.05)
        yield b"\xff"


def test_a_picture_is_read_as_a_file_is_and_its_address_is_sent_as_it_is(web):
    web.answers = {"/a": (302, {"Location": "b%2Cc?s=%2F"}, b""), "/b%2Cc?s=%2F": picture()}
    assert fetch(web, "/a") == [read_picture(picture())]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ((403, {}, b""), "answered 403"),
        (b"<html>Log in</html>", "not a picture"),
        ((200, {"X-Robots-Tag": "noindex"}, picture()), "X-Robots-Tag: noindex"),
        ((200, {}, repeat(bytes(1 << 16))), "larger than 1 MB"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(4 << 20))), "larger than 1 MB"),
        ((200, {"Content-Length": "99999"}, picture()), "no whole answer"),
        ((302, {"Location": "/a"}, b""), "redirected more than 5"),
        ((302, {"Location": "file:///no-such-folder/a.jpg"}, b""), "no http(s) address"),
    ],
    ids=range(8),
)
def test_a_bad_answer_costs_only_its_own_picture(web, answer, reason):
    web.answers = {"/a": answer, "/b": picture()}
    bad, good = fetch(web, "/a", "/b", most_bytes=1 << 20)
    assert reason in bad
    assert good.width == 60


def test_an_answer_that_drips_is_given_up(web):
    web.answers = {"/a": (200, {}, dripping())}
    assert "took too long" in fetch(web, "/a", seconds=0.3)[0]


def test_a_server_that_was_not_allowed_is_never_asked(web, monkeypatch):
    with picture_server() as other:
        own = socket.getaddrinfo("127.0.0.1", other.server_port, type=socket.SOCK_STREAM)
        web.answers = {
            "/by-number": (302, {"Location": f"{other.url}/a"}, b""),
            "/by-name": (302, {"Location": f"http://pictures.example:{other.server_port}/a"}, b""),
        }
        other.answers = {"/a": picture()}
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: own)
        by_number, by_name = fetch(web, "/by-number", "/by-name")
        assert f"--allow-private {other.host}" in by_number
        assert "pictures.example is not a public address" in by_name
        assert "not a public address" in fetch(other, "/a", private_hosts=())[0]
        assert other.asked == []
        assert fetch(web, "/by-name", private_hosts=(web.host, "pictures.example"))[0].width == 60


def test_a_busy_host_gets_its_pause_or_is_left_alone(web):
    web.answers = {"/a": (429, {"Retry-After": "1"}, b""), "/b": picture(), "/c": (503, {"Retry-After": "999"}, b"")}
    results = fetch(web, "/a", "/b", "/c", "/d", connections=1)
    assert web.asked == ["/a", "/b", "/c"]
    assert web.times[1] - web.times[0] >= 1
    assert "asked no more" in results[3]


def test_a_host_that_keeps_failing_is_left_alone_but_missing_pictures_are_no_failure(web):
    web.answers = {f"/{number}": (503, {"Retry-After": "0"}, b"") for number in range(5, 20)}
    fetch(web, *(f"/{number}" for number in range(20)), connections=1, failures_in_a_row=3)
    assert len(web.asked) == 5 + 3
