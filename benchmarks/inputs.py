"""Large inputs, recombined from the data sets. They serve for timing only: their texts mean nothing together."""

import gzip
import json
import random
import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from benchmarks.common import load_records

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_IMAGE_TEXT = re.compile(rb' alt="(?=[^"])|<figcaption[^>]*>')


def recombined_records(data: Path, count: int, first: int = 0) -> Iterator[dict[str, Any]]:
    """Distinct records of about 50 words. Two are made-up names, so the vocabulary grows by Heaps' law."""
    titles = [record["title"] for record in load_records(data / "tate")]
    captions = [line for record in load_records(data / "coco-long") for line in record["text"].split("\n")]
    texts = [record["text"] for record in load_records(data / "dmoz")]
    tags = [record["tags"][:12] for record in load_records(data / "social20")]
    chance = random.Random(first)
    for number in range(first, first + count):
        yield {
            "id": f"r{number}",
            "image_url": f"https://img{number % 50}.example/{number}.jpg",
            "title": chance.choice(titles),
            "caption": " ".join(chance.sample(captions, chance.choice((1, 2)))),
            "text": f"{chance.choice(texts)} {_rare_word(chance).title()}.",
            "tags": [*chance.choice(tags), _rare_word(chance)],
        }


def text_of(record: dict[str, Any]) -> str:
    return ". ".join([record["title"], record["caption"], record["text"], *record["tags"]])


def records_file(data: Path, folder: Path, count: int, first: int = 0) -> Path:
    path = folder / f"records-{first}-{count}.jsonl.gz"
    if not path.exists():
        with gzip.open(path.with_suffix(".part"), "wt", compresslevel=3) as file:
            file.writelines(json.dumps(record) + "\n" for record in recombined_records(data, count, first))
        path.with_suffix(".part").rename(path)
    return path


def distinct_pages(data: Path, count: int) -> Iterator[tuple[str, bytes]]:
    """The news pages over and over, each time with every address on a host of its own.

    Each alt text and caption starts with a made-up name, so that no two are alike and the vocabulary grows.
    """
    from warcio.archiveiterator import ArchiveIterator

    with (data / "news" / "pages.warc.gz").open("rb") as file:
        pages = [
            (record.rec_headers["WARC-Target-URI"], record.content_stream().read())
            for record in ArchiveIterator(file)
            if record.rec_type == "response"
        ]
    chance = random.Random(0)
    for number in range(count):
        url, html = pages[number % len(pages)]
        html = _IMAGE_TEXT.sub(lambda start: start[0] + f"{_rare_word(chance).title()} ".encode(), html)
        host = f"https://copy{number // len(pages)}."
        yield url.replace("https://", host), html.replace(b"https://", host.encode())


def archive_file(data: Path, folder: Path, count: int) -> Path:
    from warcio.statusandheaders import StatusAndHeaders
    from warcio.warcwriter import WARCWriter

    path = folder / f"pages-{count}.warc.gz"
    if not path.exists():
        with path.with_suffix(".part").open("wb") as file:
            writer = WARCWriter(file)
            for url, html in distinct_pages(data, count):
                headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html; charset=utf-8")], "HTTP/1.1")
                writer.write_record(writer.create_warc_record(url, "response", BytesIO(html), http_headers=headers))
        path.with_suffix(".part").rename(path)
    return path


def _rare_word(chance: random.Random) -> str:
    # A Pareto rank with this exponent gives a vocabulary of about n ** 0.8 after n draws.
    rank = int(min(chance.paretovariate(0.25), 1e15)) + len(_SYLLABLES) ** 2
    word = ""
    while rank:
        rank, digit = divmod(rank, len(_SYLLABLES))
        word += _SYLLABLES[digit]
    return word
