import time
from contextlib import suppress
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from governance.chain.network import Network, NetworkError, current_network
from governance.chain.rpc import NodeError
from governance.models import Cursor
from portal.following import Following, Loop
from portal.guarding import start_guarding
from portal.management.base import BadInput, PortalCommand


class Command(PortalCommand):
    help = "Mirrors the chain, guards the timelock, sends alerts and wakes Celery, until it is stopped."

    def handle(self, *args: Any, **options: Any) -> None:
        with suppress(KeyboardInterrupt):
            try:
                network = current_network()
                following = self._connect(network, start_guarding(network))
            except (NetworkError, ImproperlyConfigured) as error:
                raise BadInput(str(error)) from None
            following.run()

    def _connect(self, network: Network, guarding: list[Loop]) -> Following:
        while True:
            try:
                return Following(network, guarding)
            except NodeError as error:
                Cursor.objects.update(problem=str(error))
                self.stderr.write(f"{error} Trying again.")
                time.sleep(2)
