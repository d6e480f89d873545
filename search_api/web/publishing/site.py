"""The name, logo and footer that the owner gives the web page."""

from pathlib import Path

from msgspec import Struct

from annotator.errors import PicdexError

MAX_LOGO_BYTES = 2 << 20
_LOGO_TYPES = {
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
    ".gif": "image/gif",
}


class Logo(Struct, frozen=True):
    content: bytes
    media_type: str

    @staticmethod
    def read(path: Path) -> "Logo":
        if path.suffix.lower() not in _LOGO_TYPES or not path.is_file():
            raise PicdexError(f"{path} is no logo: give an SVG, PNG, JPEG, WebP or GIF file.")
        if path.stat().st_size > MAX_LOGO_BYTES:
            raise PicdexError(f"{path} is larger than {MAX_LOGO_BYTES >> 20} MB: save the logo smaller.")
        return Logo(path.read_bytes(), _LOGO_TYPES[path.suffix.lower()])


class Site(Struct, frozen=True):
    """What is left empty is picdex's own. The footer is plain text, in which web and mail addresses become links."""

    name: str = ""
    logo: Logo | None = None
    footer: str = ""
