"""Gives documents that have only an address their pictures: those of the collection they replace, or from the web."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from msgspec import Struct, structs

from indexer.pipeline.documents import Blocklist
from indexer.pipeline.identity import Generation
from indexer.pipeline.merging import DOCUMENTS, THUMBNAILS, add_digest_alias, keep_picture, set_picture
from indexer.record import Picture, Place, Reject
from indexer.runtime.run import Task
from indexer.runtime.spill import Partition, Runs, Stream
from search_api.schema.document import Derived, Document


class Wanted(Struct, array_like=True, gc=False):
    document: Document
    is_changed: bool  # it must be written even if no picture comes


PICTURELESS: Stream[Document] = Stream("pictureless", Document)
WANTED: Stream[Wanted] = Stream("wanted-pictures", Wanted)
FAILURES: Stream[Reject] = Stream("failed-pictures", Reject)
BLOCKED: Stream[str] = Stream("blocked-pictures", str)
FETCHED = "fetched"  # the name of a count


def lacks_picture(document: Document) -> bool:
    return not document.source.digest and document.source.image_url.startswith(("http://", "https://"))


@dataclass(frozen=True)
class ListStored:
    """Finds the stored images without a picture, so that a failure is retried though its row is not read again."""

    live: Generation
    parts: int

    def __call__(self, task: Task, part: int) -> None:
        for document in filter(lacks_picture, self.live.reader().scan(part, self.parts)):
            task.spill(PICTURELESS, document.id, structs.replace(document, derived=Derived()))


@dataclass(frozen=True)
class ListWanted:
    """Passes on the changed documents that need no download, and lists the others by address."""

    stored_runs: Runs
    replaced: Generation | None
    is_fetching: bool

    def __call__(self, task: Task, partition: Partition) -> None:
        changed = {document.id: document for document in task.read(DOCUMENTS, partition)}
        if self.replaced:
            for image_id, old in self.replaced.by_id(each.id for each in changed.values() if lacks_picture(each)):
                keep_picture(changed[image_id].source, old.source)
                add_digest_alias(changed[image_id].source)
        stored = task.read(PICTURELESS, structs.replace(partition, runs=self.stored_runs))
        for document in (*changed.values(), *(each for each in stored if each.id not in changed)):
            if self.is_fetching and lacks_picture(document):
                task.spill(WANTED, document.source.image_url, Wanted(document, document.id in changed))
            else:
                task.spill(DOCUMENTS, document.id, document)


@dataclass(frozen=True)
class Fetch:
    download: Callable[[Iterable[str]], dict[str, Picture | str]]
    blocklist: Blocklist

    def __call__(self, task: Task, partition: Partition) -> None:
        wanted = list(task.read(WANTED, partition))
        answers = self.download(dict.fromkeys(each.document.source.image_url for each in wanted))
        for document, is_changed in map(structs.astuple, wanted):
            source = document.source
            answer = answers[source.image_url]
            if isinstance(answer, str):
                # The query may hold a signature.
                place = Place(source.image_url.partition("?")[0])
                task.spill(FAILURES, 0, Reject(place, f"the picture of {document.id} was not fetched: {answer}"))
                if is_changed:
                    task.spill(DOCUMENTS, document.id, document)
                continue
            set_picture(source, document.id, answer)
            if self.blocklist.blocks_image(document):
                task.spill(BLOCKED, 0, document.id)
                continue
            add_digest_alias(source)
            task.counts[FETCHED] += 1
            task.spill(DOCUMENTS, document.id, document)
            if answer.thumbnail:
                task.spill(THUMBNAILS, document.id, (source.thumbnail, answer.thumbnail))
