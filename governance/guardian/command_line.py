"""The `veto` command for one change, fit to paste on a machine that has only the program and a keystore."""

import shlex

from django.conf import settings

from governance.chain.network import current_network
from governance.chain.units import checksum
from governance.models import Change

KEYSTORE = "guardian.json"
# Enough of the change's subject to tell it from another that a reorg has given its number.
_CALL_DIGITS = 18


def veto_command(change: Change, reason: str = "") -> str:
    """It never holds this install's `RPC_URL`, nor a path on this machine."""
    network = current_network()
    if settings.NETWORK in ("mainnet", "testnet"):
        where = ["--network", settings.NETWORK]
    else:
        where = ["--chain-id", str(network.chain_id), *(["--rpc", network.rpc] if network.rpc else [])]
    return shlex.join(
        [
            *(settings.PROGRAM_NAME, "veto", str(change.number), *where),
            *("--executor", checksum(change.contracts.executor.address)),
            *("--call", change.subject[:_CALL_DIGITS]),
            *("--reason", reason.replace("'", "") or "Vetoed by the guardian."),
            *("--keystore", KEYSTORE),
        ]
    )
