"""Limits on what an agent may spend or put at risk, for each action and for any 24 hours."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from filelock import FileLock

from governance.chain.files import write_whole
from governance.chain.units import BRAIN, DAY, USDG
from governance.client.checking import in_tokens
from governance.client.portal import ClientError

# 600 BRAIN is one application at the default stake and bond.
EACH_ACTION = {"USDG": 5 * USDG, "BRAIN": 600 * BRAIN}
EACH_DAY = {"USDG": 20 * USDG, "BRAIN": 600 * BRAIN}


class OverCap(ClientError):
    """The action would pass a cap, so nothing was signed."""


class Spending(msgspec.Struct):
    at: float
    symbol: str
    amount: int


@dataclass(frozen=True)
class Caps:
    """In base units, by the token's symbol. Spending is kept in `file`, so a restart does not forget it."""

    file: Path
    each_action: Mapping[str, int] = field(default_factory=EACH_ACTION.copy)
    each_day: Mapping[str, int] = field(default_factory=EACH_DAY.copy)

    def left_today(self) -> dict[str, int]:
        recent = self._recent()
        return {
            symbol: max(cap - sum(each.amount for each in recent if each.symbol == symbol), 0)
            for symbol, cap in self.each_day.items()
        }

    def charge(self, costs: Mapping[str, int]) -> None:
        """Call it before signing, so that a crash cannot leave anything uncounted. Raises `OverCap`."""
        with FileLock(f"{self.file}.lock"):
            left = self.left_today()
            for symbol, amount in costs.items():
                if amount > self.each_action[symbol]:
                    limit = f"the cap for one action is {in_tokens(symbol, self.each_action[symbol])}"
                elif amount > left[symbol]:
                    cap = in_tokens(symbol, self.each_day[symbol])
                    limit = f"only {in_tokens(symbol, left[symbol])} is left of the cap of {cap} a day"
                else:
                    continue
                raise OverCap(
                    f"This takes or risks {in_tokens(symbol, amount)}, and {limit}. Nothing was signed. "
                    "Only the person who starts this server can raise a cap."
                )
            spent = [Spending(time.time(), symbol, amount) for symbol, amount in costs.items() if amount]
            write_whole(self.file, msgspec.json.encode([*self._recent(), *spent]))

    def _recent(self) -> list[Spending]:
        try:
            saved = self.file.read_bytes() if self.file.exists() else b"[]"
            spendings = msgspec.json.decode(saved, type=list[Spending])
        except (OSError, msgspec.DecodeError) as error:
            raise ClientError(f"The record of spending in {self.file} cannot be read: {error}") from None
        return [each for each in spendings if each.at > time.time() - DAY]
