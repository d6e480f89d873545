"""Tells a site's furniture from its content by repetition, which no single page can show."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from msgspec import Struct

from indexer.pipeline.reading import Occurrence
from search_api.schema.sites import site_name

LEFT_OUT = "images repeated across a site"
FRAME, TEASER = "frame", "teaser"


class FurnitureSettings(Struct, frozen=True):
    """On how many of a site's pages an image must be to count as furniture."""

    frame_pages: int = 5  # on this many, and on `frame_share` of all, it is part of the site's frame
    frame_share: float = 0.5
    teaser_pages: int = 20  # on this many it is a teaser or an advert
    own_pages: int = 2  # it is still content where at most this many pages share its caption or its name


REPETITION = FurnitureSettings()


def without_furniture(
    occurrences: list[Occurrence], pages_by_site: Mapping[str, int], known_as: str = ""
) -> tuple[list[Occurrence], str]:
    """Of one image's occurrences, those where it is content; and the kind of furniture that it is elsewhere.

    A repeated image may still have a page of its own.
    """
    if len(occurrences) < REPETITION.frame_pages and not known_as:
        return occurrences, ""
    kept = [occurrence for occurrence in occurrences if not occurrence.record.segmented]
    by_site = defaultdict(list)
    for occurrence in occurrences:
        if occurrence.record.segmented:
            by_site[site_name(occurrence.record.texts.page_url)].append(occurrence)
    kinds = {site: known_as or _kind(on_site, pages_by_site.get(site, 0)) for site, on_site in by_site.items()}
    for site, on_site in by_site.items():
        kept += _on_own_pages(on_site, kinds[site] == FRAME) if kinds[site] else on_site
    return kept, FRAME if FRAME in kinds.values() else TEASER


def _kind(occurrences: list[Occurrence], pages_read: int) -> str:
    captures = {(occurrence.record.texts.page_url, occurrence.record.captured) for occurrence in occurrences}
    pages = len({page_url for page_url, _ in captures})
    if pages >= REPETITION.frame_pages and len(captures) >= REPETITION.frame_share * pages_read:
        return FRAME
    return TEASER if pages >= REPETITION.teaser_pages else ""


def _on_own_pages(occurrences: list[Occurrence], is_frame: bool) -> list[Occurrence]:
    """Where the image has a caption of its own or, unless it is a logo, where the page is named after it."""
    all_texts = {occurrence.record.texts for occurrence in occurrences}
    caption_pages = Counter(caption for caption, _ in {(texts.caption, texts.page_url) for texts in all_texts})
    named = {texts.page_url for texts in all_texts if texts.alt and texts.alt.casefold() in texts.page_title.casefold()}
    homes = set() if is_frame or len(named) > REPETITION.own_pages else named
    return [
        occurrence
        for occurrence in occurrences
        if (texts := occurrence.record.texts).page_url in homes
        or (texts.caption and caption_pages[texts.caption] <= REPETITION.own_pages)
    ]
