"""Taking one hire from its brief to its submission."""

import threading
import time
from dataclasses import dataclass, field
from typing import Any

from governance.chain.network import Contracts
from governance.chain.rpc import Node
from governance.chain.signing import Signer
from governance.client.delivery import Undeliverable, submit, upload
from governance.client.hires import read_brief
from governance.client.notices import Reporter, too_long_for_jev
from governance.client.producing import Assignment, Producer
from governance.client.state import Hire, StateFolder

DELIVERY_SECONDS = 120
"""Kept back from the deadline for uploading and submitting."""


@dataclass(frozen=True)
class Courier:
    node: Node
    signer: Signer
    portal: str
    brain: str
    produce: Producer
    folder: StateFolder
    reporter: Reporter
    _sending: threading.Lock = field(default_factory=threading.Lock)

    def deliver(self, name: str, contracts: Contracts, hire: Hire, task: dict[str, Any]) -> None:
        """Safe to repeat from any point: the text is stored before it is sent, and is never made again."""
        if hire.text is None and self._awaits_delivery(contracts, hire, task):
            brief = read_brief(self.node, contracts, hire, task["briefHash"], [self.portal])
            left = task["deadline"] - self.node.now()
            ready_by = time.time() + left - min(DELIVERY_SECONDS, left / 4)
            text = self.produce(Assignment(hire.board, hire.task_id, brief, lambda: ready_by - time.time()))
            with self.folder.changing():
                hire.text = text
                if warning := too_long_for_jev(name, brief, text):
                    self.reporter.tell(warning)
        if hire.text is not None and self._awaits_delivery(contracts, hire, task):
            uri = upload(self.brain, self.signer, contracts, hire.task_id, hire.text)
            with self._sending:
                submit(self.node, self.signer, contracts, hire.task_id, hire.text, uri)
            self.reporter.say(f"{name}: delivered {len(hire.text.encode()):,} bytes.")

    def _awaits_delivery(self, contracts: Contracts, hire: Hire, task: dict[str, Any]) -> bool:
        """Whether the chain still shows the task as it was at its hire."""
        if self.node.read(contracts.board.call("get", hire.task_id)) != task:
            return False
        if self.node.now() >= task["deadline"]:
            raise Undeliverable("Its deadline has passed.")
        return True
