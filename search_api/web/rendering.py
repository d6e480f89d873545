"""Fills the templates. Everything is escaped, and a misspelt variable is an error."""

from collections.abc import Callable
from functools import partial
from importlib.resources import files
from urllib.parse import urlsplit

import jinja2
import xxhash
from starlette.responses import HTMLResponse

from search_api.query import UNFILED, Query
from search_api.replies import Image
from search_api.schema.facets import values_in
from search_api.web import addresses
from search_api.web.guard import ServeOptions
from search_api.web.publishing.describing import field_title, name_of
from search_api.web.publishing.filters import toggled
from taxonomy.access import MAIN_TITLE, is_link
from taxonomy.view import DEFAULT_VIEW

# Width over height in tenths, as far as browse.css has classes. The policy allows no inline style.
_SHAPES, _SMALL_SHAPES, _UNKNOWN_SHAPE = (5, 24), (9, 14), 13
_SMALL_SIDE = 240
_LARGE_SIDE = 600


class Renderer:
    def __init__(
        self, writable: bool, takes_uploads: bool, options: ServeOptions, title_of: Callable[[str], str]
    ) -> None:
        self.writable = writable
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader("search_api.web"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.filters.update(
            number="{:,}".format,
            counted=_counted,
            host=_host,
            segment=addresses.segment,
            web_address=addresses.web_address,
            shape=_shape,
            name=name_of,
            with_copies=_with_copies,
            sources=partial(
                addresses.picture_sources, live=options.live_pictures, enlarges=not options.thumbnails_only
            ),
            field_title=field_title,
            facet_values=values_in,
        )
        self._templates.tests.update(
            showable=self._templates.filters["sources"], small=_is_small, large=_is_large, link=is_link
        )
        self._templates.globals.update(
            search_link=addresses.search_link,
            listing_link=addresses.listing_link,
            in_view=addresses.in_view,
            toggled=toggled,
            site=options.site,
            writable=writable,
            takes_uploads=takes_uploads,
            title_of=title_of,
            MAIN_TITLE=MAIN_TITLE,
            edition=_static_edition(),
            DEFAULT_VIEW=DEFAULT_VIEW,
            UNFILED=UNFILED,
        )

    def page(self, template: str, status: int = 200, /, **context: object) -> HTMLResponse:
        context = {"query": Query(), "views": [], "sees": None, **context}
        return HTMLResponse(self._templates.get_template(f"{template}.html").render(context), status)


def _counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def _with_copies(images: list[Image]) -> list[list[Image]]:
    """Each image that is no near copy, followed by those that are copies of it."""
    groups: dict[str, list[Image]] = {}
    for image in images:
        groups.setdefault(image.copy_of or image.id, []).append(image)
    return list(groups.values())


def _shape(image: Image) -> int:
    if not (image.width and image.height):
        return _UNKNOWN_SHAPE
    narrowest, widest = _SMALL_SHAPES if _is_small(image) else _SHAPES
    return min(max(round(10 * image.width / image.height), narrowest), widest)


def _is_small(image: Image) -> bool:
    """Filling a tile would blur it, so it is shown whole."""
    return 0 < max(image.width, image.height) <= _SMALL_SIDE


def _is_large(image: Image) -> bool:
    """It is meant to fill its stage, even where only its thumbnail is at hand."""
    return max(image.width, image.height) >= _LARGE_SIDE


def _host(address: str) -> str:
    try:
        return (urlsplit(address).hostname or "").removeprefix("www.")
    except ValueError:
        return ""


def _static_edition() -> str:
    """Part of each style's and script's address, so that no browser keeps an old one after an upgrade."""
    assets = sorted(files("search_api.web").joinpath("static").iterdir(), key=str)
    return xxhash.xxh32_hexdigest(b"".join(asset.read_bytes() for asset in assets))
