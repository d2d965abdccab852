"""Addresses of the guardian's pages, in the set that they are about."""

from governance.chain.network import Contracts, current_network
from governance.models import Change


def desk_path(page: str, contracts: Contracts, change: Change | None = None) -> str:
    """As in `/guardian/safe/veto/7/`, which names its set unless that is the active one."""
    prefix = "" if contracts.board == current_network().active.board else f"/sets/{contracts.board.address}"
    return f"{prefix}/guardian/{page}/{f'{change.number}/' if change else ''}"
