"""A rollout's state in a file. The kernel holds its driver's lock, so a killed one leaves none."""

import asyncio
import fcntl
import os
import socket
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from pydantic import TypeAdapter, ValidationError

from serinus.engine.actions import Action
from serinus.engine.errors import Busy, CannotAct, Refused
from serinus.engine.state import State, decode, encode
from serinus.engine.store import check_ending

_ACTION = TypeAdapter(Action)
# `driver` takes the lock for an instant to see whether it is free, and a claim must outlast that.
_CLAIM_TRIES = 10
_CLAIM_PAUSE = 0.05


@contextmanager
def _using(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotAct(f"cannot use {path}: {error.strerror}") from error


def read(path: Path) -> str | None:
    with _using(path), suppress(FileNotFoundError):
        return path.read_text("utf-8", "replace")
    return None


def write(path: Path, text: str) -> None:
    """All of it or none, also across a power cut."""
    with _using(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
            with (draft := Path(folder, "draft")).open("w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        parent = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(parent)
        finally:
            os.close(parent)


class FileStore:
    def __init__(self, path: Path, workload: str) -> None:
        self._path, self._workload = path, workload
        self._lock_path, self._inbox = Path(f"{path}.lock"), Path(f"{path}.requests")
        self._lock: TextIO | None = None
        self._text: str | None = None
        self._handled: tuple[str, ...] = ()

    async def load(self) -> State | None:
        self._text = read(self._path)
        if self._text is None:
            return None
        try:
            state = decode(self._text)
        except Refused as error:
            raise Refused(f"{self._path}: {error}") from None
        if state.workload != self._workload:
            raise Refused(
                f"{self._path} is the record of {state.workload}; "
                f"give {self._workload} a stateFile of its own"
            )
        self._handled = state.handled
        return state

    async def save(self, state: State) -> None:
        if read(self._path) != self._text:
            raise Busy(f"another driver has written {self._path}")
        if state.done and self._text:
            check_ending(decode(self._text), state, await self.requests())
        write(self._path, text := encode(state))
        self._text, self._handled = text, state.handled
        with _using(self._inbox):
            for path, action in self._submitted():
                if action.id in state.handled:
                    path.unlink(missing_ok=True)

    async def submit(self, action: Action) -> None:
        write(self._inbox / f"{action.id}.json", _ACTION.dump_json(action).decode())

    async def requests(self) -> Sequence[Action]:
        return [action for _, action in self._submitted() if action.id not in self._handled]

    async def claim(self) -> None:
        if self._lock:
            return self._check_lock(self._lock)
        with _using(self._lock_path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            for _ in range(_CLAIM_TRIES):
                lock = self._lock_path.open("a")
                if _locked(lock, fcntl.LOCK_EX):
                    self._lock = lock
                    lock.truncate(0)
                    print(f"process {os.getpid()} on {socket.gethostname()}", file=lock, flush=True)
                    return None
                lock.close()
                await asyncio.sleep(_CLAIM_PAUSE)
        rival = await self.driver() or "another process"
        raise Busy(f"{self._workload} is being rolled out by {rival}; wait, or use `abort`")

    async def release(self) -> None:
        if self._lock:
            self._lock.close()
            self._lock = None

    async def driver(self) -> str | None:
        with _using(self._lock_path), suppress(FileNotFoundError), self._lock_path.open() as lock:
            if not _locked(lock, fcntl.LOCK_SH):
                return lock.read().strip() or "another process"
        return None

    def _check_lock(self, lock: TextIO) -> None:
        """Once the file is deleted, anyone can lock a new one of its name."""
        with _using(self._lock_path), suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(lock.fileno()), self._lock_path.stat()):
                return
        raise Busy(f"{self._lock_path} was deleted or replaced during the rollout")

    def _submitted(self) -> Iterator[tuple[Path, Action]]:
        for path in sorted(self._inbox.glob("*.json")):
            with suppress(ValidationError):  # not ours, or removed meanwhile
                yield path, _ACTION.validate_json(read(path) or "")


def _locked(file: TextIO, mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
