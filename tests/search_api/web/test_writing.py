import threading
from types import SimpleNamespace

import pytest

from annotator.errors import PicdexError
from search_api.web.jobs import MAX_UNFINISHED_JOBS
from tests.search_api.web.serving import AUTHORIZED, TREE, class_ids, finished, served


def create(client, name, **recipe):
    return client.post("/api/views", headers=AUTHORIZED, json={"name": name, **(recipe or {"terms": ["dog"]})})


def test_a_view_is_made_edited_and_deleted(api):
    def edit(category, **body):
        return api.patch(f"/api/views/my shelf/categories/{classes[category]}", headers=AUTHORIZED, json=body)

    def count(category):
        return api.get(f"/api/views/my shelf/categories/{classes[category]}").json()["count"]

    assert finished(api, create(api, "my shelf", tree=TREE))["state"] == "done"
    classes = class_ids(api, "my shelf")

    namesake = edit("Dog", action="rename", name="cat")
    assert namesake.status_code == 409
    assert "sibling" in namesake.json()["detail"]
    assert finished(api, edit("Dog", action="rename", name="Hounds"))["state"] == "done"
    assert class_ids(api, "my shelf")["Hounds"] == classes["Dog"]

    cars = count("Car")
    assert finished(api, edit("Truck", action="merge", into=classes["Car"]))["state"] == "done"
    assert count("Car") > cars
    assert finished(api, edit("Guitar", action="move"))["state"] == "done"
    assert finished(api, edit("Music", action="hide"))["state"] == "done"
    top = api.get("/api/views/my shelf/categories").json()["children"]
    assert {child["name"] for child in top} == {"Animals", "Vehicles", "Guitar"}
    assert finished(api, edit("Music", action="show"))["state"] == "done"
    assert "Music" in class_ids(api, "my shelf")

    assert finished(api, api.delete("/api/views/my shelf", headers=AUTHORIZED))["state"] == "done"
    assert "my shelf" not in [view["name"] for view in api.get("/api/views").json()]


@pytest.mark.parametrize(
    ("body", "parameter"),
    [
        ({"terms": ["dog"]}, "name"),
        ({"name": "a/b", "terms": ["dog"]}, "name"),
        ({"name": "x"}, "terms"),
        ({"name": "x", "terms": [" "]}, "terms"),
        ({"name": "x", "terms": ["dog"], "tree": ["Dog"]}, "terms"),
        ({"name": "x", "terms": [str(number) for number in range(20_001)]}, "terms"),
        ({"name": "x", "tree": [" > ".join("abcdefghijklmnop")]}, "tree"),
    ],
)
def test_a_bad_recipe_is_refused_before_any_job(api, body, parameter):
    reply = api.post("/api/views", headers=AUTHORIZED, json=body)
    assert (reply.status_code, reply.json()["parameter"]) == (422, parameter)


def test_no_view_is_overwritten_and_the_default_stays(api):
    assert create(api, "shelves").status_code == 409
    assert create(api, "default").status_code == 409
    assert api.delete("/api/views/default", headers=AUTHORIZED).status_code == 409


def test_jobs_show_progress_wait_their_turn_and_are_limited(api_library):
    begun, may_end = threading.Event(), threading.Event()

    def stall(name, recipe, progress):
        progress("filing images", 3, 10)
        begun.set()
        may_end.wait(60)

    with served(api_library, SimpleNamespace(create_view=stall)) as client:
        started = [create(client, f"v{number}") for number in range(MAX_UNFINISHED_JOBS)]
        assert begun.wait(60)
        first, second = (client.get(reply.headers["location"]).json() for reply in started[:2])
        assert (first["state"], first["stage"], first["done"], first["total"]) == ("running", "filing images", 3, 10)
        assert second["state"] == "waiting"
        assert create(client, "one too many").status_code == 429
        assert client.get("/api/images?q=dog").status_code == 200
        may_end.set()
        assert [finished(client, reply)["state"] for reply in started] == ["done"] * MAX_UNFINISHED_JOBS


def test_a_failed_job_says_why_without_a_path_and_stops_no_other(api_library):
    def fail(name, recipe, progress):
        raise {"told": PicdexError, "crashed": RuntimeError}[name](f"no room in {api_library.store}/scratch for AC/DC")

    with served(api_library, SimpleNamespace(create_view=fail)) as client:
        crashed, told = [finished(client, reply) for reply in (create(client, "crashed"), create(client, "told"))]
    assert (crashed["state"], told["state"]) == ("failed", "failed")
    assert told["error"] == "no room in (a local path) for AC/DC"
    assert "private-folder" not in crashed["error"]


def test_the_home_page_follows_a_change(api):
    assert "Vehicles" in api.get("/?view=shelves").text
    address = f"/api/views/shelves/categories/{class_ids(api, 'shelves')['Vehicles']}"
    for name in ("Wheels", "Vehicles"):
        finished(api, api.patch(address, headers=AUTHORIZED, json={"action": "rename", "name": name}))
        assert name in api.get("/?view=shelves").text
