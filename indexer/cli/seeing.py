"""The second half of a run, which looks at the pictures once the text is published and reported."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event, Thread

from annotator.errors import PicdexError
from indexer.cli.output import say
from indexer.cli.reporting import say_sighting, working_on

WAIT_AT_EXIT_SECONDS = 10


def look_at_pictures(store: str, workers: int | None, scheduler: str, scratch: str) -> None:
    try:
        with working_on(store, workers, scheduler, scratch, None) as library:
            sighting = library.see()
    except KeyboardInterrupt:
        say("The text is indexed, and the pictures seen so far are kept: run the same command to go on.")
        raise
    say_sighting(sighting)


@contextmanager
def looking_meanwhile(store: str) -> Iterator[Callable[[], None]]:
    """Gives a call that starts looking on one core, which leaves the others to a server. It stops with the block."""
    stopped = Event()

    def look() -> None:
        try:
            with suppress(CancelledError), working_on(store, 0, rejects=None) as library:

                def progress(stage: str, done: int, total: int) -> None:
                    if stopped.is_set():
                        raise CancelledError
                    library.execution.progress(stage, done, total)

                say_sighting(library.under(replace(library.execution, progress=progress)).see())
        except PicdexError as error:  # the server goes on with what it has
            say(f"The pictures were not all looked at: {error}")

    thread = Thread(target=look, daemon=True)
    try:
        yield thread.start
    finally:
        stopped.set()
        if thread.is_alive():
            thread.join(WAIT_AT_EXIT_SECONDS)
