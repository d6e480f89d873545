"""The one document that holds a store's manifest and its lock.

Every change to it is a compare-and-set, so a run that has lost the lock cannot publish.
"""

import os
import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any

from msgspec import Struct, ValidationError, convert, structs, to_builtins

from annotator.errors import PicdexError
from search_api.stores.base import StoreUnavailable, locked_error
from search_api.stores.elastic.connection import READ_PATIENCE, Connection, Refused
from search_api.stores.elastic.indices import write_alias

RENEW_SECONDS = 1.0
LEASE_SECONDS = 30.0
_ID = "picdex.state"  # no blob has a dot in its name


class Holder(Struct, frozen=True):
    token: str
    host: str
    namespace: int  # containers can share a host name without seeing each other's processes
    pid: int


class State(Struct, frozen=True):
    manifest: str = ""  # JSON
    holder: Holder | None = None


class StateDocument:
    def __init__(self, connection: Connection, index: str) -> None:
        self._connection = connection
        self._index = index
        self._me: Holder | None = None
        self._changing = Lock()

    def read(self, patience: float | None = None) -> tuple[State, dict[str, Any]]:
        """The state, and the parameters of a write that succeeds only if nothing has changed it since."""
        try:
            found = self._connection.request("GET", f"/{self._index}/_doc/{_ID}", None, patience)
            state = convert(found["_source"].get("state"), State)
        except Refused as error:
            if error.status != 404:
                raise
        except ValidationError as error:
            raise PicdexError(
                f"{self._connection} is damaged or of a newer format ({error}): upgrade picdex."
            ) from error
        else:
            return state, version_condition(found)
        return State(), version_condition(None)

    def _write(self, state: State, condition: dict[str, Any], patience: float | None = None) -> bool:
        return put_if(self._connection, self._index, _ID, to_builtins(state), condition, patience)

    @contextmanager
    def lock(self) -> Iterator[None]:
        self._me = self._acquire()
        done = Event()
        renewer = Thread(target=self._renew, args=(done,), name="picdex-lease", daemon=True)
        renewer.start()
        try:
            yield
        finally:
            done.set()
            renewer.join()
            with suppress(StoreUnavailable):  # then the lease runs out
                self._change(READ_PATIENCE, holder=None)
            self._me = None

    def _acquire(self) -> Holder:
        """Watches a holder's lease instead of reading a time from it, so that no two clocks need agree."""
        me = Holder(uuid.uuid4().hex, socket.gethostname(), _pid_namespace(), os.getpid())
        watched, deadline = None, time.monotonic() + LEASE_SECONDS
        while True:
            state, condition = self.read()
            holder = state.holder
            if holder == me:
                return me
            if holder and not _is_dead_local_process(holder, me):
                if watched not in (None, condition):
                    raise locked_error(str(self._connection), f"process {holder.pid} on {holder.host}")
                watched = condition
                if time.monotonic() < deadline:
                    time.sleep(RENEW_SECONDS / 4)
                    continue
            if self._write(structs.replace(state, holder=me), condition):
                return me

    def _renew(self, done: Event) -> None:
        while not done.wait(RENEW_SECONDS):
            with suppress(StoreUnavailable):  # the next change finds out whether the lock is lost
                self._change(0)

    def confirm(self, patience: float | None = None) -> State:
        """Fails if this run has lost the lock."""
        return self._change(patience)

    def publish(self, manifest: str) -> None:
        self._change(None, manifest=manifest)

    @property
    def is_held(self) -> bool:
        return self._me is not None

    def _change(self, patience: float | None, **fields: Any) -> State:
        with self._changing:
            while True:
                state, condition = self.read(patience)
                if self._me is None or state.holder != self._me:
                    raise StoreUnavailable(
                        f"This run does not hold the lock of {self._connection} any more: run again."
                    )
                if self._write(structs.replace(state, **fields), condition, patience):
                    return state


def version_condition(found: dict[str, Any] | None) -> dict[str, Any]:
    """The parameters of a write that succeeds only if a document is as it was found, or is still missing."""
    return (
        {"if_seq_no": found["_seq_no"], "if_primary_term": found["_primary_term"]} if found else {"op_type": "create"}
    )


def put_if(
    connection: Connection, index: str, id: str, state: Any, condition: dict[str, Any], patience: float | None = None
) -> bool:
    """Whether the condition held, and so the document now has this state."""
    try:
        path = f"/{write_alias(index)}/_doc/{id}"
        connection.request("PUT", path, {"state": state}, patience, require_alias=True, **condition)
    except Refused as error:
        if error.status == 409:
            return False
        raise
    return True


def _pid_namespace() -> int:
    try:
        return Path("/proc/self/ns/pid").stat().st_ino
    except OSError:
        return 0


def _is_dead_local_process(holder: Holder, me: Holder) -> bool:
    import psutil

    if (holder.host, holder.namespace) != (me.host, me.namespace):
        return False
    try:
        return bool(psutil.Process(holder.pid).status() == psutil.STATUS_ZOMBIE)
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)
