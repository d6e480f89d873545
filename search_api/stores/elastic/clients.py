"""The two official clients behind one function. Neither retries: the connection does that for both."""

import logging
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from msgspec import Struct

from annotator.errors import PicdexError
from search_api.stores.base import Credentials
from search_api.stores.elastic import tls

TIMEOUT_SECONDS = 60.0
_CONNECTIONS = 40
_SILENT = "no answer ({}); check the address, and that the server is running"

# From a method, a path, parameters and a body to a status and the decoded reply.
Sender = Callable[[str, str, dict[str, str], Any], tuple[int, Any]]


class Endpoint(Struct, frozen=True):
    url: str  # empty if the Cloud id says where the server is
    is_opensearch: bool
    credentials: Credentials


class NoAnswer(Exception):
    def __init__(self, message: str, is_transient: bool) -> None:
        super().__init__(message)
        self.is_transient = is_transient


@lru_cache(maxsize=16)
def make_sender(endpoint: Endpoint) -> Sender:
    """The function that sends requests to an endpoint. Cached, so that a worker's tasks share their connections."""
    tls.check_trust(endpoint.url, endpoint.is_opensearch, endpoint.credentials)
    # The clients log, with a trace, every failure that the connection is about to retry.
    logging.getLogger("opensearch" if endpoint.is_opensearch else "elastic_transport").addHandler(logging.NullHandler())
    return _opensearch(endpoint) if endpoint.is_opensearch else _elasticsearch(endpoint)


def _headers(body: Any) -> dict[str, str]:
    kind = "application/x-ndjson" if isinstance(body, bytes) else "application/json"
    return {"accept": "application/json"} | ({} if body is None else {"content-type": kind})


def _elasticsearch(endpoint: Endpoint) -> Sender:
    import elasticsearch

    credentials = endpoint.credentials
    options: dict[str, Any] = {"hosts": endpoint.url} if endpoint.url else {"cloud_id": credentials.cloud_id}
    if credentials.api_key:
        options["api_key"] = credentials.api_key
    if credentials.user:
        options["basic_auth"] = (credentials.user, credentials.password)
    if credentials.ca_cert:
        options["ssl_context"] = tls.trusting(credentials.ca_cert)
    if credentials.ca_fingerprint:
        options["ssl_assert_fingerprint"] = credentials.ca_fingerprint
    try:
        client = elasticsearch.Elasticsearch(
            request_timeout=TIMEOUT_SECONDS, max_retries=0, connections_per_node=_CONNECTIONS, **options
        )
    except ValueError as error:
        raise PicdexError(f"Cannot set up the Elasticsearch client: {error}.") from None
    warnings.filterwarnings("ignore", "Elasticsearch built-in security", elasticsearch.ElasticsearchWarning)

    def send(method: str, path: str, params: dict[str, str], body: Any) -> tuple[int, Any]:
        try:
            reply = client.perform_request(method, path, params=params, headers=_headers(body), body=body)
        except elasticsearch.UnsupportedProductError:
            raise NoAnswer(
                "it is not Elasticsearch; for OpenSearch, start the address with opensearch+", False
            ) from None
        except elasticsearch.ApiError as error:
            return error.meta.status, error.body
        except elasticsearch.SSLError as error:
            raise NoAnswer(tls.explain_failure(str(error.message), credentials), False) from None
        except elasticsearch.TransportError as error:
            raise NoAnswer(_SILENT.format(type(error).__name__), True) from None
        return reply.meta.status, reply.body

    return send


def _opensearch(endpoint: Endpoint) -> Sender:
    try:
        import opensearchpy
    except ImportError:
        raise PicdexError("OpenSearch needs its own client: pip install opensearch-py.") from None

    credentials = endpoint.credentials
    options: dict[str, Any] = {"ssl_context": tls.trusting(credentials.ca_cert)} if credentials.ca_cert else {}
    if credentials.api_key:
        options["headers"] = {"authorization": f"ApiKey {credentials.api_key}"}
    if credentials.user:
        options["http_auth"] = (credentials.user, credentials.password)
    client = opensearchpy.OpenSearch(
        endpoint.url, timeout=TIMEOUT_SECONDS, max_retries=0, pool_maxsize=_CONNECTIONS, **options
    )

    def send(method: str, path: str, params: dict[str, str], body: Any) -> tuple[int, Any]:
        try:
            reply = client.transport.perform_request(method, path, params=params, body=body, headers=_headers(body))
        except opensearchpy.SSLError as error:
            raise NoAnswer(tls.explain_failure(str(error.error), credentials), False) from None
        except (opensearchpy.ConnectionError, opensearchpy.SerializationError) as error:
            raise NoAnswer(_SILENT.format(type(error).__name__), True) from None
        except opensearchpy.TransportError as error:
            return int(error.status_code), error.info or error.error
        return 404 if reply is False else 200, reply  # HEAD answers with a boolean

    return send
