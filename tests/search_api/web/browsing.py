"""Headless Chromium, and a site of our own for it to fetch remote pictures from."""

import io
import os
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import sync_playwright

from tests.archives import archive

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
DARK_PHONE = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}
SLOW = 60_000  # milliseconds, for what loads a model
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium(**options):
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS, **options)


def assert_accessible(page):
    violations = Axe().run(page).response["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"], each["nodes"][0]["failureSummary"]) for each in serious] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page scrolls sideways"


def png():
    data = io.BytesIO()
    Image.radial_gradient("L").resize((640, 480)).save(data, "PNG")
    return data.getvalue()


@contextmanager
def picture_site():
    """Yields its address, and each request's path and referrer. Every path is a picture, but for /dead.png."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers["Referer"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"This picture has moved." if self.path == "/dead.png" else png())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def write_archive(path, site):
    """An article with two pictures, of which the archive holds the heron alone."""
    prose = "<p>" + "We walked along the marsh all morning and counted the wading birds in the reeds. " * 6 + "</p>"
    figures = "".join(
        f'<figure><img src="/{bird}.png" width="640" height="480">'
        f"<figcaption>A grey {bird} in the marsh</figcaption></figure>{prose}"
        for bird in ("heron", "egret")
    )
    article = f"<!doctype html><title>Marsh birds</title><article><h1>Marsh birds</h1>{prose}{figures}</article>"
    archive(path, {f"{site}/marsh": article.encode(), f"{site}/heron.png": png()}, date="2015-03-04T05:06:07Z")


@contextmanager
def visit(browser, client, expected_errors=(), **device):
    """A fresh browser profile, whose console must stay clean and whose requests must stay on loopback."""
    errors, addresses = [], []
    with browser.new_context(base_url=str(client.base_url), **(device or DESKTOP)) as context:
        page = context.new_page()
        page.on(
            "console", lambda message: message.type == "error" and errors.append(f"{message.text} {message.location}")
        )
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: addresses.append(request.url))
        yield page
    assert [error for error in errors if not any(text in error for text in expected_errors)] == []
    assert [address for address in addresses if not address.startswith(("http://127.0.0.1:", "data:", "blob:"))] == []
