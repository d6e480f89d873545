"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from annotator.errors import PicdexError

if TYPE_CHECKING:
    from indexer.options import Choices, FetchOptions
    from indexer.sources.base.read_options import ReadOptions

DEFAULT_STORE = "picdex-store"
DEFAULT_REJECTS = Path("picdex-rejects.jsonl")

StoreAddress = Annotated[
    str,
    Option(
        "--store",
        envvar="PICDEX_STORE",
        metavar="ADDRESS",
        help="A folder, http(s)://host:9200/NAME or opensearch+http(s)://host:9200/NAME.",
    ),
]
ViewName = Annotated[str, Option("--view", metavar="NAME", help="The directory to use.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Filters = Annotated[
    list[str] | None,
    Option(
        "--filter", metavar="FIELD=VALUE", help="Only this creator, license or value of a public column. Repeatable."
    ),
]

Sources = Annotated[
    list[str], Argument(metavar="SOURCE...", help="Files, folders, globs, fsspec addresses, or - for standard input.")
]
Columns = Annotated[
    list[str] | None, Option("--column", metavar="FIELD=NAME", help="Read a field from this column. Repeatable.")
]
Images = Annotated[str, Option("--images", metavar="DIR", help="The folder with the pictures of a table's rows.")]
Encoding = Annotated[str, Option("--encoding", metavar="NAME", help="Of CSV files, where it cannot be detected.")]
DateOrder = Annotated[Literal["dmy", "mdy"] | None, Option("--date-order", help="Of dates such as 01/02/2024.")]
Strict = Annotated[bool, Option("--strict", help="Fail, changing nothing, if any record or page is rejected.")]
Rejects = Annotated[Path, Option("--rejects", metavar="FILE", help="Where to list what was rejected.")]
Include = Annotated[
    list[str] | None,
    Option(
        "--include", metavar="WHAT", help="Also read `people` (names on faces) or `unpublished` items; '' for none."
    ),
]
FetchPictures = Annotated[
    bool, Option("--fetch-pictures", help="Download the pictures of images that have only a web address.")
]
FetchRate = Annotated[
    float | None, Option("--fetch-rate", min=0.01, metavar="N", help="Requests a second to one host. By default 5.")
]
AllowPrivate = Annotated[
    list[str] | None,
    Option("--allow-private", metavar="HOST", help="Fetch from this host too, though it is not public. Repeatable."),
]

Workers = Annotated[
    int | None,
    Option(
        "--workers",
        min=0,
        max=1024,
        metavar="N",
        help="Local Dask workers; 0 for no cluster. By default all cores for a large job, and none for a small one.",
    ),
]
Scheduler = Annotated[str, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")]
ScratchAddress = Annotated[
    str,
    Option(
        "--scratch",
        metavar="ADDRESS",
        help="An fsspec address for working files, which all workers reach. By default PICDEX_SCRATCH or a cache.",
    ),
]

Method = Annotated[Literal["default", "paper"] | None, Option("--method", help="`paper` follows the two papers.")]
Encoder = Annotated[
    str | None,
    Option("--encoder", envvar="PICDEX_ENCODER", metavar="NAME", help="A Hugging Face model, a folder, or `none`."),
]
Trust = Annotated[Literal["tags", "none"] | None, Option("--trust", help="`tags` keeps every tag whole and uncut.")]
Language = Annotated[
    str | None, Option("--language", metavar="CODE", help="The main language, such as `de`; '' to detect it again.")
]
Pixels = Annotated[
    bool | None,
    Option(
        "--pixels/--no-pixels", help="Look at the pictures too. By default, in a new collection that has their bytes."
    ),
]
PixelModel = Annotated[
    str | None, Option("--pixel-model", metavar="NAME", help="A SigLIP model on Hugging Face, or a folder with one.")
]
Words = Annotated[Path | None, Option("--words", metavar="FILE", help="Word lists, as `picdex words` prints them.")]
Public = Annotated[
    list[str] | None,
    Option("--public", metavar="NAME", help="Show this unmapped column to visitors. Repeatable; '' for none."),
]
ReplayUrl = Annotated[
    str | None, Option("--replay-url", metavar="URL", help="The service that replays archived pictures and pages.")
]


def filters(given: list[str] | None) -> tuple[str, ...]:
    """As a query spells them."""
    if bare := next((each for each in given or () if "=" not in each), None):
        raise PicdexError(f"--filter {bare}: write FIELD=VALUE, such as license=CC0")
    return tuple(each.replace("=", ":", 1) for each in given or ())


def read_options(
    store: str, rejects: Path, columns: list[str] | None, images: str, encoding: str, date_order: DateOrder
) -> "ReadOptions":
    from indexer.sources.base.read_options import ReadOptions, parse_columns

    own_files = tuple(str(Path(path).absolute()) for path in (store, rejects) if path)
    return ReadOptions(parse_columns(columns or ()), images, encoding, date_order or "", own_files)


def fetch_options(fetch: bool, rate: FetchRate, private_hosts: AllowPrivate) -> "FetchOptions | None":
    from indexer.options import FetchOptions

    if not fetch and (rate or private_hosts):
        raise PicdexError("--fetch-rate and --allow-private say how pictures are fetched: add --fetch-pictures")
    if wrong := [host for host in private_hosts or () if "/" in host]:
        raise PicdexError(f"--allow-private {wrong[0]}: give the host alone, as HOST or HOST:PORT")
    return FetchOptions(rate=rate or FetchOptions().rate, private_hosts=tuple(private_hosts or ())) if fetch else None


def choices(
    method: Method = None,
    encoder: Encoder = None,
    trust: Trust = None,
    words: Words = None,
    public: Public = None,
    replay_url: ReplayUrl = None,
    language: Language = None,
    pixels: Pixels = None,
    pixel_model: PixelModel = None,
    include: Include = None,
) -> "Choices":
    from msgspec import DecodeError, toml

    from indexer.options import Choices, WordLists
    from indexer.sources.base.read_options import parse_include
    from taxonomy.io.delimited import decode

    try:
        lists = toml.decode(decode(words.read_bytes()), type=WordLists) if words else None
    except DecodeError as error:
        raise PicdexError(f"{words}: {error}; `picdex words` prints the format") from error
    return Choices(
        method=method,
        encoder=encoder if encoder == "none" else _model_name(encoder),
        pixels=pixels,
        pixel_model=_model_name(pixel_model),
        trust_tags=None if trust is None else trust == "tags",
        language=language and language.lower(),
        words=lists,
        public=None if public is None else tuple(filter(None, public)),
        replay_url=replay_url,
        include=None if include is None else parse_include(include),
    )


def _model_name(name: str | None) -> str | None:
    """A folder must be found again from anywhere."""
    return str(Path(name).absolute()) if name and Path(name).is_dir() else name
