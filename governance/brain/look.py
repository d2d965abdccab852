"""One look at a duty: what it knows, and how it ends."""

from dataclasses import dataclass
from functools import cached_property

from governance.chain.network import Network, current_network
from governance.chain.rpc import Node, node_for
from governance.models import Cursor, Duty

BRAIN, SANDBOX, BACKGROUND = "brain", "sandbox", "background"


class Later(Exception):
    """Nothing more can be done now. The duty is due again at the chain time `at`, or when it is woken.

    With no `at`, the wait doubles from a second up to `at_most` for as long as the note stays the same.
    """

    def __init__(
        self, note: str = "", *, at: int | None = None, at_most: int = 30, queue: str = BRAIN
    ) -> None:
        super().__init__(note)
        self.note, self.at, self.at_most, self.queue = note, at, at_most, queue


@dataclass(frozen=True)
class Look:
    duty: Duty
    cursor: Cursor

    @property
    def now(self) -> int:
        return self.cursor.now

    @cached_property
    def network(self) -> Network:
        return current_network()

    @property
    def node(self) -> Node:
        return node_for(self.network)

    def move_to(self, queue: str, note: str = "") -> None:
        """Go on only in that queue's worker, so that what is slow delays nothing in the others."""
        if self.duty.queue != queue:
            raise Later(note, at=0, queue=queue)

    def await_confirmations(self, event: int, timestamp: int) -> None:
        if not self.cursor.has_confirmed(event, timestamp):
            raise Later("Waiting for the chain to confirm the last step.", at_most=1)
