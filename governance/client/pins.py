"""A portal's network, remembered from the first use, so that the portal cannot later name other contracts."""

import json
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, urlsplit

from filelock import FileLock

from governance.chain.network import Network, parse_network
from governance.chain.rpc import LOOPBACK
from governance.chain.units import checksum
from governance.client.portal import InvalidRequest, UnsafePlan


class Pin:
    """One portal's network file, in the client's folder."""

    def __init__(self, folder: Path, portal: str) -> None:
        self.file = folder / f"{quote(portal, safe='')}.json"
        self.is_new = False

    def hold(self, offered: Network, *, successors: bool = False) -> Network:
        """The offered network, if it is the pinned one. Otherwise raises `UnsafePlan`.

        With `successors` it may have new sets too. That is for callers that never move tokens.
        """
        try:
            pinned = self._load(offered)
        except (OSError, ValueError) as error:
            raise InvalidRequest(f"The pinned network in {self.file} cannot be used: {error}") from None
        if difference := next(_differences(pinned, offered, successors), ""):
            raise UnsafePlan(
                f"The portal {difference} since its first use here, so nothing was signed. If its operator "
                f"confirms the change, delete {self.file} and try again."
            )
        return offered

    def _load(self, offered: Network) -> Network:
        self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.file.parent / "pins.lock"):
            if not self.file.exists():
                offered.save(self.file)
                self.is_new = True
            return parse_network(json.loads(self.file.read_bytes()))


def _differences(pinned: Network, offered: Network, successors: bool) -> Iterator[str]:
    if offered.chain_id != pinned.chain_id:
        yield f"has moved from chain {pinned.chain_id} to chain {offered.chain_id}"
    if offered.usdg != pinned.usdg:
        yield f"has changed USDG from {checksum(pinned.usdg)} to {checksum(offered.usdg)}"
    # Bonds and nonces are read from the node. A practice network that is made again has a new port.
    is_local = all(urlsplit(each.rpc).hostname in LOOPBACK for each in (pinned, offered))
    if offered.rpc != pinned.rpc and not is_local:
        yield "has named another node"
    for was, now in zip(reversed(pinned.sets), reversed(offered.sets), strict=False):
        if was.release != now.release:
            yield f"has renamed the release {was.release}"
        for name in sorted({*was.addresses, *now.addresses}):
            if was.addresses.get(name) != now.addresses.get(name):
                yield f"has changed the address of {name}"
    if len(offered.sets) < len(pinned.sets):
        yield "has dropped a contract set"
    if len(offered.sets) > len(pinned.sets) and not successors:
        yield f"has added a contract set, with the task board {checksum(offered.active.board.address)},"
