"""Writes stores with a released picdex, and notes what that program says of them.

    python -m tests.compatibility.make PATH/TO/picdex tests/compatibility/format-1

PICDEX_TEST_URL names the search server. Run it once for each stored format, and never again: the files stand for
what users have. Stores hold the paths of their sources, so these are written to a neutral folder, which must not exist.
"""

import argparse
import json
import os
import shutil
import subprocess
import tarfile
import uuid
from pathlib import Path

from tests.compatibility import dumps, sources
from tests.servers.opensearch import Server

QUERIES = ["dog", "boats", "heron", "lighthouse", "sofa", "acme", "cafe", "富士山", '"red ball"', "cat -kitten"]
# Run by the released program's own Python: the command line prints no thumbnails.
THUMBNAILS = """
import hashlib, json, sys
from search_api.collection import Collection
from search_api.stores.address import open_store
collection = Collection(open_store(sys.argv[1]))
ids = [line["id"] for line in collection.export() if collection.image(line["id"]).has_thumbnail]
print(json.dumps({id: hashlib.sha256(collection.thumbnail(id)).hexdigest() for id in ids}))
"""


class Released:
    """The released program, at work on one store."""

    def __init__(self, program, folder, store):
        self.program, self.folder, self.store = program, folder, store

    def __call__(self, *arguments):
        return self._output(self.program, *arguments, "--store", self.store)

    def _output(self, *command):
        return subprocess.check_output(command, cwd=self.folder, text=True)

    def lines(self, *arguments):
        return [json.loads(line) for line in self(*arguments).splitlines()]

    def fill(self, *settings):
        inputs = ["catalogue.csv", "more.jsonl", "site", "crawl.warc.gz"]
        shown = ["--public", "Medium", "--replay-url", "https://replay.example/web"]
        self("index", *inputs, "--words", "words.toml", *shown, *settings)
        self("view", "create", "interests", "--terms", "terms.txt")
        self("view", "create", "shop", "--tree", "tree.txt")
        self("view", "create", "log", "--terms", "log.csv", "--each-user")
        self("view", "rename", "shop", "Animals > Dog", "Hounds")
        self("view", "merge", "shop", "Transport > Train", "Transport > Boat")
        self("view", "move", "shop", "Things > Tulip")
        self("view", "hide", "shop", "Things > Pizza")
        for view in ("default", "interests"):
            first = json.loads(self("view", "show", view, "--json"))["children"][0]
            self("view", "rename", view, first["id"], "Our favourites")
        self("block", "012", "https://marsh.example/duck.png", "--site", "adverts.example")

    def answers(self):
        views = [view["name"] for view in json.loads(self("view", "list", "--json"))]
        (self.folder / "queries.txt").write_text("\n".join(QUERIES), encoding="utf-8")
        replies = self.lines("search", "--queries", "queries.txt", "--exact", "--json", "--limit", "100")
        return {
            "status": json.loads(self("status", "--json")),
            "words": self("words"),
            "table": self("export", "--format", "csv"),
            "exports": {view: self.lines("export", "--view", view) for view in views},
            "trees": {view: json.loads(self("view", "show", view, "--json")) for view in views},
            "view_files": {view: self("view", "export", view) for view in views},
            "shown": self.lines("search", "--json", "--limit", "100")[0]["results"],
            "found": {q: sorted(i["id"] for i in reply["results"]) for q, reply in zip(QUERIES, replies, strict=True)},
            "thumbnails": json.loads(self._output(self.program.with_name("python"), "-c", THUMBNAILS, self.store)),
        }


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def make(program, output, folder, server, name):
    sources.write_all(folder)
    shutil.copy(folder / "crawl.warc.gz", output)
    url = f"opensearch+{server.url}" if server.is_opensearch else server.url

    embedded = Released(program, folder, "store")
    embedded.fill()
    with tarfile.open(output / "embedded.tar.xz", "w:xz") as archive:
        archive.add(folder / "store", "store", filter=without_owner)
    answers = embedded.answers()
    dumps.write(answers, output / "embedded.answers.json.gz", name, server)
    (output / "view.toml").write_text(answers["view_files"]["shop"], encoding="utf-8")
    (output / "words.toml").write_text(answers["words"], encoding="utf-8")

    remote = Released(program, folder, f"{url}/{name}")
    remote.fill("--encoder", "none", "--trust", "tags")
    dumps.dump(server, name, output / "server.json.gz")
    dumps.write(remote.answers(), output / "server.answers.json.gz", name, server)
    server.delete_indices(name)

    for id, (subject, caption) in sources.captions().items():
        document = {"title": subject.capitalize(), "description": caption, "donor": f"donor-{id}", "updated": 1}
        server.request("PUT", f"/{name}-photos/_doc/{id}?refresh=true", document)
    remote("enrich", f"{url}/{name}-photos", "--write", "--since", "updated", "--encoder", "none")
    dumps.dump(server, name, output / "enriched.json.gz")
    dumps.write(remote.answers(), output / "enriched.answers.json.gz", name, server)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path, help="the picdex command of a release, in its virtual environment")
    parser.add_argument("output", type=Path)
    parser.add_argument("--folder", type=Path, default=Path("/srv/photos"))
    options = parser.parse_args()
    server, name = Server(os.environ["PICDEX_TEST_URL"]), f"picdex-test-{uuid.uuid4().hex[:12]}"
    options.output.mkdir(exist_ok=True)
    options.folder.mkdir()
    try:
        make(options.program.absolute(), options.output, options.folder, server, name)
    finally:
        shutil.rmtree(options.folder)
        server.delete_indices(name)


if __name__ == "__main__":
    main()
