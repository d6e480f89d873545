"""Reads every stored format up to the present one, and refuses newer ones.

Format 1 kept all of a document's fields side by side; format 2 groups them in parts. Old documents are converted as
they are read, so reading writes nothing, and a generation may hold both. Before a writer adds a document, it
publishes the `upgraded` manifest, which an older picdex refuses.
"""

from typing import Any

from msgspec import Struct, ValidationError, convert, json, structs

from annotator.errors import PicdexError
from search_api.schema.document import Document
from search_api.schema.manifest import FORMAT_VERSION, Manifest
from taxonomy.access import PUBLIC, Access
from taxonomy.recipe import Terms, Tree
from taxonomy.view import DEFAULT_VIEW, View

_DOCUMENT_DECODER = json.Decoder(Document)


class _Versioned(Struct):
    format: int


def decode_document(data: bytes) -> Document:
    """The document in JSON of any format."""
    try:
        return _DOCUMENT_DECODER.decode(data)
    except ValidationError:
        return convert_document(json.decode(data))


def convert_document(fields: dict[str, Any]) -> Document:
    """The document in decoded JSON of any format. May change `fields`."""
    if "source" not in fields:  # format 1
        derived = {name: fields.pop(name) for name in ("keywords", "filings") if name in fields}
        fields = {"id": fields.pop("id"), "source": fields, "derived": derived}
    return convert(fields, Document)


def decode_view(data: bytes) -> View:
    """A stored view of any format, with its access decided."""
    view = View.from_bytes(data)
    view.access, view.revision = access_of(view), ""
    return view


def access_of(view: View) -> Access:
    """Format 1 did not note where terms came from, so any may be people's queries, even in an imported tree."""
    if view.access:
        return view.access
    recipe = view.recipe
    has_terms = isinstance(recipe, Terms) or (isinstance(recipe, Tree) and any(each.terms for each in recipe.classes))
    return Access(private=True) if has_terms and view.name != DEFAULT_VIEW else PUBLIC


def upgraded(manifest: Manifest) -> Manifest:
    """The manifest, marked with the present format."""
    return structs.replace(manifest, format=FORMAT_VERSION)


def decode_manifest(data: bytes | str, address: str) -> Manifest:
    """The manifest in JSON from the store at `address`. Raises DecodeError, or PicdexError if it is too new."""
    check_format(json.decode(data, type=_Versioned).format, address)
    return json.decode(data, type=Manifest)


def check_format(found: int, address: str) -> None:
    if found > FORMAT_VERSION:
        raise PicdexError(
            f"The store {address} has format {found}, and this picdex reads up to {FORMAT_VERSION}: upgrade picdex."
        )
