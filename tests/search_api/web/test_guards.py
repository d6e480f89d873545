import subprocess
import sys
from types import SimpleNamespace

import pytest

from annotator.errors import PicdexError
from search_api.collection import Collection
from search_api.stores.address import open_store
from search_api.stores.base import StoreUnavailable
from search_api.web.guard import MAX_ADDRESS_BYTES, MAX_BODY_BYTES
from search_api.web.server import listen, serve
from tests.search_api.web.serving import AUTHORIZED, TOKEN, served

WRITES = [("POST", "/api/views"), ("DELETE", "/api/views/shelves"), ("PATCH", "/api/views/shelves/categories/x")]


@pytest.mark.parametrize(("method", "path"), WRITES)
@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": f"Basic {TOKEN}"}])
def test_every_write_needs_the_token(api, method, path, headers):
    reply = api.request(method, path, headers=headers, json={"name": "new", "terms": ["dog"]})
    assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")


def test_a_read_only_server_allows_and_offers_no_write(api_library):
    with served(api_library, token="") as client:
        for method, path in WRITES:
            for headers in (AUTHORIZED, {"Authorization": "Bearer"}):
                assert client.request(method, path, headers=headers).status_code == 403
        assert "My directory" not in client.get("/").text
        assert client.get("/my").status_code == 404
        assert client.get("/api/images/dog-0/explanation").status_code == 200


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("other.example", 400), ("localhost.other.example", 400), ("[", 400)],
)
def test_the_host_header_must_name_loopback(api, host, status):
    assert api.get("/healthz", headers={"Host": host}).status_code == status


def test_no_other_origin_is_allowed_by_default(api):
    assert api.get("/api/images", headers={"Origin": str(api.base_url)}).status_code == 200
    for method in ("GET", "OPTIONS", "POST"):
        reply = api.request(method, "/api/views", headers={"Origin": "https://other.example", **AUTHORIZED})
        assert reply.status_code == 403
        assert "access-control-allow-origin" not in reply.headers


def test_named_hosts_and_origins_are_allowed(api_library):
    with served(api_library, local=False, hosts=("Photos.example",), origins=("https://shop.example",)) as client:
        reply = client.get("/api/images", headers={"Host": "photos.example:443", "Origin": "https://shop.example"})
        assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (200, "https://shop.example")
        assert client.get("/healthz", headers={"Host": "other.example"}).status_code == 400
        assert client.get("/healthz", headers={"Origin": "https://other.example"}).status_code == 403


def test_size_limits(api):
    assert api.get("/api/images", params={"q": "x" * MAX_ADDRESS_BYTES}).status_code == 414
    assert api.post("/api/views", headers=AUTHORIZED, content=b" " * (MAX_BODY_BYTES + 1)).status_code == 413
    assert api.post("/api/views", headers=AUTHORIZED, content=iter([b"{}"])).status_code == 411


@pytest.mark.parametrize(
    "body", [b"{", b"\xff", b"[" * 100_000, rb'{"name": "x", "terms": ["\ud800"]}', rb'{"\ud800": 1}'], ids=range(5)
)
def test_a_malformed_body_is_refused(api, body):
    reply = api.post("/api/views", headers={**AUTHORIZED, "Content-Type": "application/json"}, content=body)
    assert reply.status_code in (400, 422)
    assert isinstance(reply.json()["detail"], str)


def test_only_the_pages_own_files_are_served(api):
    assert api.get("/static/base.css").status_code == 200
    for path in ("/static/..%2Fapp.py", "/static/%2e%2e/app.py", "/api/images/..%2Fdog-0.png/thumbnail"):
        assert api.get(path).status_code == 404


@pytest.mark.parametrize("path", ["/", "/absent", "/api/images", "/docs"])
def test_safety_headers(api, path):
    headers = api.get(path).headers
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert (headers["referrer-policy"], headers["x-content-type-options"]) == ("no-referrer", "nosniff")


@pytest.mark.parametrize(("error", "status"), [(StoreUnavailable, 503), (RuntimeError, 500)])
def test_a_failure_shows_neither_trace_nor_path(api_library, monkeypatch, error, status):
    def fail(self):
        raise error(f"cannot read {api_library.store}")

    monkeypatch.setattr(type(api_library.store), "manifest", fail)
    with served(api_library) as client:
        for path in ("/healthz", "/api/images?q=dog", "/"):
            reply = client.get(path)
            assert reply.status_code == status
            assert "Traceback" not in reply.text
            assert "private-folder" not in reply.text


def test_a_store_with_no_collection_is_a_503_that_names_the_cure(tmp_path):
    with served(SimpleNamespace(store=open_store(str(tmp_path / "store")))) as client:
        reply = client.get("/api/images")
        assert reply.status_code == 503
        assert "picdex index" in reply.json()["detail"]


def test_serve_refuses_a_busy_port_and_a_weak_token(api_library):
    collection = Collection(api_library.store)
    with listen("127.0.0.1", 0) as busy, pytest.raises(PicdexError, match="another --port"):
        serve(collection, port=busy.getsockname()[1])
    with pytest.raises(PicdexError, match="at least 16"):
        serve(collection, api_library, port=0, token="short")


@pytest.mark.parametrize(("read_only", "ending"), [(False, r"/\?token=[\w-]{32}$"), (True, r"\d/$")])
def test_serve_announces_a_loopback_link(api_library, read_only, ending):
    def stop(link):
        raise InterruptedError(link)

    with pytest.raises(InterruptedError, match=rf"^http://127\.0\.0\.1:\d+{ending}"):
        serve(Collection(api_library.store), api_library, port=0, read_only=read_only, announce=stop)


def test_serving_imports_nothing_heavy():
    heavy = {"nltk", "sklearn", "scipy", "numba", "onnxruntime", "dask"}
    code = f"import sys, search_api.web.server; print(sorted({heavy!r} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
