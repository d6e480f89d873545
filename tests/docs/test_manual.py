"""Runs the manual's commands and programs as they are printed. Those of enrich and wget have tests of their own."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest
from openpyxl import Workbook

from indexer.cli.reference import reference
from tests.indexer.pipeline.test_merging import archive, page, picture
from tests.made_up import PICDEX, exported, picdex

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNABLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NEEDS_A_SHELL = re.compile(r"[<>|&;$*`]")
FILES = {
    "photos.csv": "id,title,tags\n1,Old mill,river; wheel\n2,A dog on the beach,sand\n",
    "queries.txt": "dog\ncat\nlighthouse\n",
    "log.csv": "user,query\nann,fox\nann,owl\nother,tulip\n",
    "categories.txt": "Animals > Birds\nFood > Fruit\n",
}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """A folder with the sample site indexed, and the files that the manual speaks of."""
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "examples", folder / "examples")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    for name in ("scans", "crawls", "saved-site"):
        (folder / name).mkdir()
    (folder / "scans" / "a1.png").write_bytes(picture())
    (folder / "saved-site" / "index.html").write_bytes(page(("heron.jpg", "A heron")))
    for name in ("crawl.warc.gz", "crawls/1.warc.gz"):
        archive(folder / name, {"https://a.example/": page(("/1.jpg", "A weir"))})
    workbook = Workbook()
    workbook.active.append(["id", "title"])
    workbook.active.append(["a1", "A teal square"])
    workbook.save(folder / "catalogue.xlsx")
    picdex("index", "examples/gallery", cwd=folder)
    return folder


@pytest.fixture
def folder(template, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(PICDEX).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PICDEX_SCRATCH", str(tmp_path / "scratch"))
    return shutil.copytree(template, tmp_path / "work")


def first_page(command, folder):
    with subprocess.Popen(
        f"exec {command} --port 0", shell=True, cwd=folder, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            link = next(line.split()[-1] for line in server.stderr if line.startswith("Serving at"))
            with urlopen(link, timeout=30) as reply:
                return reply.read().decode()
        finally:
            server.terminate()


def run_all(page_name, folder, replacements=()):
    """Returns the first page of each server that the page starts."""
    steps, served = [], []
    for language, block in RUNNABLE.findall((ROOT / page_name).read_text()):
        for old, new in replacements:
            block = block.replace(old, new)
        lines = [line.removeprefix("uv run ").partition("  #")[0] for line in block.splitlines()]
        commands = [line for line in lines if line.startswith(("picdex ", "printf "))]
        steps += commands if language == "sh" else [[sys.executable, "-c", block]]
    assert steps
    for step in steps:
        if isinstance(step, str) and step.startswith("picdex serve"):
            served.append(first_page(step, folder))
        elif isinstance(step, str) and step.startswith("picdex ") and not NEEDS_A_SHELL.search(step):
            picdex(*shlex.split(step)[1:], cwd=folder)
        else:
            done = subprocess.run(step, shell=isinstance(step, str), cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, f"{step}\n{done.stderr}"
    return served


@pytest.mark.parametrize(
    "name", ["collections", "corrections", "directories", "evaluation", "keywords", "pages", "search", "sources"]
)
def test_the_commands_of_a_page_run(name, folder):
    some_id = next(iter(exported(folder / "picdex-store")))
    run_all(f"docs/{name}.md", folder, [("explain ID", f"explain {some_id}")])


def test_the_readme_serves_the_sample_site(folder):
    shutil.rmtree(folder / "picdex-store")
    assert "75 images" in run_all("README.md", folder)[0]


def test_the_commands_for_a_server_run(folder, server_address):
    served = run_all("docs/elasticsearch.md", folder, [("https://search.example:9200/photos", server_address)])
    assert "2 images" in served[0]


def test_the_command_line_reference_is_current():
    assert (ROOT / "docs" / "cli.md").read_text() == reference(), "run: python -m indexer.cli.reference > docs/cli.md"


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text()):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}
