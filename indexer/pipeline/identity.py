"""Gives an id to each record that brought none, so that one address or one set of bytes is one image."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from more_itertools import chunked
from msgspec import structs

from indexer.pipeline import furniture
from indexer.pipeline.captures import FOUND, best_captures
from indexer.pipeline.reading import OCCURRENCES, Occurrence
from indexer.runtime.run import Task
from indexer.runtime.scratch import short_hash
from indexer.runtime.spill import Partition, Runs, Stream
from indexer.sources.pages.images import is_speck
from search_api.schema.document import Document
from search_api.schema.entries import alias_label, table_label
from search_api.stores.base import Reader, Store
from search_api.stores.match import EVERYTHING, AnyOf, Label

FURNITURE_PREFIX = "furniture-"
FURNITURE: Stream[tuple[str, bytes]] = Stream("furniture", tuple[str, bytes])
ALIASES_A_QUERY = 900
IDS_A_REQUEST = 1000


def by_key(occurrences: Iterable[Occurrence]) -> dict[str, list[Occurrence]]:
    groups = defaultdict(list)
    for occurrence in occurrences:
        groups[occurrence.key].append(occurrence)
    return groups


@dataclass(frozen=True)
class Generation:
    """One generation of a store, such as the one that a run adds to."""

    store: Store
    generation: str

    def reader(self) -> Reader:
        return self.store.reader(self.generation)

    def count(self) -> int:
        return self.reader().count(EVERYTHING)[0]

    def by_id(self, ids: Iterable[str]) -> Iterator[tuple[str, Document]]:
        reader = self.reader()
        return (found for batch in chunked(ids, IDS_A_REQUEST) for found in reader.get(batch).items())

    def named(self, ids: Sequence[str], addresses: Sequence[str]) -> list[Document]:
        """The documents with any of these ids or addresses."""
        return [*dict(self.by_id(ids)).values(), *self.by_alias(addresses).values()]

    def count_from(self, table: str) -> int:
        """How many images came from the table at this address."""
        return self.reader().count(Label(table_label(table)))[0]

    def by_alias(self, aliases: Iterable[str]) -> dict[str, Document]:
        """The document that each address or digest stands for, where there is one."""
        reader = self.reader()
        documents: list[Document] = []
        for batch in chunked(aliases, ALIASES_A_QUERY):
            documents += reader.scan(match=AnyOf(tuple(Label(alias_label(alias)) for alias in batch)))
        documents.sort(key=lambda document: document.id, reverse=True)
        return {alias: document for document in documents for alias in document.source.aliases}

    def furniture_among(self, addresses: Iterable[str]) -> dict[str, str]:
        """The kind of furniture that earlier runs found at each address. A few new pages show no repetition."""
        names = {FURNITURE_PREFIX + short_hash(address): address for address in addresses}
        return {names[name]: kind.decode() for name, kind in self.store.get_blobs(names).items()}


@dataclass(frozen=True)
class Identify:
    found_runs: Runs
    pages_by_site: Mapping[str, int]
    live: Generation | None

    def __call__(self, task: Task, partition: Partition) -> None:
        captures = best_captures(task.read(FOUND, structs.replace(partition, runs=self.found_runs)))
        nameless = []
        for occurrence in task.read(OCCURRENCES, partition):
            record = occurrence.record
            if not record.picture and (capture := captures.get(occurrence.key)):
                record.picture, record.captured = capture.picture, record.captured or capture.captured
            if record.id:
                task.spill(OCCURRENCES, occurrence.key, occurrence)
            elif is_speck(record):
                task.left_out["pixels and bullets"] += 1
            else:
                nameless.append(occurrence)
        groups = self._content(task, by_key(nameless))
        digests = {
            address: max((each.record.picture.digest for each in group if each.record.picture), default="")
            for address, group in groups.items()
        }
        known = self.live.by_alias({*digests, *digests.values()} - {""}) if self.live else {}
        new_ids = self._unused_ids({digest or address for address, digest in digests.items() if digest not in known})
        for address, group in groups.items():
            digest = digests[address]
            image_id, fallback = known[digest].id if digest in known else new_ids[digest or address], ""
            if digest not in known and (there := known.get(address)):
                if not (digest and there.source.digest):
                    image_id = there.id
                elif set(there.source.aliases) == {address, there.source.digest}:
                    # Retouched, unless the old bytes turn up at another address in this run.
                    image_id, fallback = there.id, image_id
                    task.counts["retouched"] += 1
            for occurrence in group:
                occurrence.key, occurrence.fallback = image_id, fallback
                task.spill(OCCURRENCES, image_id, occurrence)

    def _unused_ids(self, seeds: set[str]) -> dict[str, str]:
        """A free id for each digest or address. Its hash may be taken, since an image that changes keeps its id."""
        ids = {seed: short_hash(seed) for seed in seeds}
        if self.live:
            reader, unsure = self.live.reader(), list(ids)
            while taken := reader.get([ids[seed] for seed in unsure]):
                unsure = [seed for seed in unsure if ids[seed] in taken]
                ids |= {seed: short_hash(ids[seed]) for seed in unsure}
        return ids

    def _content(self, task: Task, groups: dict[str, list[Occurrence]]) -> dict[str, list[Occurrence]]:
        on_pages = (address for address, group in groups.items() if group[0].record.segmented)
        remembered = self.live.furniture_among(on_pages) if self.live else {}
        content = {}
        for address, group in groups.items():
            kept, kind = furniture.without_furniture(group, self.pages_by_site, remembered.get(address, ""))
            if len(kept) < len(group):
                task.left_out[furniture.LEFT_OUT] += len(group) - len(kept)
                task.spill(FURNITURE, 0, (FURNITURE_PREFIX + short_hash(address), kind.encode()))
            if kept:
                content[address] = kept
        return content


def separate_reused_addresses(task: Task, partition: Partition) -> None:
    """Gives a new picture at an old address its own id, if the old picture turned up at another address."""
    for group in by_key(task.read(OCCURRENCES, partition)).values():
        is_still_there = not all(occurrence.fallback for occurrence in group)
        for occurrence in group:
            if is_still_there and occurrence.fallback:
                occurrence.key = occurrence.fallback
            task.spill(OCCURRENCES, occurrence.key, occurrence)
