"""`serve --visitor-views`: what a visitor may make, and what they cannot reach."""

import random

import pytest

from indexer.library import Execution, Library
from search_api.web.limits import Rate, TooSoon, VisitorLimits
from tests.made_up import THEMES, index, jsonl, picdex, records
from tests.search_api.web.serving import AUTHORIZED, all_a_visitor_sees, class_ids, finished, served


@pytest.fixture
def library(store_address, tmp_path):
    index(store_address, jsonl(tmp_path / "rows.jsonl", records(60)))
    return Library(store_address, Execution(workers=0))


def create(client, name="Quokka's", interests="dog", **options):
    return client.post("/api/views", json={"name": name, "interests": interests, "private": False}, **options)


def made(client, *arguments, **options):
    """The new view's link, and the headers that allow editing it."""
    started = create(client, *arguments, **options)
    job = finished(client, started)
    assert job["state"] == "done" and "key" not in job
    return job["view"], {"Authorization": f"Bearer {started.json()['key']}"}


def test_two_visitors_take_one_name_and_neither_reaches_the_others(library):
    with served(library, visitor_views=True) as client:
        finished(
            client,
            client.post(
                "/api/views", headers=AUTHORIZED, json={"name": "Quokka's", "terms": ["tulip"], "private": True}
            ),
        )
        (ann, anns), (bob, bobs) = made(client), made(client, interests="boat")
        assert (list(class_ids(client, ann)), list(class_ids(client, bob))) == (["Dog"], ["Boat"])
        seen = all_a_visitor_sees(client, typed=["quo"])
        assert "quokka" not in seen and ann not in seen and bob not in seen
        assert "Quokka" in client.get(f"/?view={ann}").text

        stored = [view["name"] for view in client.get("/api/views", headers=AUTHORIZED).json() if view["private"]]
        assert len(set(stored)) == 3
        assert {client.get(f"/api/views/{name}", headers=bobs).status_code for name in stored} == {404}
        changes = [
            ("PUT", "/recipe", {"interests": "pizza"}),
            ("POST", "/undo", None),
            ("PATCH", f"/categories/{class_ids(client, ann)['Dog']}", {"action": "hide"}),
            ("PATCH", "", {"private": False}),
            ("DELETE", "", None),
        ]
        for view in (ann, "default", *stored):
            for method, path, body in changes:
                for headers in (bobs, {}):
                    assert (
                        client.request(method, f"/api/views/{view}{path}", headers=headers, json=body).status_code
                        == 401
                    )
        assert client.patch(f"/api/views/{ann}", headers=anns, json={"private": False}).status_code == 403
        library.rebuild()
        assert finished(client, client.delete(f"/api/views/{ann}", headers=anns))["state"] == "done"
        assert client.get(f"/api/views/{ann}").status_code == 404 and "Boat" in class_ids(client, bob)


@pytest.mark.parametrize("store_address", ["embedded"], indirect=True)
def test_number_size_and_rate_are_limited_for_visitors_alone(library):
    limits = VisitorLimits(views=2, size=3, builds_an_hour=2, edits_a_minute=1)
    with served(library, visitor_views=True, limits=limits) as client:
        assert "holds 3 interests" in create(client, interests="a, b, c, d").json()["detail"]
        assert client.post("/api/views", json={"name": "x", "tree": ["a > b > c > d"]}).status_code == 422
        assert create(client, interests="x" * limits.body_bytes).status_code == 413
        assert create(client, "n" * 81).status_code == 422
        assert create(client, "main directory").status_code == 409
        assert create(client, headers={"Authorization": "Bearer an old token"}).status_code == 401

        link, key = made(client)
        address = f"/api/views/{link}"
        assert client.put(f"{address}/recipe", headers=key, json={"interests": "a, b, c, d"}).status_code == 422
        assert (
            finished(client, client.put(f"{address}/recipe", headers=key, json={"interests": "dog, boat"}))["state"]
            == "done"
        )
        too_soon = create(client)
        assert too_soon.status_code == 429 and 3000 < int(too_soon.headers["retry-after"]) <= 3600
        dog = f"{address}/categories/{class_ids(client, link)['Dog']}"
        assert [client.patch(dog, headers=key, json={"action": "hide"}).status_code for _ in range(2)] == [202, 429]

        made(client, headers={"X-Forwarded-For": "192.0.2.1"})
        assert "is full" in create(client, headers={"X-Forwarded-For": "192.0.2.2"}).json()["detail"]
        assert finished(client, create(client, interests="a, b, c, dog", headers=AUTHORIZED))["state"] == "done"


@pytest.mark.parametrize("store_address", ["embedded"], indirect=True)
def test_no_visitor_has_the_images_written_again(library):
    words = [word for theme in THEMES for word in theme]
    wordy = [" ".join(random.Random(seed).sample(words, 20)) for seed in range(100)]
    before = library.store.manifest()
    with served(library, visitor_views=True) as client:
        small, large = (client.post("/api/views", json={"name": "x", "tree": tree}) for tree in (["Dog"], wordy))
        link, key = finished(client, small)["view"], {"Authorization": f"Bearer {small.json()['key']}"}
        for started in (large, client.put(f"/api/views/{link}/recipe", headers=key, json={"tree": wordy})):
            assert "too much" in finished(client, started)["error"]
        assert list(class_ids(client, link)) == ["Dog"]
    assert library.store.manifest() == before


def test_without_the_option_a_visitor_makes_nothing(api):
    assert create(api).status_code == 401


@pytest.mark.parametrize("store_address", ["embedded"], indirect=True)
def test_a_read_only_server_takes_no_visitors_views(library, store_address):
    refused = picdex("serve", "--store", store_address, "--port", 0, "--read-only", "--visitor-views", check=False)
    assert "leave out --read-only" in refused.stderr


def test_a_rate_counts_households_and_the_crowd_and_forgets():
    now = 0.0
    rate = Rate("things", each=1, crowd=3, seconds=60, clock=lambda: now)

    def is_allowed(address):
        try:
            with rate.turn(address):
                return True
        except TooSoon:
            return False

    senders = ["2001:db8::1", "2001:db8::2", "192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2", "192.0.2.3"]
    assert list(map(is_allowed, senders)) == [True, False, True, False, True, False]
    now = 60.0
    assert is_allowed("2001:db8::2")
