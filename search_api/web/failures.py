"""Turns every failure into a status and one line: JSON for the API, a page for the rest."""

import logging
import re
from collections.abc import Callable, Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from msgspec import Struct
from starlette.exceptions import HTTPException

from annotator.errors import PicdexError
from search_api.query import BadQuery, NoCollection, NotFound
from search_api.stores.base import Store, StoreUnavailable
from search_api.web.limits import TooSoon

_LOCAL_PATH = re.compile(r"""(?<![\w/:])(?:file://)?(?:/[^\s/'"]+){2,}|\b[A-Za-z]:\\[^\s'"]+""")
_RETRY_SOON = {"Retry-After": "5"}

_log = logging.getLogger(__name__)


class Failure(Struct, omit_defaults=True):
    """`parameter` names the one at fault, if there is one."""

    detail: str
    parameter: str = ""


Presenter = Callable[[Request, int, Failure], Response]


def handle_failures(app: FastAPI, store: Store, present: Presenter) -> None:
    def handle(request: Request, error: Exception) -> Response:
        status, failure, headers = classify(error, store)
        response = present(request, status, failure)
        response.headers.update(headers)
        return response

    for kind in (PicdexError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, handle)


def public_message(error: PicdexError, store: Store) -> str:
    """The error's message for a visitor: without the store's address or any local path."""
    if isinstance(error, StoreUnavailable):
        _log.warning("%s", error)
        return "The store is not available now; the server's log has the cause."
    address = re.compile(rf"(?<![\w/.-]){re.escape(str(store))}(?![\w/-])")
    return _LOCAL_PATH.sub("(a local path)", address.sub("(the store)", str(error)))


def classify(error: Exception, store: Store) -> tuple[int, Failure, Mapping[str, str]]:
    match error:
        case BadQuery():
            return 422, Failure(str(error), error.parameter), {}
        case RequestValidationError():
            first = error.errors()[0]
            name = next((step for step in first["loc"][1:] if isinstance(step, str)), "body")
            name = name.encode(errors="replace").decode()[:80]
            return 422, Failure(f"{name}: {first['msg']}", name), {}
        case NotFound():
            return 404, Failure(str(error), error.parameter), {}
        case TooSoon():
            return 429, Failure(str(error)), {"Retry-After": str(error.seconds)}
        case StoreUnavailable():
            return 503, Failure(public_message(error, store)), _RETRY_SOON
        case NoCollection():
            return 503, Failure("The store holds no collection yet: `picdex index` makes one."), _RETRY_SOON
        case PicdexError():
            return 409, Failure(public_message(error, store)), {}
        case HTTPException():
            return error.status_code, Failure(error.detail), error.headers or {}
    # uvicorn logs the error and then closes the connection, which a client must not reuse.
    return 500, Failure("The server failed unexpectedly; its log has the cause."), {"Connection": "close"}
