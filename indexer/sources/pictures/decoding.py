"""A picture's digest, true size and thumbnail, from its bytes."""

import base64
import hashlib
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from io import BytesIO
from pathlib import Path

from fsspec.implementations.local import LocalFileSystem
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from annotator.errors import PicdexError
from indexer.record import Picture
from indexer.sources.base.addresses import local_path
from indexer.sources.base.files import SourceFile, readable
from search_api.schema.file_types import TYPE_BY_DECODER

THUMBNAIL_SIDE = 400
MAX_PICTURE_BYTES = 512 << 20
MAX_PIXELS = 250_000_000
MAX_DECODED_PIXELS = 128_000_000  # JPEG is decoded at a fraction of its size, other formats whole

_SMALL_SIDE = 256
_STRIP_PIXELS = 4_000_000
_COPIED_WHOLE_PIXELS = 16_000_000
_SIDEWAYS = (5, 6, 7, 8)
_REUSED_WEBP_BYTES = 40_000
_SVG = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>[\s\]>]*)*(<svg\b[^>]*>)")
_HEIF_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")


def digest_of(data: bytes) -> str:
    """The SHA-1 of the bytes as WARC files spell it, so that a revisit record finds its picture."""
    return "sha1:" + base64.b32encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()


def read_picture(data: bytes, side: int = THUMBNAIL_SIDE) -> Picture:
    """Digest, size, type and thumbnail. Raises PicdexError if the picture is damaged or over a limit."""
    if svg := _SVG.match(data[:8192]):
        return Picture(digest_of(data), *_svg_size(svg[1]), "svg", b"")
    if _is_heif(data) and not reads_heic():
        return Picture(digest_of(data), 0, 0, "heic", b"")
    with opened_picture(data) as image:
        width, height = image.size
        file_type = TYPE_BY_DECODER.get(image.format or "", "jpg")  # Pillow calls a JPEG of several frames MPO
        scale = side / max(width, height)
        image.draft(None, (max(1, round(width * scale)), max(1, round(height * scale))))
        if width * height > MAX_PIXELS or image.width * image.height > MAX_DECODED_PIXELS:
            raise PicdexError(f"the picture has too many pixels ({width} x {height}); save it smaller")
        image.load()
        if scale >= 1 and _is_bare_webp(data):
            return Picture(digest_of(data), width, height, file_type, data)
        if _orientation(image) in _SIDEWAYS:
            width, height = height, width
        return Picture(digest_of(data), width, height, file_type, _thumbnail(image, side))


def local_picture(file_url: str, root: str) -> Picture | None:
    """None if the file is missing or outside `root`, also by way of a link. Raises PicdexError if it is damaged."""
    path = local_path(file_url)
    if path is None or not root:
        return None
    try:
        path = path.resolve()
        if not path.is_relative_to(Path(root).resolve()):
            return None
    except (OSError, ValueError, RuntimeError):  # a null byte in the name, or a loop of links
        return None
    file = SourceFile(LocalFileSystem(), str(path), readable(str(path)), file_url)
    if (size := file.size_now()) is None:
        return None
    check_picture_bytes(size)
    with file.open_raw() as stream:
        data = stream.read()
    return read_picture(data)


def check_picture_bytes(size: int) -> None:
    if size > MAX_PICTURE_BYTES:
        raise PicdexError(f"the picture is larger than {MAX_PICTURE_BYTES >> 20} MB; save it smaller")


@contextmanager
def opened_picture(data: bytes, decoders: Iterable[str] = TYPE_BY_DECODER) -> Iterator[Image.Image]:
    """Opens a picture's bytes. Whatever a decoder raises inside the block becomes a PicdexError."""
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow takes no limit for a single call
    formats = ["HEIF"] if _is_heif(data) and reads_heic() else [name for name in decoders if name != "HEIF"]
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(BytesIO(data), formats=formats) as image:
            yield image
    except PicdexError:
        raise
    except UnidentifiedImageError:
        raise PicdexError("not a picture in a format that picdex reads") from None
    except Image.DecompressionBombError:
        raise PicdexError("the picture has too many pixels; save it smaller") from None
    except Exception as error:  # Pillow's decoders raise many kinds on damaged bytes
        raise PicdexError(f"the picture is damaged ({error})") from None


@cache
def reads_heic() -> bool:
    """Whether the `heic` extra is installed. If so, Pillow opens such files from now on."""
    try:
        from pillow_heif import register_heif_opener
    except ImportError:
        return False
    register_heif_opener(depth_images=False, aux_images=False)
    return True


def _is_heif(data: bytes) -> bool:
    return data[4:12] in _HEIF_BRANDS and b"avif" not in data[:32]


def _orientation(image: Image.Image) -> object:
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # damaged metadata does not spoil the pixels
        return None


def _thumbnail(image: Image.Image, side: int) -> bytes:
    orientation, profile = _orientation(image), image.info.get("icc_profile")
    image = _reduced(image, side) if image.width * image.height > _COPIED_WHOLE_PIXELS else _in_plain_mode(image)
    image.thumbnail((side, side), Image.Resampling.HAMMING)
    image = _in_srgb(image, profile)
    # A new image holds pixels alone, so nothing else can reach the output.
    bare = Image.frombytes(image.mode, image.size, image.tobytes())
    if orientation:
        bare.getexif()[ExifTags.Base.Orientation] = orientation
        ImageOps.exif_transpose(bare, in_place=True)
    output = BytesIO()
    # A small picture is enlarged, for visitors and for the picture model, and its flaws with it.
    bare.save(output, "WEBP", quality=92 if max(bare.size) <= _SMALL_SIDE else 75, method=1)
    return output.getvalue()


def _in_plain_mode(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        image = image.convert("I").point(lambda level: level / 256).convert("L")
    if image.has_transparency_data:
        return image.convert("RGBA")
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("L" if image.mode == "1" else "RGB")


def _reduced(image: Image.Image, side: int) -> Image.Image:
    """At about twice a thumbnail's size. Strip by strip, since converting and scaling each copy all that they get."""
    factor = max(1, max(image.size) // (2 * side))
    rows = max(1, _STRIP_PIXELS // image.width // factor) * factor
    strips = [
        _in_plain_mode(image.crop((0, top, image.width, min(top + rows, image.height)))).reduce(factor)
        for top in range(0, image.height, rows)
    ]
    reduced = Image.new(strips[0].mode, (strips[0].width, sum(strip.height for strip in strips)))
    for number, strip in enumerate(strips):
        reduced.paste(strip, (0, number * rows // factor))
    return reduced


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile and image.mode != "L" and b"sRGB" not in profile:
        with suppress(ImageCms.PyCMSError):
            mode = "RGBA" if image.mode == "RGBA" else "RGB"
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, BytesIO(profile), srgb, outputMode=mode) or image
    return image.convert("RGB") if image.mode == "CMYK" else image


def _is_bare_webp(data: bytes) -> bool:
    """Whether this is a small WebP file of pixels and nothing else, which can be its own thumbnail."""
    if len(data) > _REUSED_WEBP_BYTES or data[8:12] != b"WEBP":
        return False
    position = 12
    while data[position : position + 4] in (b"VP8 ", b"VP8L", b"VP8X", b"ALPH"):
        length = int.from_bytes(data[position + 4 : position + 8], "little")
        position += 8 + length + length % 2
    return position == len(data)


def _svg_size(tag: bytes) -> tuple[int, int]:
    sides = dict(re.findall(rb"""\s(width|height)=["'](\d{1,6})(?:\.\d*)?(?:px)?["']""", tag))
    return (int(sides[b"width"]), int(sides[b"height"])) if len(sides) == 2 else (0, 0)
