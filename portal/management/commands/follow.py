import logging
import time
from contextlib import suppress
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError

from governance.chain.network import Network, NetworkError, current_network
from governance.chain.rpc import NodeError
from governance.models import Cursor
from portal.management.base import BadInput, PortalCommand
from portal.runtime.follow.following import Following
from portal.runtime.follow.guarding import start_guarding
from portal.runtime.follow.loop import Loop
from portal.runtime.startup import Process, require_fit_to_start

logger = logging.getLogger(__name__)


class Command(PortalCommand):
    help = "Mirror the chain, guard the timelock, send alerts and wake Celery, until stopped."

    def handle(self, *args: Any, **options: Any) -> None:
        with suppress(KeyboardInterrupt):
            try:
                require_fit_to_start(Process.FOLLOW)
                network = current_network()
                following = self._connect(network, start_guarding(network))
            except (NetworkError, ImproperlyConfigured) as error:
                raise BadInput(str(error)) from None
            following.run()

    def _connect(self, network: Network, guarding: list[Loop]) -> Following:
        said = ""
        while True:
            try:
                return Following(network, guarding)
            except (NodeError, DatabaseError) as error:
                # The guardian's loops are running meanwhile, and need no disk. Nor does a logger, unlike
                # `self.stderr`, which would raise and end them.
                if said != (said := str(error)):
                    with suppress(DatabaseError):
                        Cursor.objects.update_or_create(pk=1, defaults={"problem": said})
                    logger.warning("%s Trying again every two seconds.", said)
                time.sleep(2)
