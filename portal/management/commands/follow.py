import time
from contextlib import suppress
from typing import Any

from governance.chain.network import NetworkError, current_network
from governance.chain.rpc import NodeError
from portal.following import Following
from portal.management.base import BadInput, PortalCommand


class Command(PortalCommand):
    help = "Mirrors the chain, sends alerts and wakes Celery's workers, until it is stopped."

    def handle(self, *args: Any, **options: Any) -> None:
        with suppress(KeyboardInterrupt):
            self._connect().run()

    def _connect(self) -> Following:
        while True:
            try:
                return Following(current_network())
            except NetworkError as error:
                raise BadInput(str(error)) from None
            except NodeError as error:
                self.stderr.write(f"{error} Trying again.")
                time.sleep(2)
