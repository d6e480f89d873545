"""Reading a manifest, and the refusals that both stores share."""

from msgspec import DecodeError, Struct, json

from annotator.errors import PicdexError
from search_api.schema.manifest import FORMAT_VERSION, Manifest


class StoreLocked(PicdexError):
    """Another run is changing the store."""


class _Versioned(Struct):
    format: int


def decode_manifest(data: bytes | str, address: str) -> Manifest:
    try:
        check_format(json.decode(data, type=_Versioned).format, address)
        return json.decode(data, type=Manifest)
    except DecodeError as error:
        raise PicdexError(f"The manifest of {address} is damaged ({error}): index into a new store.") from error


def check_format(found: int, address: str) -> None:
    if found > FORMAT_VERSION:
        raise PicdexError(
            f"The store {address} has format {found}, and this picdex reads up to {FORMAT_VERSION}: upgrade picdex."
        )


def locked_error(address: str, holder: str = "another run") -> StoreLocked:
    return StoreLocked(f"The store {address} is being changed by {holder}: try again when it has finished.")
