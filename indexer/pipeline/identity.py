"""Gives an id to each record that brought none, so that one address or one set of bytes is one image."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

from msgspec import structs
from xxhash import xxh3_128_hexdigest

from indexer.pipeline import furniture
from indexer.pipeline.captures import FOUND, best_captures
from indexer.pipeline.reading import SIGHTINGS, Sighting
from indexer.pipeline.spill import Partition, Stream
from indexer.pipeline.task import Task
from search_api.entries import alias_label
from search_api.stores.base import Store
from search_api.stores.match import AnyOf, Label

FURNITURE_PREFIX = "furniture-"
FURNITURE: Stream[str] = Stream("furniture", str)
ALIASES_A_QUERY = 900


def short_hash(data: str | bytes) -> str:
    return xxh3_128_hexdigest(data.encode() if isinstance(data, str) else data)[:20]


def by_key(sightings: Iterable[Sighting]) -> dict[str, list[Sighting]]:
    groups = defaultdict(list)
    for sighting in sightings:
        groups[sighting.key].append(sighting)
    return groups


@dataclass(frozen=True)
class Earlier:
    """The collection that a run adds to."""

    store: Store
    generation: str

    def ids_by_alias(self, aliases: Iterable[str]) -> dict[str, str]:
        reader, remaining = self.store.reader(self.generation), iter(aliases)
        ids: dict[str, str] = {}
        while labels := tuple(Label(alias_label(alias)) for alias in islice(remaining, ALIASES_A_QUERY)):
            for document in reader.scan(match=AnyOf(labels)):
                for alias in document.aliases:
                    ids[alias] = min(ids.get(alias, document.id), document.id)
        return ids

    def furniture_among(self, addresses: Iterable[str]) -> set[str]:
        """A run of a few new pages cannot see repetition, so the store remembers it."""
        names = {FURNITURE_PREFIX + short_hash(address): address for address in addresses}
        return {names[name] for name in self.store.get_blobs(names)}


@dataclass(frozen=True)
class Identify:
    found_runs: tuple[str, ...]
    pages_by_site: Mapping[str, int]
    earlier: Earlier | None

    def __call__(self, task: Task, partition: Partition) -> None:
        captures = best_captures(task.read(FOUND, structs.replace(partition, runs=self.found_runs)))
        nameless = []
        for sighting in task.read(SIGHTINGS, partition):
            record = sighting.record
            if not record.picture and (capture := captures.get(sighting.key)):
                record.picture, record.captured = capture.picture, capture.captured
            if record.id:
                task.spill(SIGHTINGS, sighting.key, sighting)
            elif furniture.is_speck(record):
                task.left_out["pixels and bullets"] += 1
            else:
                nameless.append(sighting)
        groups = self._content(task, by_key(nameless))
        digests = {
            address: max((each.record.picture.digest for each in group if each.record.picture), default="")
            for address, group in groups.items()
        }
        known = self.earlier.ids_by_alias({*digests, *digests.values()} - {""}) if self.earlier else {}
        for address, group in groups.items():
            digest = digests[address]
            image_id = known.get(address) or known.get(digest) or short_hash(digest or address)
            for sighting in group:
                sighting.key = image_id
                task.spill(SIGHTINGS, image_id, sighting)

    def _content(self, task: Task, groups: dict[str, list[Sighting]]) -> dict[str, list[Sighting]]:
        on_pages = (address for address, group in groups.items() if group[0].record.segmented)
        remembered = self.earlier.furniture_among(on_pages) if self.earlier else set()
        content = {}
        for address, group in groups.items():
            kept = furniture.without_furniture(group, self.pages_by_site)
            if address in remembered:
                kept = [each for each in kept if each.record.texts.caption or not each.record.segmented]
            if len(kept) < len(group):
                task.left_out[furniture.LEFT_OUT] += len(group) - len(kept)
            if kept:
                content[address] = kept
            else:
                task.spill(FURNITURE, 0, FURNITURE_PREFIX + short_hash(address))
        return content
