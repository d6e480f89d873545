"""Whether the machines of a user's cluster can take part in a run, found out before they get any of its work."""

import secrets
from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING

from annotator.errors import PicdexError
from indexer.fetching import Unreadable
from indexer.runtime.scratch import Scratch

if TYPE_CHECKING:
    from distributed import Client

Installed = tuple[str, str]  # picdex's version, or nothing; and why an address cannot be opened, or nothing


def protocols_of(addresses: Iterable[str]) -> set[str]:
    """The fsspec back ends that tasks need for these addresses. The client alone downloads from the web."""
    links = (link for address in addresses if "://" in address for link in address.split("::"))
    return {link.partition("://")[0] for link in links} - {"http", "https"}


def check_scheduler(client: "Client", protocols: Collection[str]) -> None:
    """The scheduler unpacks tasks too, so it needs what they name."""
    ask = _asking_what_is_installed(protocols)
    _compare("the Dask scheduler", client.run_on_scheduler(ask), ask())


def check_workers(client: "Client", workers: list[str], protocols: Collection[str], scratch: Scratch) -> None:
    """Raises PicdexError for a worker with another picdex, without a back end, or with no way to `scratch`."""
    ask = _asking_what_is_installed({*protocols, *protocols_of([scratch.address])})
    ours = ask()
    # A worker that leaves meanwhile gives no answer, and gets no work either.
    for worker, theirs in client.run(ask, workers=workers, on_error="ignore").items():
        _compare(f"the worker {worker}", theirs, ours)
    probe = scratch / f"probe-{secrets.token_hex(6)}"
    probe.write("client", b"?")
    for worker, fault in client.run(_try_scratch, probe, workers=workers, on_error="ignore").items():
        if fault:
            raise PicdexError(
                f"the worker {worker} does not share the scratch folder ({fault}): "
                "give --scratch an address that the client and all workers reach, such as s3://BUCKET/scratch"
            )
    probe.remove()


def _compare(who: str, theirs: Installed, ours: Installed) -> None:
    version, lack = theirs
    if version != ours[0]:
        has = f"picdex {version}" if version else "no picdex"
        raise PicdexError(f"{who} has {has}, and this is version {ours[0]}: install the same on every machine")
    if lack:
        raise PicdexError(f"{who} cannot open {lack}: install that on every machine")


def _try_scratch(probe: Scratch) -> str:
    try:
        probe.read("client")
        probe.write(secrets.token_hex(6), b"!")
    except FileNotFoundError:
        return "it does not see the client's files there"
    except (PicdexError, Unreadable) as error:
        return str(error).partition(";")[0]
    return ""


def _asking_what_is_installed(protocols: Collection[str]) -> Callable[[], Installed]:
    """A nested function travels as code, so it runs where picdex is missing or is another."""
    wanted = sorted(protocols)

    def ask() -> tuple[str, str]:
        import zlib
        from importlib import metadata, util
        from pathlib import Path

        import fsspec

        # Two installs from a clone can have one version number, so the code is compared too.
        checksum = 0
        try:
            for package in ("annotator", "taxonomy", "search_api", "indexer"):
                spec = util.find_spec(package)
                if not (spec and spec.origin):
                    return "", ""
                for path in sorted(Path(spec.origin).parent.rglob("*.py"), key=Path.as_posix):
                    checksum = zlib.crc32(path.read_bytes().replace(b"\r", b""), checksum)
            version = f"{metadata.version('picdex')} (code {checksum:08x})"
        except ImportError:
            return "", ""
        for protocol in wanted:
            try:
                fsspec.get_filesystem_class(protocol)
            except (ImportError, ValueError) as error:
                return version, f"{protocol}:// addresses ({' '.join(str(error).split())})"
        return version, ""

    return ask
