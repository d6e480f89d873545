import io
import subprocess
import sys

import pytest
from PIL import Image, ImageChops, ImageStat

from indexer.runtime.cluster import WORKER_MEMORY
from indexer.sources.pictures import decoding
from tests.indexer.sources.reading import picture, save

A_WORKERS_OWN = 400 << 20  # Dask, and the model of an earlier stage
MEASURE = """
import re, sys
from indexer.sources.base.read_options import ReadOptions
from indexer.sources.plan import plan
(piece,) = plan([sys.argv[1]], ReadOptions(), 1, "memory://spool")
assert next(piece.read()).picture.thumbnail
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def test_a_png_of_100_megapixels_with_alpha_fits_a_worker(tmp_path):
    path = save(tmp_path / "large.png", picture((10_000, 10_000), (9, 99, 9, 128), "PNG", "RGBA", compress_level=1))
    peak = int(subprocess.check_output([sys.executable, "-c", MEASURE, path])) << 10
    assert peak < WORKER_MEMORY - A_WORKERS_OWN


@pytest.mark.parametrize("mode", ["RGBA", "P", "LA", "1", "I;16"])
def test_strips_give_the_same_thumbnail(mode, monkeypatch):
    output = io.BytesIO()
    Image.radial_gradient("L").resize((1700, 901)).convert(mode).save(output, "PNG", compress_level=1)
    whole = decoding.read_picture(output.getvalue())
    monkeypatch.setattr(decoding, "_COPIED_WHOLE_PIXELS", 0)
    monkeypatch.setattr(decoding, "_STRIP_PIXELS", 200_000)
    in_strips = decoding.read_picture(output.getvalue())

    one, other = (Image.open(io.BytesIO(each.thumbnail)).convert("L") for each in (whole, in_strips))
    assert one.size == other.size and ImageStat.Stat(ImageChops.difference(one, other)).mean[0] < 8
