import gzip
import io
import random
import sys
import zipfile
import zlib
from itertools import accumulate

import brotli
import pytest

from indexer.record import Capture, LeftOut, Page, Record, Reject
from indexer.sources.pages.parsing import MAX_PAGE_BYTES
from indexer.sources.pictures.decoding import digest_of
from indexer.sources.warc.framing import MAX_RECORD_BYTES
from tests.indexer.sources.pages.making import (
    SITE,
    archive_items,
    bird_page,
    bird_record,
    http,
    of_kind,
    picture,
    warc_record,
    zipped,
)

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BIRDS = ["heron", "egret", "stork"]
PLAIN = [bird_record(bird) for bird in BIRDS]
GZIPPED = [zipped(record) for record in PLAIN]
both_forms = pytest.mark.parametrize("parts", [PLAIN, GZIPPED], ids=["plain", "gzipped"])


def birds(items):
    return [record.texts.heading for record in of_kind(Record, items)]


def offsets(items):
    return [reject.place.position for reject in of_kind(Reject, items)]


def wacz(data, compression=zipfile.ZIP_STORED):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", compression) as package:
        package.writestr("datapackage.json", "{}")
        package.writestr("archive/data.warc.gz", data)
    return output.getvalue()


def arc_records():
    description = b"1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n"
    yield b"filedesc://a.arc 0.0.0.0 20200517100000 text/plain %d\n%s\n" % (len(description), description)
    for bird in BIRDS:
        block = http(bird_page(bird))
        yield f"{SITE}/{bird} 127.0.0.1 20200517100000 text/html {len(block)}\n".encode() + block + b"\n"


def chunked(body):
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:20], body[20:], b""))


@pytest.mark.parametrize(
    "data",
    [
        b"".join(PLAIN),
        b"".join(GZIPPED),
        zipped(b"".join(PLAIN)),
        b"".join(arc_records()),
        b"".join(map(zipped, arc_records())),
        wacz(b"".join(GZIPPED)),
        wacz(b"".join(GZIPPED), zipfile.ZIP_DEFLATED),
    ],
    ids=["warc", "warc.gz", "gzipped whole", "arc", "arc.gz", "wacz", "deflated wacz"],
)
def test_every_form_gives_the_same_records(data):
    items = archive_items(data)
    assert birds(items) == BIRDS
    assert not of_kind(Reject, items)
    first = of_kind(Record, items)[0]
    assert (first.texts.page_url, first.captured) == (f"{SITE}/heron", "2020-05-17T10:00:00Z")
    positions = [record.place.position for record in of_kind(Record, items)]
    assert positions == sorted(set(positions))


@pytest.mark.parametrize(
    ("headers", "encode"),
    [
        (b"Content-Encoding: gzip\r\n", gzip.compress),
        (b"content-encoding: br\r\n", brotli.compress),
        (b"Content-Encoding: zstd\r\n", zstd.compress),
        (b"Content-Encoding: gzip, ZSTD\r\n", lambda body: zstd.compress(gzip.compress(body))),
        (b"Content-Encoding: deflate\r\n", zlib.compress),
        (b"Transfer-Encoding: chunked\r\n", chunked),
        (b"Transfer-Encoding: chunked\r\nContent-Encoding: gzip\r\n", lambda body: chunked(gzip.compress(body))),
        (b"Transfer-Encoding: chunked\r\nContent-Encoding: br\r\n", bytes),
        (b"X-Note: Birds\x99\r\n", bytes),
    ],
)
def test_bodies_are_decoded(headers, encode):
    record = warc_record(f"<{SITE}/>", http(encode(bird_page("heron")), headers=headers), headers=b"X-Note: \x99\r\n")
    assert birds(archive_items(record)) == ["heron"]


def test_only_successful_responses_are_read_and_the_rest_counted():
    data = b"".join(
        [
            warc_record(f"{SITE}/a", http(bird_page("heron"), status="404 Not Found")),
            warc_record(f"{SITE}/b", http(bird_page("egret"), status="301 Moved")),
            warc_record(f"{SITE}/c", http(b"p {}", "text/css")),
            warc_record(f"{SITE}/d", b"GET / HTTP/1.1\r\n\r\n", "request"),
            warc_record(f"{SITE}/e", bird_page("stork"), "resource", b"Content-Type: text/html\r\n"),
        ]
    )
    items = archive_items(data)
    assert birds(items) == ["stork"]
    assert {passed.what: passed.count for passed in of_kind(LeftOut, items)} == {
        "unsuccessful responses": 2,
        "responses that are neither page nor picture": 1,
    }


@pytest.mark.parametrize("content_type", ["image/png", "text/plain"])
def test_a_revisit_names_the_digest_of_its_original(content_type):
    digest = b"WARC-Payload-Digest: sha256:abc\r\n"
    original, revisit = archive_items(
        warc_record(f"{SITE}/a.png", http(picture(), content_type), headers=digest)
        + warc_record(f"{SITE}/b.png", http(b"", "image/png"), "revisit", digest)
    )
    assert (original.digest, original.picture.digest, original.picture.width) == (
        "sha256:abc",
        digest_of(picture()),
        120,
    )
    assert revisit == Capture(f"{SITE}/b.png", "sha256:abc", "2020-05-17T10:00:00Z", None)


@both_forms
def test_a_cut_anywhere_in_the_last_record_is_reported_with_its_offset(parts):
    start = len(parts[0] + parts[1])
    for kept in range(1, len(parts[2]) - 4):
        items = archive_items(b"".join(parts)[: start + kept])
        (reject,) = of_kind(Reject, items)
        assert birds(items) == BIRDS[:2]
        assert str(reject.place) == f"crawl.warc, offset {start}"
        assert "cut short" in reject.reason


@both_forms
@pytest.mark.parametrize("damaged", range(2))
def test_a_record_cut_in_the_middle_of_a_file_costs_only_itself(parts, damaged):
    parts = [part[:-90] if n == damaged else part for n, part in enumerate(parts)]
    items = archive_items(b"".join(parts))
    assert birds(items) == [bird for n, bird in enumerate(BIRDS) if n != damaged]
    assert offsets(items) == [[0, *accumulate(map(len, parts))][damaged]]


@both_forms
@pytest.mark.parametrize("before", range(3))
def test_junk_between_records_costs_none(parts, before):
    items = archive_items(b"".join([*parts[:before], b"\0junk" * 50, *parts[before:]]))
    assert birds(items) == BIRDS
    assert offsets(items) == [len(b"".join(parts[:before]))]


def test_a_changed_byte_in_a_gzipped_record_never_passes_or_spreads():
    for position in range(10, len(GZIPPED[1])):
        damaged = bytearray(GZIPPED[1])
        damaged[position] ^= 0xFF
        items = archive_items(GZIPPED[0] + damaged + GZIPPED[2])
        assert (birds(items), offsets(items)) == (["heron", "stork"], [len(GZIPPED[0])])


def test_a_wacz_that_lost_its_end_gives_what_remains():
    items = archive_items(wacz(b"".join(GZIPPED))[:-250])
    assert birds(items) == BIRDS[:2]
    assert "WACZ" in of_kind(Reject, items)[0].reason


@pytest.mark.parametrize("data", [b"", b"id,caption\n1,Heron\n", zipped(b"hello"), b"PK\x05\x06" + bytes(18)])
def test_a_file_that_is_no_archive_is_one_reject(data):
    (reject,) = archive_items(data)
    assert reject.place.file == "crawl.warc"


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: http(b"\x1f\x8bnot gzip", headers=b"Content-Encoding: gzip\r\n"), "damaged"),
        (lambda: http(b"\x1f\x9d\x90packed", headers=b"Content-Encoding: compress\r\n"), "Content-Encoding compress"),
        (lambda: http(picture()[:60], "image/png"), "picture"),
        (lambda: http(gzip.compress(bytes(MAX_PAGE_BYTES + 1), 1), headers=b"Content-Encoding: gzip\r\n"), "32 MB"),
        (
            lambda: http(brotli.compress(bytes(MAX_PAGE_BYTES + 1), quality=1), headers=b"Content-Encoding: br\r\n"),
            "32 MB",
        ),
        (lambda: http(bytes(MAX_RECORD_BYTES), "image/png"), "128 MB"),
        (lambda: http(b"<div>" * 100_000), "nested"),
    ],
)
def test_a_bad_response_costs_only_itself(make, reason):
    items = archive_items(PLAIN[0] + warc_record(f"{SITE}/bad", make()) + PLAIN[2])
    (reject,) = of_kind(Reject, items)
    assert birds(items) == ["heron", "stork"]
    assert reject.place.position == len(PLAIN[0])
    assert reject.reason.startswith(f"{SITE}/bad: ")
    assert reason in reject.reason


def test_a_page_that_the_crawler_cut_is_read_and_reported():
    items = archive_items(warc_record(SITE, http(bird_page("heron")[:60]), headers=b"WARC-Truncated: length\r\n"))
    assert (birds(items), offsets(items)) == (["heron"], [0])


@pytest.mark.parametrize("shares", [2, 3, 5])
def test_shares_add_up_to_the_whole(shares):
    data = b"".join(GZIPPED * 3)[:-30]
    split = [item for share in range(shares) for item in archive_items(data, share, shares)]
    assert sorted(map(repr, split)) == sorted(map(repr, archive_items(data)))


def test_stretches_of_a_mangled_archive_lose_no_page_and_hide_no_damage():
    chance, whole = random.Random(1), b"".join(GZIPPED * 3)
    for _ in range(150):
        start, shares = chance.randrange(len(whole)), chance.randint(2, 12)
        data = whole[:start] + chance.randbytes(3) + whole[start + chance.choice([0, 3, 40]) :]
        split, items = [item for n in range(shares) for item in archive_items(data, n, shares)], archive_items(data)
        assert sorted(birds(split)) == sorted(birds(items))
        assert bool(of_kind(Reject, split)) == bool(of_kind(Reject, items))


@pytest.mark.parametrize("whole", [b"".join(PLAIN), b"".join(arc_records()), wacz(b"".join(GZIPPED))], ids=len)
def test_mangled_archives_never_crash(whole):
    chance = random.Random(0)
    for _ in range(400):
        start = chance.randrange(len(whole))
        items = archive_items(whole[:start] + chance.randbytes(3) + whole[start + chance.choice([0, 3, 3, 40]) :])
        assert len(of_kind(Page, items)) >= 2 or of_kind(Reject, items)
