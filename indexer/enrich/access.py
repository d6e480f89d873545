"""Which credentials go to the user's index and which to the store, so that neither server gets the other's."""

import os

from annotator.errors import PicdexError
from search_api.stores.credentials import Credentials
from search_api.stores.elastic.connection import Connection

_PREFIX = "PICDEX_INDEX_"


def connect_to_index(index_url: str, store: str, given: Credentials) -> Connection:
    """`given` is the store's, and the index's too unless that is on another server or has its own."""
    own = {name: os.environ.get(_PREFIX + name.upper()) for name in Credentials.__struct_fields__}
    if any(value is not None for value in own.values()):
        return Connection(index_url, Credentials(**{name: value or "" for name, value in own.items()}))
    connection = Connection(index_url, given)
    if "://" not in store or Connection(store, given).endpoint.url == connection.endpoint.url:
        return connection
    if given.api_key or given.password:
        raise PicdexError(
            f"the index and the store are on two servers: give the index's login as {_PREFIX}API_KEY (empty for none) "
            f"or {_PREFIX}USER and {_PREFIX}PASSWORD; the usual options are then the store's alone"
        )
    return connection
