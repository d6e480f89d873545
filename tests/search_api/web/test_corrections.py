"""Corrections and filters through the API."""

import pytest

from tests.search_api.web.serving import AUTHORIZED, all_a_visitor_sees, build, finished, served, themed_records


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corrected")
    rows = [*themed_records(folder), {"id": "/home/someone/scans/a.jpg", "title": "A zebra", "license": "CC BY"}]
    with served(build(folder, rows, encoder="none")) as client:
        yield client


def correct(client, **body):
    started = client.post("/api/corrections", json=body, headers=AUTHORIZED)
    assert finished(client, started)["state"] == "done"
    return started.json()["ids"]


def count(client, **parameters):
    return client.get("/api/images", params=parameters).json()["result_count"]


def test_a_search_is_corrected_listed_and_undone_by_the_ids_in_the_reply(client):
    ids = correct(client, search="filter=license:CC BY", add=["okapi"], remove=["zebra", "quagga"])
    assert "someone" not in ids[0]
    assert (count(client, q="okapi"), count(client, q="zebra")) == (1, 0)
    listed = client.get("/api/corrections", headers=AUTHORIZED).json()
    assert [(each["id"], each["removed"]) for each in listed["images"]] == [(ids[0], ["zebra", "quagga"])]
    assert "quagga" not in all_a_visitor_sees(client) + client.get(f"/images/{ids[0]}").text
    correct(client, ids=ids, undo=True)
    assert (count(client, q="okapi"), count(client, q="zebra")) == (0, 1)


def test_nothing_of_it_is_open_to_a_visitor(client):
    replies = [client.get("/api/corrections"), client.get("/api/review")]
    replies.append(client.post("/api/corrections", json={"ids": ["dog-0"], "add": ["okapi"]}))
    assert [reply.status_code for reply in replies] == [401] * 3
    assert client.get("/api/review", headers=AUTHORIZED).json()["doubts"]


@pytest.mark.parametrize(
    ("body", "status", "parameter"),
    [
        ({"add": ["okapi"]}, 422, "ids"),
        ({"ids": ["dog-0"], "search": "q=dog", "add": ["okapi"]}, 422, "ids"),
        ({"search": "query=dog", "add": ["okapi"]}, 422, "query"),
        ({"ids": ["dog-0"]}, 422, "add"),
        ({"ids": ["dog-0"], "add": ["a\0b"]}, 422, "add"),
        ({"ids": ["dog-0"], "not_in": ["Nowhere"]}, 422, "not_in"),
        ({"ids": ["dog-0"], "add": ["okapi"], "view": "nowhere"}, 404, "view"),
        ({"ids": ["dog-0", "nobody"], "add": ["okapi"]}, 404, None),
    ],
)
def test_a_wrong_correction_is_refused_before_it_becomes_a_job(client, body, status, parameter):
    reply = client.post("/api/corrections", json=body, headers=AUTHORIZED)
    assert (reply.status_code, reply.json().get("parameter")) == (status, parameter)


def test_filters_repeat_and_hold_for_completions(client):
    assert count(client, filter=["license:CC BY", "license:CC0"]) == 161
    facets = client.get("/api/images?facets=1&filter=license:cc0").json()["facets"]
    assert facets[-1] == {
        "field": "license",
        "values": [{"value": "CC0", "count": 160, "chosen": True}],
        "has_more": True,
    }
    assert client.get("/api/completions?q=viol&filter=license:CC BY").json() == {"keywords": [], "categories": []}
