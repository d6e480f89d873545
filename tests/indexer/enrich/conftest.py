import json
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

from indexer.cli import app
from indexer.runtime import scratch
from tests.made_up import records


@dataclass
class Photos:
    """A user's index. Tests change it past the proxy, and picdex reaches it through the proxy."""

    server: object
    proxy: object
    name: str
    store: Path

    def create(self, count=60, index=None, first=0, **definition):
        self.server.request("PUT", f"/{index or self.name}", definition)
        self.put({row["id"]: {"description": row["caption"], "updated": 1} for row in records(count, first)}, index)
        return self

    def put(self, sources, index=None, verb="index", **head):
        lines = []
        for id, source in sources.items():
            lines += [{verb: {"_id": id, **head}}, *([] if source is None else [source])]
        if lines:
            body = "".join(json.dumps(line) + "\n" for line in lines).encode()
            assert not self.server.request("POST", f"/{index or self.name}/_bulk?refresh=true", body)["errors"]

    def delete(self, *ids):
        self.put(dict.fromkeys(ids), verb="delete")

    def alias(self, *indices, **options):
        actions = [{"add": {"index": index, "alias": self.name, **options}} for index in indices]
        self.server.request("POST", "/_aliases", {"actions": actions})

    def search(self, body, index=None):
        self.server.request("POST", f"/{index or self.name}/_refresh")
        return self.server.request("POST", f"/{index or self.name}/_search", body)

    def hits(self, index=None):
        return {hit["_id"]: hit for hit in self.search({"size": 5000, "version": True}, index)["hits"]["hits"]}

    def values(self, index=None):
        return {id: hit["_source"].get("picdex") for id, hit in self.hits(index).items()}

    def ranked(self, words, body=None):
        """The ids that the printed query finds, best first."""
        text = (body or self.enrich("--show-query").stdout).replace('"{{q}}"', json.dumps(words))
        return [hit["_id"] for hit in self.search(json.loads(text) | {"size": 1000})["hits"]["hits"]]

    def definition(self):
        return self.server.request("GET", f"/{self.name}")

    def enrich(self, *options, url=None):
        """Runs the command, and raises what it raises."""
        self.server.request("POST", f"/{self.name}*/_refresh")
        self.proxy.requests.clear()
        arguments = [url or f"{self.proxy.url}/{self.name}", "--store", self.store, "--encoder", "none"]
        arguments += ["--rate", "100000", "--rejects", self.rejects, *options]
        result = CliRunner().invoke(app, ["enrich", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    @property
    def rejects(self):
        return Path.cwd() / "rejects.jsonl"

    def sent(self, part):
        return [request for request in self.proxy.requests if part in request.path]


@pytest.fixture
def photos(server, proxy, index_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scratch, "_default_root", lambda: str(tmp_path / "scratch"))
    yield Photos(server, proxy, index_name, tmp_path / "store")
    server.delete_indices(f"picdex-model-{index_name}")


@pytest.fixture
def photos_on_own_server(photos, restartable, own_server):
    """For a test that stops the server, or changes its settings."""
    address, proxy = restartable
    return replace(photos, server=own_server, proxy=proxy, name=address.rpartition("/")[2])
