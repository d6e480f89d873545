"""A server's indices as one file, which can be restored under any name."""

import gzip
import json
from pathlib import Path

FORMAT_1 = Path(__file__).with_name("format-1")
NAME, SERVER = "{{name}}", "{{server}}"
MOST_DOCUMENTS = 10_000


def dump(server, name, path):
    """Writes the mappings, aliases and documents of every index that starts with `name`."""
    server.request("POST", f"/{name}*/_refresh")
    indices = {}
    for index, definition in server.request("GET", f"/{name}*").items():
        hits = server.request("POST", f"/{index}/_search", {"size": MOST_DOCUMENTS})["hits"]["hits"]
        documents = {hit["_id"]: hit["_source"] for hit in hits}
        indices[index] = {"mappings": definition["mappings"], "aliases": definition["aliases"], "documents": documents}
    write(indices, path, name, server)


def write(value, path, name, server):
    """As compressed JSON, with placeholders for the name and the server's address."""
    text = json.dumps(value).replace(name, NAME)
    for address in (f"opensearch+{server.url}", server.url):
        text = text.replace(address, SERVER)
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def read(path, name="", url=""):
    return json.loads(gzip.decompress(path.read_bytes()).decode().replace(NAME, name).replace(SERVER, url))


def restore(path, server, name, url):
    """`url` is how picdex will reach the server: a store names the index that it was enriched from."""
    for index, saved in read(path, name, url).items():
        server.request("PUT", f"/{index}", {"mappings": saved["mappings"], "aliases": saved["aliases"]})
        lines = [line for id, source in saved["documents"].items() for line in ({"index": {"_id": id}}, source)]
        body = "".join(json.dumps(line) + "\n" for line in lines).encode()
        assert not server.request("POST", f"/{index}/_bulk?refresh=true", body)["errors"]
