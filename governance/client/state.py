"""What a worker remembers between runs, in one file that is replaced whole."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from governance.chain.files import write_whole


class StateError(Exception):
    """The state folder is in use or unreadable."""


class Hire(msgspec.Struct):
    """A task that this worker was hired for, until it is paid or refunded."""

    board: str
    task_id: int
    posting: str = ""
    """The brief's hash and the time of posting. After a reorg, the same id may be another task."""
    text: str | None = None
    given_up: bool = False
    declined: bool = False
    """By the command. The chain may not have been told yet."""
    reported: str = ""


class WorkerNotice(msgspec.Struct, frozen=True):
    title: str
    body: str = ""


class WorkerState(msgspec.Struct):
    """The file's contents. Hires are keyed by `board:task`."""

    hires: dict[str, Hire] = {}
    unsent: list[WorkerNotice] = []


class StateFolder:
    """The folder that holds a worker's state. One process locks it, since two would each make a result."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "state.json"
        self._owner = FileLock(folder / "lock", thread_local=False)
        self._writing = threading.RLock()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._owner.acquire(blocking=False)
            saved = self._file.read_bytes() if self._file.exists() else b"{}"
            self.state = msgspec.json.decode(saved, type=WorkerState)
        except Timeout:
            raise StateError(f"Another worker is running on {folder}.") from None
        except (OSError, msgspec.DecodeError) as error:
            self.close()
            raise StateError(f"The state in {folder} cannot be used: {error}.") from None

    @contextmanager
    def changing(self) -> Iterator[WorkerState]:
        with self._writing:
            yield self.state
            write_whole(self._file, msgspec.json.encode(self.state))

    def close(self) -> None:
        self._owner.release()
