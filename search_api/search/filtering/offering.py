"""Which filters would narrow a collection: those that some of its images pass, and not all."""

from collections.abc import Iterable
from typing import get_args

from search_api.query import Orientation, Size
from search_api.replies import Filters
from search_api.schema.entries import FILE_TYPES, ON_A_SITE, day_of, shape_label, site_label
from search_api.schema.sites import sites_of
from search_api.search.filtering.facets import narrowing_fields
from search_api.search.snapshot import Snapshot
from search_api.stores.match import EVERYTHING, Between, Label, Match

IMAGES_READ = 50  # for their sites, which cannot be counted all at once


def useful_filters(snapshot: Snapshot) -> Filters:
    total, types = snapshot.cached_count(EVERYTHING, FILE_TYPES)

    def narrows(matches: Iterable[Match]) -> bool:
        return any(0 < snapshot.cached_count(match)[0] < total for match in matches)

    days = (day_of(hit.document) for hit in snapshot.cached_search(Between("date", 1), 1))
    on_sites = Label(ON_A_SITE) if snapshot.manifest.has_facets else EVERYTHING
    sites = {site for hit in snapshot.cached_search(on_sites, IMAGES_READ) for site in sites_of(hit.document)}
    commonest = sorted((label for label in types if types[label] < total), key=lambda label: (-types[label], label))
    return Filters(
        dates=narrows(Between("date", day, day) for day in days),
        sizes=narrows(Label(shape_label(size)) for size in get_args(Size)),
        file_types=[label.removeprefix(FILE_TYPES) for label in commonest],
        orientations=narrows(Label(shape_label(shape)) for shape in get_args(Orientation)),
        sites=narrows(Label(site_label(site)) for site in sorted(sites)),
        fields=narrowing_fields(snapshot),
    )
