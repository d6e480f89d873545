"""One way to ask Elasticsearch or OpenSearch, with retries for transient faults and no secret in any message."""

import random
import re
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from msgspec import json, structs

from annotator.errors import PicdexError
from search_api.stores.base import Credentials, StoreUnavailable
from search_api.stores.elastic import clients, tls
from search_api.stores.elastic.clients import Endpoint, NoAnswer, make_sender

TRANSIENT_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
READ_PATIENCE = 2.0  # seconds of back-off before giving up: a visitor is waiting
WRITE_PATIENCE = 90.0  # long enough for a server to restart

_SCHEMES = ("http", "https", "opensearch+http", "opensearch+https", "cloud")
_NAME = re.compile(r'[^\s\\/*?"<>|,#:A-Z_+-][^\s\\/*?"<>|,#:A-Z]{0,149}')
_FORM = "http(s)://host:9200/NAME, opensearch+http(s)://host:9200/NAME or cloud://NAME"


class Refused(StoreUnavailable):
    """The server answered with an error."""

    def __init__(self, message: str, status: int = 0, kind: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.kind = kind


def pauses(patience: float) -> Iterator[float]:
    """Waits that double up to five seconds, with jitter so that workers do not come back together."""
    pause, waited = 0.1, 0.0
    while waited < patience:
        yield pause * random.uniform(0.5, 1.0)
        waited += pause
        pause = min(pause * 2, 5.0)


def describe_error(error: object) -> tuple[str, str]:
    """The type of a server's error, and a short line about it."""
    if not isinstance(error, dict):
        return "", " ".join(str(error or "").split())[:200]
    cause = (error.get("root_cause") or [error])[0]
    kind = str(cause.get("type", ""))
    return kind, " ".join(f"{kind}: {cause.get('reason', '')}".split())[:300]


class Connection:
    """Picklable, and safe to share between threads. `name` is the last part of the address."""

    def __init__(self, address: str, credentials: Credentials | None = None) -> None:
        self.endpoint, self.name = _parse(address, credentials or Credentials.from_environment())
        self.is_opensearch = self.endpoint.is_opensearch
        self._has_answered = False

    def __str__(self) -> str:
        if not self.endpoint.url:
            return f"cloud://{self.name}"
        return f"{'opensearch+' * self.is_opensearch}{self.endpoint.url}/{self.name}"

    def request(self, method: str, path: str, body: Any = None, patience: float | None = None, **params: Any) -> Any:
        """The decoded reply. Retries for `patience` seconds, so it must be safe to repeat. Bytes are NDJSON."""
        if patience is None:
            patience = WRITE_PATIENCE if self._has_answered else READ_PATIENCE
        query = {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in params.items()}
        waits, start = pauses(patience), time.monotonic()
        while True:
            failure: StoreUnavailable
            try:
                status, reply = make_sender(self.endpoint)(method, path, query, body)
            except NoAnswer as error:
                failure = StoreUnavailable(self._censor(f"Cannot reach {self}: {error}."))
                if (
                    not self._has_answered
                    and self.endpoint.url.startswith("http:")
                    and tls.speaks_tls(self.endpoint.url)
                ):
                    raise StoreUnavailable(f"Cannot reach {self}: {tls.USE_HTTPS}.") from None
                if not error.is_transient:
                    raise failure from None
            else:
                self._has_answered = True
                if status < 300:
                    return reply
                failure = self._refusal(status, reply)
                if status not in TRANSIENT_STATUSES:
                    raise failure
            read_timed_out = patience <= READ_PATIENCE and time.monotonic() - start >= clients.TIMEOUT_SECONDS
            if read_timed_out or (wait := next(waits, None)) is None:
                raise failure
            time.sleep(wait)

    def search(self, index: str, body: dict[str, Any], patience: float | None = None, **params: Any) -> Any:
        """The reply to a search. Raises StoreUnavailable rather than leave out a shard's results."""
        reply = self.request("POST", f"/{index}/_search", body, patience, allow_partial_search_results=False, **params)
        return self._whole(reply, index)

    def search_each(self, index: str, bodies: list[dict[str, Any]], patience: float | None = None) -> list[Any]:
        """The replies to several searches in one request. One that fails there is sent again by itself."""
        lines = b"".join(b"{}\n" + json.encode(body) + b"\n" for body in bodies)
        replies = self.request("POST", f"/{index}/_msearch", lines, patience)["responses"]
        return [
            self.search(index, body, patience) if "error" in reply else self._whole(reply, index)
            for body, reply in zip(bodies, replies, strict=True)
        ]

    def _whole(self, reply: Any, index: str) -> Any:
        if reply.get("timed_out") or reply.get("_shards", {}).get("failed"):
            raise StoreUnavailable(f"{self} searched only a part of {index}: check the cluster's health.")
        return reply

    def _refusal(self, status: int, reply: Any) -> Refused:
        kind, reason = describe_error(reply.get("error") if isinstance(reply, dict) else reply)
        if status == 401:
            reason = "give a valid --api-key, or --user and --password (or PICDEX_API_KEY and so on)"
        elif kind == "media_type_header_exception":
            reason = "the client is newer than the server; for Elasticsearch 8, pip install 'elasticsearch>=8.19,<9'"
        elif status == 406 and not self.is_opensearch:
            reason = "if the server is OpenSearch, start the address with opensearch+"
        return Refused(self._censor(f"{self} answered {status}: {reason}"), status, kind)

    def _censor(self, message: str) -> str:
        credentials = self.endpoint.credentials
        for secret in filter(None, (credentials.api_key, credentials.password)):
            message = re.sub(rf"(?<![\w./-]){re.escape(secret)}(?![\w/-])", "***", message)
        return message


def _parse(address: str, credentials: Credentials) -> tuple[Endpoint, str]:
    """No message repeats the address, which may hold a password."""
    try:
        parts = urlsplit(address)
        port = parts.port
    except ValueError:
        parts, port = urlsplit(""), None
    if parts.scheme not in _SCHEMES or not parts.hostname or parts.query or parts.fragment or "@" in parts.path:
        raise PicdexError(f"A server's address is {_FORM}; a password in it must be percent-encoded.")
    if parts.username is not None:
        user, password = unquote(parts.username), unquote(parts.password or "") or credentials.password
        credentials = structs.replace(credentials, user=user, password=password, api_key="")
    if credentials.api_key and credentials.user:
        raise PicdexError("Give either an API key or a user and password, not both; check the PICDEX_ variables too.")
    if not (credentials.api_key.isascii() and credentials.api_key.isprintable()):
        raise PicdexError("The API key has a line break or another stray character: give its encoded form alone.")

    host = parts.netloc.rpartition("@")[2]
    prefix, _, name = parts.path.rstrip("/").rpartition("/")
    scheme = parts.scheme.removeprefix("opensearch+")
    usual_port = "" if port else ":443" if scheme == "https" else ":80"
    url = f"{scheme}://{host}{usual_port}{prefix}"
    if parts.scheme == "cloud":
        if not credentials.cloud_id:
            raise PicdexError("A cloud:// address needs --cloud-id or PICDEX_CLOUD_ID.")
        url, name = "", host
    if not (_NAME.fullmatch(name) and name.isascii()) or name in (".", "..") or "%" in name:
        raise PicdexError("End the server's address with an index name in lower case, as in http://host:9200/photos.")
    return Endpoint(url, parts.scheme.startswith("opensearch+"), credentials), name
