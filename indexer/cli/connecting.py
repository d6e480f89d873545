"""Opens stores with the credentials that any command may be given."""

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from search_api.collection import Collection
    from search_api.stores.base import Credentials, Store

CREDENTIALS_HELP = (
    "For a search server, commands also take --api-key, --user, --password, --ca-cert, --ca-fingerprint and "
    "--cloud-id, or PICDEX_API_KEY, PICDEX_USER, PICDEX_PASSWORD, PICDEX_CA_CERT, PICDEX_CA_FINGERPRINT and "
    "PICDEX_CLOUD_ID from the environment."
)
_NAMES = ("api_key", "user", "password", "ca_cert", "ca_fingerprint", "cloud_id")
_given: ContextVar[dict[str, str]] = ContextVar("credentials")


def with_credentials(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the credential options to a command that has a store."""
    signature = inspect.signature(command)
    if "store" not in signature.parameters:
        return command
    hidden = Annotated[str, Option(hidden=True)]
    added = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default="", annotation=hidden) for name in _NAMES]

    @wraps(command)
    def run(**options: Any) -> None:
        _given.set({name: options.pop(name) for name in _NAMES})
        command(**options)

    run.__signature__ = signature.replace(parameters=[*signature.parameters.values(), *added])  # type: ignore[attr-defined]
    run.__annotations__ = command.__annotations__ | dict.fromkeys(_NAMES, hidden)
    return run


def credentials() -> "Credentials":
    from search_api.stores.base import Credentials

    return Credentials.from_environment(**_given.get({}))


def store_at(address: str) -> "Store":
    from search_api.stores.address import open_store

    return open_store(address, credentials())


def collection_at(address: str, replay_url: str = "") -> "Collection":
    from search_api.collection import Collection

    return Collection(store_at(address), replay_url)
