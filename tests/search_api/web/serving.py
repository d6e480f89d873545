"""Real collections behind real servers, all on loopback."""

import json
import threading
import time
from contextlib import contextmanager

import httpx
from PIL import Image

from indexer.library import Execution, Library
from indexer.options import Choices, IndexOptions
from indexer.service import LocalService
from search_api.collection import Collection
from search_api.web.guard import ServeOptions
from search_api.web.server import listen, make_server

TOKEN = "a-token-for-these-tests"
AUTHORIZED = {"Authorization": f"Bearer {TOKEN}"}
THEMES = {
    "animal": ["dog", "cat", "horse", "rabbit"],
    "vehicle": ["car", "truck", "bicycle", "tractor"],
    "fruit": ["apple", "banana", "cherry", "lemon"],
    "instrument": ["guitar", "piano", "violin", "trumpet"],
    "furniture": ["chair", "sofa", "desk", "wardrobe"],
}
TREE = ["Animals > Dog", "Animals > Cat", "Vehicles > Car", "Vehicles > Truck", "Music > AC/DC", "Music > Guitar"]
MANNERS = ["old", "small", "large", "brown", "shiny", "famous", "lonely", "striped"]
SHAPES = [(60, 40), (40, 60), (50, 50), (80, 40)]


def themed_records(folder):
    """Eight pictures, as files, of each of twenty subjects."""
    subjects = [(theme, subject) for theme, subjects in THEMES.items() for subject in subjects]
    for hue, (theme, subject) in enumerate(subjects):
        for number, manner in enumerate(MANNERS):
            id = f"{subject}-{number}"
            Image.new("RGB", SHAPES[number % 4], (12 * hue, 30 * number, 140)).save(folder / f"{id}.png")
            yield {
                "id": id,
                "image_url": f"{id}.png",
                "title": f"{manner.capitalize()} {subject}",
                "tags": [subject, theme, "IMG_2041"],
                "date": f"{2000 + number}-05-17",
                "credit": "The test suite",
                "license": "CC0",
            }


def build(folder, records, more_sources=(), store="", **choices):
    source = folder / "records.jsonl"
    source.write_text("".join(json.dumps(record) + "\n" for record in records))
    library = Library(store or str(folder / "store"), Execution(workers=0))
    library.index([str(source), *map(str, more_sources)], IndexOptions(choices=Choices(**choices)))
    return library


@contextmanager
def served(library, service=None, replay_url="", **options):
    """Yields a client of a server on a free port."""
    collection = Collection(library.store, replay_url=replay_url)
    server = make_server(collection, service or LocalService(collection), ServeOptions(**{"token": TOKEN, **options}))
    with listen("127.0.0.1", 0) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join(10)


def finished(client, started):
    """The job that a reply started, once it has ended."""
    assert started.status_code == 202, started.text
    deadline = time.monotonic() + 120
    while (job := client.get(started.headers["location"]).json())["state"] in ("waiting", "running"):
        assert time.monotonic() < deadline, job
        time.sleep(0.02)
    return job


def class_ids(client, view):
    """Each class's id, by name."""
    ids, unseen = {}, client.get(f"/api/views/{view}").json()["children"]
    while unseen:
        each = unseen.pop()
        ids[each["name"]] = each["id"]
        unseen += each["children"]
    return ids


def all_a_visitor_sees(client, views=("default",), typed=()):
    """The text of every reading route and page, for these views' classes and some images, and for what is `typed`."""
    addresses = ["/", "/my", "/api/views", "/api/filters", "/healthz", "/no-such-page"]
    for view in views:
        addresses += [f"/api/views/{view}", f"/api/views/{view}/categories", f"/my?edit={view}"]
        paths = ["/?", "/all?", "/api/images?page_size=200&"]
        for id in class_ids(client, view).values():
            addresses.append(f"/api/views/{view}/categories/{id}")
            paths.append(f"/?category={id}&")
        for image in client.get("/api/images?page_size=2").json()["results"]:
            paths += [f"/api/images/{image['id']}{end}?" for end in ("", "/related", "/explanation")]
            paths += [f"/images/{image['id']}{end}?" for end in ("", "/cut")]
        paths += [f"{path}?q={text}&" for text in typed for path in ("/api/completions", "/api/images", "/")]
        addresses += [f"{path}view={view}" for path in paths]
    replies = [client.get(address) for address in addresses]
    assert {reply.headers.get("cache-control") for reply in replies} == {"no-store"}
    assert [str(reply.url) for reply in replies if reply.status_code != 200] == [f"{client.base_url}/no-such-page"]
    return "\n".join(reply.text for reply in replies).casefold()
