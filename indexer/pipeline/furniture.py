"""Tells a site's furniture from its content by repetition, which no single page can show."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from indexer.pipeline.reading import Sighting
from indexer.record import Record
from indexer.sources.pages.images import ICON_SIDE
from search_api.schema.sites import site_name

LEFT_OUT = "images repeated across a site"
# On half of a site's pages an image is part of its frame. On fewer, but still many, it is a teaser or an advert.
FRAME, TEASER = "frame", "teaser"
FRAME_PAGES, FRAME_SHARE = 5, 0.5
TEASER_PAGES = 20
FEW_PAGES = 2


def is_speck(record: Record) -> bool:
    """A page need not declare a pixel's size, but its bytes give it away."""
    picture, texts = record.picture, record.texts
    if not record.segmented or picture is None or texts.alt or texts.caption:
        return False
    return 0 < min(picture.width, picture.height) <= ICON_SIDE


def without_furniture(
    sightings: list[Sighting], pages_by_site: Mapping[str, int], known_as: str = ""
) -> tuple[list[Sighting], str]:
    """Of one image's sightings, those where it is content; and the kind of furniture that it is elsewhere.

    A repeated image may still have a page of its own.
    """
    if len(sightings) < FRAME_PAGES and not known_as:
        return sightings, ""
    kept = [sighting for sighting in sightings if not sighting.record.segmented]
    by_site = defaultdict(list)
    for sighting in sightings:
        if sighting.record.segmented:
            by_site[site_name(sighting.record.texts.page_url)].append(sighting)
    kinds = {site: known_as or _kind(on_site, pages_by_site.get(site, 0)) for site, on_site in by_site.items()}
    for site, on_site in by_site.items():
        kept += _at_home(on_site, kinds[site] == FRAME) if kinds[site] else on_site
    return kept, FRAME if FRAME in kinds.values() else TEASER


def _kind(sightings: list[Sighting], pages_read: int) -> str:
    captures = {(sighting.record.texts.page_url, sighting.record.captured) for sighting in sightings}
    pages = len({page_url for page_url, _ in captures})
    if pages >= FRAME_PAGES and len(captures) >= FRAME_SHARE * pages_read:
        return FRAME
    return TEASER if pages >= TEASER_PAGES else ""


def _at_home(sightings: list[Sighting], is_frame: bool) -> list[Sighting]:
    """Where the image has a caption of its own or, unless it is a logo, where the page is named after it."""
    all_texts = {sighting.record.texts for sighting in sightings}
    caption_pages = Counter(caption for caption, _ in {(texts.caption, texts.page_url) for texts in all_texts})
    named = {texts.page_url for texts in all_texts if texts.alt and texts.alt.casefold() in texts.page_title.casefold()}
    homes = set() if is_frame or len(named) > FEW_PAGES else named
    return [
        sighting
        for sighting in sightings
        if (texts := sighting.record.texts).page_url in homes
        or (texts.caption and caption_pages[texts.caption] <= FEW_PAGES)
    ]
