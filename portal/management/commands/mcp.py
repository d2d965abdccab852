from typing import Any

from django.conf import settings

from portal.management.base import BadInput, PortalCommand
from portal.mcp.server import make_server
from portal.operator.tokens import token_for
from portal.runtime.database import ensure_database


class Command(PortalCommand):
    help = (
        "Serve the portal to an MCP client, on standard input and output. Set PORTAL_TOKEN to edit and run."
    )

    def handle(self, *args: Any, **options: Any) -> None:
        ensure_database()
        if settings.PORTAL_TOKEN and not token_for(settings.PORTAL_TOKEN):
            raise BadInput("PORTAL_TOKEN is unknown to this data folder, or has been revoked.")
        make_server(settings.PORTAL_TOKEN).run("stdio")
