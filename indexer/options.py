"""What a run may be asked to do differently, and what it reports."""

import os

from msgspec import Struct, structs

from annotator.settings import DEFAULT_ENCODER, Method, Settings
from search_api.schema.manifest import KnownIndex, Manifest


class WordLists(Struct, frozen=True, forbid_unknown_fields=True):
    banned: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()
    synonyms: tuple[tuple[str, ...], ...] = ()


class Choices(Struct, frozen=True, kw_only=True):
    """Choices that stay with the collection. None keeps what it has."""

    method: Method | None = None
    encoder: str | None = None
    trust_tags: bool | None = None
    language: str | None = None
    pixels: bool | None = None
    pixel_model: str | None = None  # naming one turns pixels on
    words: WordLists | None = None
    public: tuple[str, ...] | None = None
    replay_url: str | None = None
    include: tuple[str, ...] | None = None
    enriched: dict[str, KnownIndex] | None = None

    def applied_to(self, manifest: Manifest | None) -> Manifest:
        first = Settings(pixels=self.method != "paper" and os.environ.get("PICDEX_PIXELS") != "0")
        manifest = manifest or Manifest(
            revision="", generation="", settings=first, model="", lexicon="", views={}, fitted_at="", fitted_on=0
        )
        given = {name: value for name, value in structs.asdict(self).items() if value is not None}
        if words := given.pop("words", None):
            given |= structs.asdict(words)
        if self.encoder not in (None, manifest.settings.encoder):
            given["encoder_revision"] = ""
        if self.pixel_model:
            given = {"pixels": True} | given
        if self.pixel_model not in (None, manifest.settings.pixel_model):
            given["pixel_revision"] = ""
        if self.encoder is not None:
            given["encoder_chosen_by"] = "user" if self.encoder == DEFAULT_ENCODER else ""
        settings = {name: given.pop(name) for name in Settings.__struct_fields__ if name in given}
        return structs.replace(manifest, settings=Settings(**structs.asdict(manifest.settings) | settings), **given)


class FetchOptions(Struct, frozen=True, kw_only=True):
    """How pictures are downloaded for images that have only an address."""

    rate: float = 5.0  # requests a second to one host
    private_hosts: tuple[str, ...] = ()  # HOST or HOST:PORT; these need not be public
    most_bytes: int = 32 << 20
    seconds: float = 30.0  # for one request, with all of its answer
    connect_seconds: float = 10.0
    redirects: int = 5
    failures_in_a_row: int = 10  # after which a host is left alone for the rest of the run
    connections: int = 16
    retries_stored: bool = True  # also fetch for stored images that this run does not change
    decoders: int = 2  # threads


class IndexOptions(Struct, frozen=True, kw_only=True):
    replace: bool = False
    force: bool = False  # go on though much would be removed or overwritten
    dry_run: bool = False  # count what would change, and change nothing
    strict: bool = False  # fail at any reject
    refit: bool | None = None  # None: when the collection has outgrown its model
    allow_empty: bool = False  # input with no image is no failure, if there is a collection
    fetch: FetchOptions | None = None  # None: no picture is downloaded
    choices: Choices = Choices()


class TableUse(Struct):
    """What the columns of these tables became."""

    names: list[str]
    fields: dict[str, list[str]]  # each field's columns
    public: list[str]  # other columns that visitors see
    private: list[str]
    remembered: str  # the options that came from an earlier run


class Sighting(Struct, frozen=True):
    """What came of looking at the pictures that had not been seen."""

    seen: int = 0  # images
    unreadable: int = 0  # images whose thumbnail is missing or damaged
    obstacle: str = ""  # why the picture model could not be had, with the cures


class Summary(Struct, kw_only=True):
    images: int  # in the collection now
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    merged: int = 0  # records that showed an image which another record showed too
    pages: int = 0
    rejected: int = 0
    left_out: dict[str, int] = {}  # by reason
    fetched: int = 0  # pictures
    not_fetched: int = 0
    to_fetch: int = 0  # counted only in a dry run
    pictures: Sighting = Sighting()
    refitted: bool = False
    chosen_encoder: str = ""  # if the fit chose one for the collection's language
    resumed_tasks: int = 0
    removed: int = 0  # counted only in a dry run
    without_keywords: int = 0  # of the images that the run annotated: all of them after a refit
    tables: list[TableUse] = []
    refusal: str = ""  # of a dry run: why the run itself would be refused
    lost: list[str] = []  # what a rebuild could not save of a damaged store
