"""What a result shows besides its description. It can be searched for, but makes no keyword and files nothing."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from xxhash import xxh3_64_hexdigest

from annotator.query.lexicon import Lexicon
from annotator.text.tokens import BREAK
from search_api.schema.document import Document
from search_api.schema.file_types import file_name_of
from search_api.schema.ids import public_id

_FILE_NUMBER = re.compile(r"(?<![^\W_])[^\W\d_]{0,5}(\d{3,})(?![^\W_])")  # as in DSC04417, but not inside a hash
_MOST_NUMBERS = 2


def name_label(name: str) -> str:
    """The label of an id, a file's name or its number, whatever the case, Unicode form, escapes and leading zeros."""
    name = " ".join(unicodedata.normalize("NFC", unquote(name).casefold()).split())
    return "@" + xxh3_64_hexdigest((name.lstrip("0") if name.isdigit() else name).encode())


def name_labels(document: Document) -> set[str]:
    file_name = file_name_of(document.source.image_url)
    names = {public_id(document.id), file_name, *_FILE_NUMBER.findall(file_name)[:_MOST_NUMBERS]}
    return {name_label(name) for name in names if name}


def fact_label(key: str) -> str:
    """Marks a key that a saved query must not file by: only a credit or a column has it, or the picture refutes it."""
    return f"^{key}"


def fact_keys(document: Document, public: Sequence[str], lexicon: Lexicon) -> list[str]:
    """The keys of the credit and the public columns in reading order, with a break before each value."""
    source, keys = document.source, []
    values = [source.credit, *_texts_in(source.shown_columns(public))]
    if document.id.replace(" ", "").isalpha():  # a query of ordinary words is not tried as a name
        values.append(document.id)
    for value in filter(None, values):
        keys += [BREAK, *(key for chunk in value.split() for key in lexicon.cached_keys(chunk))]
    return keys


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(member)
    elif value is not None:
        yield str(value)
