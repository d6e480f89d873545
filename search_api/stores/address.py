"""From an address to its store. Only the library of the store in use is imported."""

import re
from pathlib import Path

from annotator.errors import PicdexError
from search_api.stores.base import Credentials, Store


def open_store(address: str, credentials: Credentials | None = None) -> Store:
    """A folder, http(s)://host:9200/NAME, opensearch+http(s)://host:9200/NAME or cloud://NAME. Touches nothing yet."""
    if "://" in address:
        from search_api.stores.elastic.connection import Connection
        from search_api.stores.elastic.store import ElasticStore

        return ElasticStore(Connection(address, credentials))

    if re.match(r"([^/@]*@)?[\w.-]+:\d{2,5}(/|$)", address):
        raise PicdexError(
            "The store looks like a server's address: start it with http:// or https:// (a folder, with ./)."
        )

    from search_api.stores.embedded.store import EmbeddedStore

    return EmbeddedStore(Path(address).expanduser().absolute())
