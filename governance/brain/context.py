"""What every step is given: its job, the chain's time, the network and the settings."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from governance.chain.network import Network, current_network
from governance.chain.rpc import Node, node_for
from governance.models import Cursor, Job, Settings
from governance.scheduling.jobs import Move, Retry


@dataclass(frozen=True)
class StepContext:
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
        """The contract set's settings, read once in a step. If they change meanwhile, the job runs again."""
        if set_number not in self._settings:
            self._settings[set_number] = Settings.of(set_number)
        return self._settings[set_number]

    def move_to(self, queue: str, note: str = "") -> Move | None:
        """The move to that queue, or None if the job is running there."""
        return None if self.job.queue == queue else Move(queue, note)

    def unconfirmed(self, event: int, timestamp: int) -> Retry | None:
        """The wait for an event's confirmations, or None if it has them."""
        # The step's cursor was read before its job was claimed, and so may be older than the event.
        if self.cursor.has_confirmed(event, timestamp) or Cursor.load().has_confirmed(event, timestamp):
            return None
        return Retry("confirmations", "Waiting for the chain to confirm the last step.", longest=1)
