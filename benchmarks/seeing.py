"""Seeing against transformers with the same model: speed, vectors and MAP. Then memory, and a free description.

Times are the processor's, and each side has one core. The first run takes about 20 minutes, and `--folder` keeps the
stores and the peer's vectors for the next.
"""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from msgspec import structs
from PIL import Image
from sklearn.metrics import average_precision_score
from threadpoolctl import threadpool_limits

from annotator.arrays import Floats
from annotator.model.vectors import unit_rows
from annotator.model.word_model import WordModel
from annotator.query.levels import level_of
from annotator.settings import DEFAULT_PIXEL_MODEL, DEFAULT_PIXEL_REVISION, Settings
from annotator.vision.embeddings import embeddings_of
from annotator.vision.pixel_model import PROMPTS, load_pixel_model
from annotator.vision.table import table_rows
from benchmarks.common import argument_parser, load_records, load_truth, print_table
from benchmarks.timing import picdex
from indexer.pipeline.embeddings import extend_tables
from indexer.sources.pictures.decoding import read_picture
from search_api.collection import Collection
from search_api.query import Query
from search_api.schema.document import Document, Source
from search_api.schema.entries import embedding_key, embedding_label, make_entry
from search_api.stores.address import open_store

SMALL_PICTURES, LARGE_PICTURES, LARGE_SIZE = 32, 16, (4000, 3000)
STORED_VECTORS, VECTORS_A_BATCH = 1_000_000, 10_000
DESCRIPTIONS = (
    "a dog jumping into water",
    "people walking through a city at night",
    "a red flower with drops of rain",
    "an old car parked by a wall",
    "dark clouds over a calm sea",
    "a bird sitting on a branch",
    "a bridge across a river in autumn",
)

Row = tuple[str, str]


class Bench:
    def __init__(self, data: Path, folder: Path, torch: str) -> None:
        self.photos, self.folder, self.torch = data / "photos", folder, torch
        records = sorted(load_records(self.photos), key=lambda record: str(record["id"]))[::2]
        self.files = {record["id"]: self.photos / record["image_url"] for record in records}
        self.truth = load_truth(self.photos)
        self.concepts = sorted(self.truth["queries"])
        self.model = load_pixel_model(Settings())

    def peer(self, out: Path, files: Sequence[Path]) -> None:
        texts = [prompt.format(self.truth["queries"][concept]) for concept in self.concepts for prompt in PROMPTS]
        script = Path(__file__).with_name("siglip_peer.py")
        subprocess.run(
            [self.torch, str(script), DEFAULT_PIXEL_MODEL, DEFAULT_PIXEL_REVISION, str(out)],
            input=json.dumps({"pictures": list(map(str, files)), "texts": texts}).encode(),
            check=True,
        )

    def store(self) -> Path:
        if not (store := self.folder / "photos").exists():
            pictures = ("--images", self.photos.parent, "--pixels")
            picdex("index", self.photos / "records.jsonl.gz", "--store", store, *pictures)
        return store

    def large_files(self) -> list[Path]:
        """Mosaics of the photographs, which have at least a camera's detail for a decoder to work on."""
        (folder := self.folder / "large").mkdir(exist_ok=True)
        paths = [folder / f"{number}.jpg" for number in range(LARGE_PICTURES)]
        for number, path in enumerate(paths):
            if not path.exists():
                mosaic, side = Image.new("RGB", LARGE_SIZE), 200
                spots = [(x, y) for x in range(0, mosaic.width, side) for y in range(0, mosaic.height, side)]
                for spot, file in zip(spots, list(self.files.values())[number:], strict=False):
                    mosaic.paste(Image.open(file).resize((side, side)), spot)
                mosaic.save(path, quality=90)
        return paths


def speed(bench: Bench) -> Iterator[Row]:
    def see(files: Sequence[Path]) -> None:
        for file in files:
            bench.model.encode_picture(read_picture(file.read_bytes()).thumbnail)

    small, large = list(bench.files.values())[:SMALL_PICTURES], bench.large_files()
    see(small[:1])
    megabytes = sum(file.stat().st_size for file in large) / len(large) / 1e6
    for name, files in (("small photographs", small), (f"12-megapixel JPEGs of {megabytes:.1f} MB", large)):
        bench.peer(out := bench.folder / "timed.npz", files)
        own, peer = len(files) / _seconds(partial(see, files)), len(files) / float(np.load(out)["seconds"])
        yield f"Pictures a second, {name}", f"{own:.1f} against {peer:.2f}: {own / peer:.1f} times"


def fidelity(bench: Bench) -> Iterator[Row]:
    if not (saved := bench.folder / "peer.npz").exists():
        bench.peer(saved, list(bench.files.values()))
    documents = Collection(open_store(str(bench.store()))).answer(lambda now: now.reader.get(list(bench.files)))
    pictures = embeddings_of([documents[id] for id in bench.files], bench.model.revision)[1]
    texts = bench.model.encode_texts([bench.truth["queries"][concept] for concept in bench.concepts])
    peer = np.load(saved)
    peer_pictures = unit_rows(peer["pictures"])
    peer_texts = unit_rows(unit_rows(peer["texts"]).reshape(len(texts), len(PROMPTS), -1).sum(axis=1))
    for name, own, theirs in (("pictures", pictures, peer_pictures), ("texts", texts, peer_texts)):
        cosines = (own * theirs).sum(axis=1)
        yield f"Cosine to the peer, {len(own):,} {name}", f"mean {cosines.mean():.3f}, least {cosines.min():.3f}"

    shown = [[concept in bench.truth["shown"][id] for concept in bench.concepts] for id in bench.files]

    def mean_precision(pictures: Floats, texts: Floats, centred: bool) -> float:
        if centred:
            pictures, texts = unit_rows(pictures - pictures.mean(axis=0)), texts - texts.mean(axis=0)
        return float(average_precision_score(shown, pictures @ texts.T))

    for name, centred in (("cosine", False), ("cosine of centred vectors", True)):
        ours, its = mean_precision(pictures, texts, centred), mean_precision(peer_pictures, peer_texts, centred)
        yield f"MAP by {name}", f"{ours:.3f} against {its:.3f}: a loss of {its - ours:.3f}"


def memory(bench: Bench) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as store:
        run = picdex("index", bench.large_files()[0].parent, "--store", store, "--workers", 2, "--pixels")
    yield "The largest process, indexing the large JPEGs on two workers", f"{run.largest_megabytes:,} MB"
    with tempfile.TemporaryDirectory() as folder:
        run = picdex("rebuild", "--store", shutil.copytree(bench.store(), Path(folder, "store")), "--workers", 2)
    yield "The same, fitting and filing the seen photographs", f"{run.largest_megabytes:,} MB"


def description(bench: Bench) -> Iterator[Row]:
    if not (store := bench.folder / "million").exists():
        _add_made_up_images(shutil.copytree(bench.store(), store.with_suffix(".part"))).rename(store)
    collection = Collection(open_store(str(store)))
    first = _seconds(partial(collection.search, Query(q="a cat asleep in the sun", wide=True)))
    yield "The first description, which loads the models and the vectors", f"{first:.1f} s"
    towers, searches = [], []
    for text in DESCRIPTIONS:
        towers.append(_seconds(partial(bench.model.encode_texts, [text])))
        searches.append(_seconds(partial(collection.search, Query(q=text, wide=True))))
    ratios = np.divide(searches, towers)
    yield (
        f"A description over {collection.pictures_seen():,} vectors, against the text tower",
        f"{median(searches) * 1000:.0f} ms against {median(towers) * 1000:.0f}: "
        f"{median(ratios):.2f} times, at worst {ratios.max():.2f}",
    )


def _add_made_up_images(folder: Path) -> Path:
    """Each has a real image's keywords and classes, and a blend of its vector with another's."""
    store = open_store(str(folder))
    now, chance = Collection(store).answer(lambda now: now), np.random.default_rng(0)
    manifest, real, views = now.manifest, list(now.reader.scan()), {"default": now.view("default")}
    sight = WordModel.from_bytes(store.get_blobs([manifest.model])[manifest.model]).sight
    assert sight is not None
    vectors, entries = embeddings_of(real, sight.revision)[1], []
    for document in real:
        levels = {now.lexicon.key_of(term): level_of(score) for term, score in document.derived.keywords}
        entry = make_entry(document, " ".join(levels), levels, views, now.lexicon)
        entry.labels.remove(embedding_label(embedding_key(document.embedding)))
        entries.append(entry)

    tables = manifest.embedding_tables
    with store.lock():
        with store.writer(manifest.generation) as writer:
            for start in range(len(real), STORED_VECTORS, VECTORS_A_BATCH):
                numbers, batch = range(start, min(start + VECTORS_A_BATCH, STORED_VECTORS)), []
                own, other = chance.integers(len(real), size=(2, len(numbers)))
                keys = [embedding_key(number.to_bytes(8)) for number in numbers]
                for number, key, entry in zip(numbers, keys, (entries[at] for at in own), strict=True):
                    source = Source(texts=entry.document.texts)
                    document = Document(f"made-up-{number}", source, entry.document.derived)
                    batch.append(
                        structs.replace(entry, document=document, labels=[*entry.labels, embedding_label(key)])
                    )
                writer.accept(writer.ship(batch))
                blends = unit_rows(2 * vectors[own] + vectors[other])
                tables = extend_tables(store, tables, [table_rows(sight, keys, blends)])
            writer.commit()
        store.publish(structs.replace(manifest, revision="million", embedding_tables=tables))
    return folder


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


PARTS = {part.__name__: part for part in (speed, fidelity, memory, description)}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--torch", required=True, help="a Python with PyTorch, transformers, sentencepiece and Pillow")
    parser.add_argument("--folder", type=Path, help="where to keep the stores and the peer's vectors")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, threadpool_limits(1):
        bench = Bench(arguments.data, arguments.folder or Path(temporary), arguments.torch)
        print_table(("What", "Measured"), (row for name in arguments.only for row in PARTS[name](bench)))


if __name__ == "__main__":
    main()
