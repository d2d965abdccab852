"""One look at a job: what it knows, and how it ends."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from governance.chain.network import Network, current_network
from governance.chain.rpc import Node, node_for
from governance.models import Cursor, Job, Settings
from governance.scheduling.jobs import BRAIN


class Later(Exception):
    """Nothing more can be done now. The job is due again at the chain time `at`, or when it is woken.

    With no `at`, the wait doubles from a second up to `at_most` for as long as the note stays the same.
    """

    def __init__(
        self, note: str = "", *, at: int | None = None, at_most: int = 30, queue: str = BRAIN
    ) -> None:
        super().__init__(note)
        self.note, self.at, self.at_most, self.queue = note, at, at_most, queue


@dataclass(frozen=True)
class Look:
    job: Job
    cursor: Cursor
    _settings: dict[int, dict[str, Any]] = field(default_factory=dict)

    @property
    def now(self) -> int:
        return self.cursor.now

    @cached_property
    def network(self) -> Network:
        return current_network()

    @property
    def node(self) -> Node:
        return node_for(self.network)

    def settings(self, set_number: int) -> dict[str, Any]:
        """The set's settings, read once in a look. A change to them wakes every job again."""
        if set_number not in self._settings:
            self._settings[set_number] = Settings.of(set_number)
        return self._settings[set_number]

    def move_to(self, queue: str, note: str = "") -> None:
        """Go on only in that queue's worker, so that what is slow delays nothing in the others."""
        if self.job.queue != queue:
            raise Later(note, at=0, queue=queue)

    def await_confirmations(self, event: int, timestamp: int) -> None:
        if not self.cursor.has_confirmed(event, timestamp):
            raise Later("Waiting for the chain to confirm the last step.", at_most=1)
