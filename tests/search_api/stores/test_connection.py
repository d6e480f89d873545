"""Addresses and credentials, with both clients."""

import base64
import logging
import math
import socket
import traceback

import pytest

from annotator.errors import PicdexError
from search_api.stores.address import open_store
from search_api.stores.base import Credentials, StoreUnavailable
from search_api.stores.elastic import clients, connection, store
from tests.search_api.stores.samples import entry, publish
from tests.servers.proxy import ENTRY_BULK

SECRET = "s3cret-w0rd"
BASIC = "Basic " + base64.b64encode(f"ann:{SECRET}".encode()).decode()


@pytest.fixture(params=["", "opensearch+"], ids=["elasticsearch", "opensearch"])
def client(request):
    return request.param


@pytest.mark.parametrize(
    ("login", "environment", "header"),
    [
        (f"ann:{SECRET}@", {}, BASIC),
        ("", {"PICDEX_USER": "ann", "PICDEX_PASSWORD": SECRET}, BASIC),
        ("", {"PICDEX_API_KEY": SECRET}, f"ApiKey {SECRET}"),
    ],
)
def test_secrets_go_in_a_header_and_nowhere_else(
    client, proxy, index_name, monkeypatch, caplog, login, environment, header
):
    caplog.set_level(logging.DEBUG)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    opened = open_store(f"{client}{proxy.url.replace('//', '//' + login)}/{index_name}")
    publish(opened, [entry(1)])
    assert {request.headers["authorization"] for request in proxy.requests} == {header}

    proxy.fail(401, path="")
    with pytest.raises(StoreUnavailable, match="--api-key") as caught:
        opened.manifest()
    seen = [str(opened), repr(opened.connection.endpoint), caplog.text, *traceback.format_exception(caught.value)]
    seen += [request.path + request.body.decode() for request in proxy.requests]
    assert not [text for text in seen if SECRET in text or BASIC in text]


def test_a_secret_that_the_server_repeats_is_hidden(proxy, server_address):
    proxy.fail(403, reason=f"no rights for key [{SECRET}]", path="")
    with pytest.raises(StoreUnavailable, match=r"no rights for key \[\*\*\*\]"):
        open_store(server_address, Credentials(api_key=SECRET)).manifest()


def test_options_outrank_the_environment(monkeypatch):
    monkeypatch.setenv("PICDEX_USER", "ann")
    monkeypatch.setenv("PICDEX_PASSWORD", "old")
    assert Credentials.from_environment(user=None, password="new") == Credentials(user="ann", password="new")
    assert Credentials.from_environment(api_key="key") == Credentials(api_key="key")


@pytest.mark.parametrize(
    "address",
    [
        "http://127.0.0.1:9200",
        "http://127.0.0.1:9200/Photos",
        "http://127.0.0.1:9200/photos*",
        "http://127.0.0.1:9200/a,b",
        "http://127.0.0.1:9200/_all",
        f"http://ann:{SECRET}/x@127.0.0.1:9200/photos",
        f"http://127.0.0.1:9200/photos?key={SECRET}",
        f"ftp://ann:{SECRET}@127.0.0.1/photos",
        "cloud://photos",
        "127.0.0.1:9200/photos",
        f"ann:{SECRET}@127.0.0.1:9200/photos",
    ],
)
def test_a_bad_address_is_refused_without_repeating_it(address):
    with pytest.raises(PicdexError) as caught:
        open_store(address)
    assert SECRET not in str(caught.value)


def test_a_server_that_is_down_is_one_line(client, monkeypatch, capfd):
    monkeypatch.setattr(store, "READ_PATIENCE", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(StoreUnavailable, match=r"^Cannot reach .* running\.$"):
            open_store(f"{client}http://127.0.0.1:{deaf.getsockname()[1]}/photos").manifest()
    assert capfd.readouterr().err == ""


def test_a_write_that_times_out_is_repeated(client, proxy, index_name, monkeypatch):
    monkeypatch.setattr(clients, "TIMEOUT_SECONDS", 1.0)
    proxy.lose_reply(delay=30, path=ENTRY_BULK)
    reader = publish(open_store(f"{client}{proxy.url}/{index_name}"), [entry(n) for n in range(10)])
    assert len(list(reader.scan())) == 10


def test_a_search_that_times_out_is_not_repeated(proxy, server_address, monkeypatch):
    monkeypatch.setattr(clients, "TIMEOUT_SECONDS", 0.3)
    proxy.lose_reply(delay=30, path="")
    with pytest.raises(StoreUnavailable, match="Timeout"):
        open_store(server_address).manifest()


def test_the_wrong_client_names_the_cure(proxy, server_address):
    proxy.fail(400, "media_type_header_exception", path="")
    with pytest.raises(StoreUnavailable, match=r"pip install 'elasticsearch>=8\.19,<9'"):
        open_store(server_address).manifest()
    proxy.is_elasticsearch = False
    with pytest.raises(StoreUnavailable, match=r"opensearch\+"):
        publish(open_store(server_address), [])


def test_back_off_grows_and_ends():
    pauses = list(connection.pauses(90))
    assert pauses[0] <= 0.1
    assert 2.5 <= max(pauses) <= 5
    assert 45 <= math.fsum(pauses) <= 95
