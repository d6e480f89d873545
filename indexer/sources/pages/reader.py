"""From a page's bytes to a record for each content image."""

from collections.abc import Callable, Iterator

from selectolax.lexbor import SelectolaxError

from annotator.errors import PicdexError
from annotator.texts import Texts
from indexer.record import Item, LeftOut, Page, Place, Record
from indexer.sources.base.addresses import absolute_url
from indexer.sources.base.dates import iso_date
from indexer.sources.pages import description
from indexer.sources.pages.blocks import Blocks
from indexer.sources.pages.description import (
    CAPTION_CHARACTERS,
    HEADING_CHARACTERS,
    Description,
    describe,
    split_credit,
)
from indexer.sources.pages.evidence import Evidence
from indexer.sources.pages.images import ICON_SIDE, Image, Leads, is_named_as_furniture, is_usable
from indexer.sources.pages.lightboxes import lightbox_caption
from indexer.sources.pages.lines import shorten, tidy
from indexer.sources.pages.metadata import Declared
from indexer.sources.pages.outline import Outline
from indexer.sources.pages.parsing import parse
from indexer.sources.pages.settings import PAGE

MAX_OTHER_URLS = 12
FURNITURE = "images that are page furniture"


# Gives the absolute address of a reference, from the page's base and the page.
Locate = Callable[[str, str, Outline], str]


def _on_the_web(reference: str, base: str, outline: Outline) -> str:
    return absolute_url(reference, base)


def read_page(
    data: bytes, url: str, place: Place, content_type: str = "", captured: str = "", locate: Locate = _on_the_web
) -> list[Item]:
    """The Page, then its records in the page's order. Raises PicdexError if the page is over a limit."""
    try:
        outline = Outline(parse(data, content_type))
        records = list(_PageReader(outline, url, place, captured, locate).records())
    except (SelectolaxError, ValueError) as error:
        raise PicdexError(f"the page cannot be parsed ({error})") from error
    left_out = {
        FURNITURE: outline.image_count - outline.without_address - len(records),
        "images with no address (embedded data or a placeholder)": outline.without_address,
    }
    return [Page(url), *records, *(LeftOut(what, count) for what, count in left_out.items() if count > 0)]


class _PageReader:
    def __init__(self, outline: Outline, url: str, place: Place, captured: str, locate: Locate) -> None:
        self._locate = locate
        self._outline = outline
        self._url = url
        self._place = place
        self._captured = captured
        metadata = outline.metadata
        self._base = absolute_url(metadata.base, url) or url
        self._title = shorten(tidy(metadata.page_title), HEADING_CHARACTERS)
        self._tags = metadata.tags
        self._date = iso_date(metadata.date)
        self._declared: dict[str, Declared] = {}
        for declared in metadata.images:
            if declared.caption or declared.credit or declared.license:
                self._declared.setdefault(locate(declared.address, self._base, outline), declared)

    def records(self) -> Iterator[Record]:
        outline = self._outline
        blocks = Blocks(outline)
        evidence = Evidence(outline, blocks, self._url)
        found: dict[str, tuple[Image, list[str], Description]] = {}
        for image in outline.images:
            if evidence.is_content(image) and (urls := self._urls(image, *evidence.link(image))):
                for_lightbox = lightbox_caption(image, evidence.link(image)[0] == "to_picture", outline.tree)
                said = describe(image, blocks, outline, for_lightbox)
                if urls[0] not in found or (said.caption and not found[urls[0]][2].caption):
                    found[urls[0]] = image, urls, said
        for image, urls, said in found.values():
            if len(found) == 1 and not said.comments and outline.story.main.prose < PAGE.photo_page_prose:
                said.comments = description.page_comments(outline)
            link = image.box.link
            title = image.attributes.get("title") or (link and link.attrs.get("title")) or ""
            is_a_ratio = max(image.width, image.height) <= ICON_SIDE  # or a placeholder's size
            width, height = (0, 0) if is_a_ratio else (image.width, image.height)
            yield self._record(urls, said, image.alt, title, width, height)
        if not found:
            yield from self._declared_record()

    def _urls(self, image: Image, leads: Leads, href: str) -> list[str]:
        offers = image.addresses()
        addresses = [address for _, address in offers[:MAX_OTHER_URLS]] + [image.address]
        if leads == "to_picture":
            addresses.insert(1 if offers and offers[0][0] >= PAGE.full_width else 0, href)
        return self._resolved(addresses)

    def _resolved(self, addresses: list[str]) -> list[str]:
        # Only a local page may name a local file.
        schemes = ("http:", "https:", self._url.partition(":")[0] + ":")
        urls = (self._locate(address, self._base, self._outline) for address in dict.fromkeys(addresses))
        return list(dict.fromkeys(url for url in urls if url.startswith(schemes) and url != self._url))

    def _declared_record(self) -> Iterator[Record]:
        """The picture that the page names as its own, where scripts would have put it in."""
        named = self._outline.metadata.named
        for declared in self._outline.metadata.images[:1]:
            address = declared.address
            if is_usable(address) and not is_named_as_furniture(address) and (urls := self._resolved([address])):
                summary = named.get("og:description") or named.get("description", "")
                yield self._record(urls, Description(text=_tidy(summary)), named.get("og:image:alt", ""), "", 0, 0)

    def _record(self, urls: list[str], said: Description, alt: str, title: str, width: int, height: int) -> Record:
        declared = next((self._declared[url] for url in urls if url in self._declared), Declared(""))
        caption, credit = (said.caption, "") if said.caption else split_credit(_tidy(declared.caption))
        return Record(
            self._place,
            Texts(
                page_url=self._url,
                title=_tidy(title),
                alt=_tidy(alt),
                caption=caption,
                text=said.text,
                tags=said.tags,
                comments=said.comments,
                heading=said.heading,
                page_title=self._title,
                page_tags=self._tags,
            ),
            image_url=urls[0],
            other_urls=tuple(urls[1:]),
            credit=said.credit or credit or _tidy(declared.credit),
            license=said.license or _tidy(declared.license),
            date=self._date,
            width=width,
            height=height,
            captured=self._captured,
            segmented=True,
        )


def _tidy(text: str) -> str:
    return shorten(tidy(text), CAPTION_CHARACTERS) if text else ""
