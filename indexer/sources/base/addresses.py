"""One normal form for absolute addresses, so that two spellings of an address compare equal."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes, urljoin, urlsplit
from urllib.request import url2pathname

MAX_ADDRESS_LENGTH = 8192

_DEFAULT_PORTS = {"http": 80, "https": 443}
_ALREADY_NORMAL = re.compile(r"https?://[a-z0-9.-]+/[\w.~!$&'()*+,;=:@/-]*(?:\?[\w.~!$&'()*+,;=:@/?-]+)?", re.ASCII)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_ESCAPED_PUNCTUATION = re.compile(r"%(2[146-9ABC]|3[ABD]|40|5[BD]|7C)")
_UNRESERVED = re.compile(r"[\w.~-]", re.ASCII)
_NEVER_ESCAPED = "%!$&'()*+,;=:@/?[]|"


def normal_url(url: str) -> str:
    """The address without fragment, password, default port or dot segments, and with one way of escaping.

    Empty if it is relative, malformed, or names no place (`data:`, `javascript:`).
    """
    if len(url) > MAX_ADDRESS_LENGTH:
        return ""
    if _ALREADY_NORMAL.fullmatch(url) and "/." not in url:
        return url
    try:
        parts = urlsplit(url.strip())
        if parts.scheme == "file":
            return "file://" + quote(unquote_to_bytes(_without_dot_segments(parts.path)), safe="/:")
        host = _host(parts.hostname or "")
        if not host or parts.scheme in ("", "javascript", "vbscript", "data"):
            return ""
        port = "" if parts.port in (None, _DEFAULT_PORTS.get(parts.scheme)) else f":{parts.port}"
        path = _without_dot_segments(_escaped(parts.path))
        return f"{parts.scheme}://{host}{port}{path}{'?' if parts.query else ''}{_escaped(parts.query)}"
    except ValueError:
        return ""


def absolute_url(reference: str, base: str) -> str:
    """What a link on the page at `base` leads to, in normal form. Empty if nowhere."""
    reference = reference.strip()
    if not reference or reference.startswith(("https://", "http://")):
        return normal_url(reference)
    try:
        scheme, _, rest = base.partition("://")
        if scheme in ("http", "https", "file", "") or ":" in reference.partition("/")[0]:
            return normal_url(urljoin(base, reference))
        # urljoin knows nothing of schemes such as s3.
        return normal_url(scheme + urljoin(f"http://{rest}", reference).removeprefix("http"))
    except ValueError:
        return ""


def loose_url(url: str) -> str:
    """For an address in normal form: the same whether or not punctuation in its path is escaped, as crawlers differ."""
    path, mark, query = url.partition("?")
    return _ESCAPED_PUNCTUATION.sub(lambda escape: chr(int(escape[1], 16)), path) + mark + query


def file_url(path: str | Path) -> str:
    return normal_url(Path(path).absolute().as_uri())


def local_path(url: str) -> Path | None:
    """The file that a `file:` address names. None for any other address."""
    if not url.startswith("file:"):
        return None
    path = urlsplit(url).path
    return Path(url2pathname(path) if os.name == "nt" else os.fsdecode(unquote_to_bytes(path)))


def _host(name: str) -> str:
    if ":" in name:
        return f"[{name}]"
    return name if name.isascii() else name.encode("idna").decode()


def _escaped(text: str) -> str:
    return _ESCAPE.sub(_plainest_spelling, quote(text, safe=_NEVER_ESCAPED))


def _plainest_spelling(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if _UNRESERVED.match(character) else escape[0].upper()


def _without_dot_segments(path: str) -> str:
    kept: list[str] = []
    segments = path.removeprefix("/").split("/")
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    if segments[-1] in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept)
