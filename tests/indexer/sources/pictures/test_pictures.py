import struct
import zlib
from io import BytesIO

import pytest
from PIL import Image, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from annotator.errors import PicdexError
from indexer.sources.base.addresses import file_url
from indexer.sources.pictures.decoding import THUMBNAIL_SIDE, local_picture, read_picture
from tests.indexer.sources.reading import picture, read, save

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/"
 photoshop:Credit="River Trust">
<dc:description><rdf:Alt><rdf:li>A café</rdf:li><rdf:li xml:lang="de">Ein Lokal</rdf:li></rdf:Alt></dc:description>
<dc:subject><rdf:Bag><rdf:li>terrace</rdf:li><rdf:li>night</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta>""".encode()


def exif_with(**tags):
    exif = Image.Exif()
    exif.update({Base[name]: value for name, value in tags.items()})
    return exif


def with_iptc(jpeg, entries):
    block = b"".join(struct.pack(">BBBH", 0x1C, 2, number, len(value)) + value for number, value in entries)
    segment = (
        b"Photoshop 3.0\0" + b"8BIM\x04\x04\0\0" + struct.pack(">I", len(block)) + block + b"\0" * (len(block) % 2)
    )
    return jpeg[:2] + b"\xff\xed" + struct.pack(">H", len(segment) + 2) + segment + jpeg[2:]


@pytest.mark.parametrize(
    ("kind", "size"), [("JPEG", (1200, 600)), ("WEBP", (120, 60)), ("PNG", (800, 400)), ("TIFF", (80, 40))]
)
def test_a_thumbnail_is_upright_and_holds_no_metadata(kind, size):
    exif = exif_with(Orientation=6, Artist="A private name")
    exif.get_ifd(IFD.GPSInfo)[GPS.GPSMapDatum] = "A private place"
    image, output = Image.new("RGB", size, "blue"), BytesIO()
    image.paste("red", (0, 0, size[0] // 2, size[1]))
    image.save(output, kind, exif=exif.tobytes(), xmp=XMP)
    result = read_picture(output.getvalue())
    thumbnail = Image.open(BytesIO(result.thumbnail))
    assert (result.height, result.width) == size
    assert thumbnail.height == 2 * thumbnail.width == min(size[0], THUMBNAIL_SIDE)
    assert thumbnail.getpixel((5, 5))[0] > 200  # the left half is now on top
    assert not {"exif", "xmp", "icc_profile"} & {key for key, value in thumbnail.info.items() if value}
    assert b"private" not in result.thumbnail


@pytest.mark.parametrize(
    ("mode", "kind", "colour", "shown"),
    [
        ("CMYK", "JPEG", (0, 255, 255, 0), (255, 0, 0, 255)),
        ("I;16", "PNG", 32768, (128, 128, 128, 255)),
        ("LA", "PNG", (200, 100), (200, 200, 200, 100)),
        ("1", "TIFF", 1, (255, 255, 255, 255)),
        ("RGB", "GIF", (0, 0, 255), (0, 0, 255, 255)),
    ],
)
def test_colours_survive(mode, kind, colour, shown):
    thumbnail = Image.open(BytesIO(read_picture(picture((900, 30), colour, kind, mode)).thumbnail))
    assert thumbnail.convert("RGBA").getpixel((3, 3)) == pytest.approx(shown, abs=8)


def test_a_small_bare_webp_is_its_own_thumbnail_but_not_with_anything_appended():
    data = picture(kind="WEBP")
    assert read_picture(data).thumbnail == data
    assert b"secret" not in read_picture(data + b"secret").thumbnail


def test_svg_has_a_size_and_no_thumbnail():
    result = read_picture(b'<?xml version="1.0"?>\n<!-- a -->\n<svg stroke-width="2" width="30px" height="20"/>')
    assert (result.file_type, result.width, result.height, result.thumbnail) == ("svg", 30, 20, b"")


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_too_many_pixels_are_refused_before_decoding(side):
    data = picture(kind="PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(PicdexError, match="too many pixels"):
        read_picture(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


def test_a_page_cannot_reach_outside_its_folder(tmp_path):
    inside, outside = save(tmp_path / "site/a.jpg", picture()), save(tmp_path / "site-private/b.jpg", picture())
    (tmp_path / "site/link.jpg").symlink_to(outside)
    root = str(tmp_path / "site")
    assert local_picture(file_url(inside), root).width == 60
    for name in ("link.jpg", "../site-private/b.jpg", "%2e%2e/site-private/b.jpg", "missing.jpg", "a%00.jpg"):
        assert local_picture(f"{file_url(root)}/{name}", root) is None


def test_a_folder_of_pictures_gives_their_own_words(tmp_path):
    exif = exif_with(ImageDescription="Une église".encode(), XPKeywords="spire;bell\0".encode("utf-16-le"))
    exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = "2021:03:25 14:05:09"
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Description", "A chart")
    iptc = [(120, "Le château en été".encode("cp1252")), (25, b"castle"), (25, b"summer"), (55, b"19990517")]
    save(tmp_path / "1.jpg", picture(xmp=XMP, exif=exif_with(ImageDescription="An older caption")))
    save(tmp_path / "2.JPG", with_iptc(picture(), iptc))
    save(tmp_path / "3.jpg", picture(exif=exif))
    save(tmp_path / "4.png", picture(kind="PNG", pnginfo=notes))
    save(tmp_path / "5.jpg", picture(exif=exif_with(ImageDescription="OLYMPUS DIGITAL CAMERA   "), xmp=b"<broken"))
    save(tmp_path / "6.jpg", picture())
    save(tmp_path / "6.xmp", XMP)
    save(tmp_path / "7.jpg", picture((400, 400))[:900])
    result = read(tmp_path)
    assert [(record.texts.caption, record.texts.tags, record.date, record.credit) for record in result.records] == [
        ("A café", ("terrace", "night"), "", "River Trust"),
        ("Le château en été", ("castle", "summer"), "1999-05-17", ""),
        ("Une église", ("spire", "bell"), "2021-03-25T14:05:09", ""),
        ("A chart", (), "", ""),
        ("", (), "", ""),
        ("A café", ("terrace", "night"), "", "River Trust"),
    ]
    assert [(reject.place.file[-5:], "damaged" in reject.reason) for reject in result.rejects] == [("7.jpg", True)]


def test_a_camera_folder_with_raw_files_and_sidecars(tmp_path):
    save(tmp_path / "A.JPG", picture())
    save(tmp_path / "A.CR2", b"II*\0 raw sensor data")
    save(tmp_path / "A.XMP", XMP)
    save(tmp_path / "b.svg", "<svg/>")
    save(tmp_path / "b.xmp", XMP)
    result = read(tmp_path)
    assert [record.texts.caption for record in result.records] == ["A café", "A café"]
    assert (result.rejects, result.passed) == ([], 3)
