"""Runs the crawl that docs/pages.md gives, against a site on the loopback address."""

import re
import shlex
import shutil
import subprocess
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from indexer.record import Capture, Record, Reject
from tests.indexer.sources.pages.making import archive_items, of_kind, picture

MANUAL = Path(__file__).parents[4] / "docs/pages.md"


@pytest.fixture
def site(tmp_path):
    folder = tmp_path / "site"
    (folder / "photos").mkdir(parents=True)
    (folder / "img").mkdir()
    (folder / "photos/index.html").write_text('<img src="/img/heron.png" alt="Heron"><a href="more.html">More</a>')
    (folder / "photos/more.html").write_text('<a href="egret.png"><img src="/img/small.png" alt="Egret"></a>')
    for name, size in [("img/heron.png", (120, 80)), ("img/small.png", (60, 40)), ("photos/egret.png", (600, 400))]:
        (folder / name).write_bytes(picture(size))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.skipif(not shutil.which("wget"), reason="wget is not installed")
def test_the_documented_crawl_gives_pages_with_their_pictures(site, tmp_path):
    (line,) = re.findall(r"^wget .*$", MANUAL.read_text(encoding="utf-8").replace("\\\n", ""), re.MULTILINE)
    *options, address = shlex.split(line)
    subprocess.run([*options, "--no-proxy", address.replace("https://example.org", site)], cwd=tmp_path, check=True)

    items = archive_items((tmp_path / "site.warc.gz").read_bytes())
    widths = {capture.url: capture.picture.width for capture in of_kind(Capture, items)}
    assert {record.texts.alt: widths[record.image_url] for record in of_kind(Record, items)} == {
        "Heron": 120,
        "Egret": 600,
    }
    assert not of_kind(Reject, items)
