"""What a treasury holds, how that came about, and how long it will pay for house tasks."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from governance.chain.network import current_network
from governance.chain.units import DAY, USDG, usdg
from governance.models import Change, Settings, Task, TreasuryCursor, TreasuryDay, TreasuryEntry
from governance.models.sets import Numbered
from governance.models.treasury import EntryKind
from portal.presenters.plots import Plot, compact, day_of, step_plot
from portal.presenters.summaries import Summary

RECENT_DAYS = 30
LOW_DAYS = 7
# What the market itself brings in and takes out. Nobody can count on a deposit or a transfer coming again.
_RECURRING = (EntryKind.BOUNTY, EntryKind.REFUND, EntryKind.FEE, EntryKind.BOND, EntryKind.CLAIM)


@dataclass(frozen=True)
class Day:
    """A UTC day on which money moved: its first second, the sum of each kind, and the closing balance."""

    starts_at: int
    amounts: Mapping[str, int]
    balance: int


@dataclass(frozen=True)
class Runway:
    """How long a balance pays for house tasks. A number of days is None where nothing is being spent."""

    daily_cap: int | None
    days_at_cap: int | None
    recent_daily_cost: int
    days_at_recent_cost: int | None


def runway(days: list[Day], settings: Mapping[str, Any], now: int) -> Runway:
    balance, cap = max(days[-1].balance, 0) if days else 0, None
    if settings.keys() >= {"houseSpendPerDay", "houseTasksPerDay", "maxHouseBounty"}:
        cap = min(settings["houseSpendPerDay"], settings["houseTasksPerDay"] * settings["maxHouseBounty"])
    today = now // DAY * DAY
    span = max(min(RECENT_DAYS, (today - days[0].starts_at) // DAY + 1), 1) if days else 1
    recent = (day for day in days if day.starts_at > today - span * DAY)
    cost = max(-sum(day.amounts.get(kind, 0) for day in recent for kind in _RECURRING), 0)
    return Runway(
        cap, balance // cap if cap else None, cost // span, balance * span // cost if cost else None
    )


def _days(count: int) -> str:
    return f"{count:,} day{'s' * (count != 1)}"


@dataclass(frozen=True)
class TreasuryPresenter:
    cursor: TreasuryCursor
    days: list[Day]
    runway: Runway
    least_bounty: int
    now: int

    @property
    def set_number(self) -> int:
        return self.cursor.set_number

    @property
    def address(self) -> str:
        return current_network().numbered(self.set_number).executor.address

    @property
    def is_active(self) -> bool:
        return self.set_number == len(current_network().sets)

    @property
    def balance(self) -> int:
        return self.days[-1].balance if self.days else 0

    @property
    def adds_up(self) -> bool | None:
        """None until the transfers have been read."""
        return None if self.cursor.token_balance is None else self.cursor.token_balance == self.balance

    @property
    def totals(self) -> dict[str, int]:
        """By kind, since the start."""
        totals = Counter(dict.fromkeys(EntryKind.values, 0))
        for day in self.days:
            totals.update(day.amounts)
        return dict(totals)

    @property
    def labelled_totals(self) -> list[tuple[str, str, int]]:
        return [(kind, EntryKind(kind).label, amount) for kind, amount in self.totals.items() if amount]

    @property
    def summary(self) -> Summary:
        if self.cursor.token_balance is None:
            return Summary("Not read yet", "The treasury's transfers are still being read from the chain.")
        if not self.adds_up:
            sentence = (
                f"The token says that the treasury holds {usdg(self.cursor.token_balance)},"
                f" and the entries come to {usdg(self.balance)}."
            )
            if self.cursor.is_unexplained:
                note = "Either the node leaves logs out, or the token moved money without logging it."
                return Summary("It does not add up", sentence, "bad", note)
            return Summary("Reading its newest transfers", sentence, "warn")
        return self._outlook(f"The treasury holds {usdg(self.balance)}")

    def _outlook(self, headline: str) -> Summary:
        cap, at_cap, at_recent = (
            self.runway.daily_cap,
            self.runway.days_at_cap,
            self.runway.days_at_recent_cost,
        )
        if not self.is_active:
            return Summary(headline, "It belongs to an earlier contract set.")
        if cap == 0:
            return Summary(headline, "Its settings allow no house tasks.")
        if self.balance < max(self.least_bounty, 1):
            return Summary(headline, "That is too little for a house task, which new workers need.", "bad")
        if at_recent is None:
            note = "Lately, house tasks have cost it no more than it took in fees."
        else:
            note = f"At their recent cost, less fees, it lasts {_days(at_recent)}."
        if cap is None or at_cap is None:
            return Summary(headline, note, "info")
        lasts = f"at least {_days(at_cap)}" if at_cap else "less than a day"
        sentence = f"That pays for {lasts} of house tasks, at the most that they may cost: {usdg(cap)} a day."
        return Summary(headline, sentence, "warn" if at_cap < LOW_DAYS else "good", note)

    @property
    def plot(self) -> Plot | None:
        if not self.days:
            return None
        points = [
            (day.starts_at, day.balance, f"{day_of(day.starts_at)}: {usdg(day.balance)}") for day in self.days
        ]
        highest, lowest = (pick(day.balance for day in self.days) for pick in (max, min))
        description = (
            f"The balance at the end of each day. First, on {points[0][2]}. Highest: {usdg(highest)}."
            f" Lowest: {usdg(lowest)}. Now: {usdg(self.balance)}."
        )
        return step_plot(description, points, self.now, lambda amount: compact(amount / USDG))


def present_treasury(set_number: int, now: int) -> TreasuryPresenter:
    cursor, days, balance = TreasuryCursor.of(set_number), [], 0
    for row in TreasuryDay.objects.in_set(set_number).order_by("id"):
        days.append(Day(row.starts_at, row.amounts, balance := balance + sum(row.amounts.values())))
    settings = Settings.of(set_number)
    least = settings.get("config", {}).get("minBounty", 0)
    return TreasuryPresenter(cursor, days, runway(days, settings, now), least, now)


_CAUSES = {
    EntryKind.DEPOSIT: "A deposit",
    EntryKind.FEE: "The fee on {}",
    EntryKind.BOUNTY: "The bounty of house {}",
    EntryKind.REFUND: "The refund of house {}",
    EntryKind.BOND: "A bond from {}",
    EntryKind.CLAIM: "Payments that the token had refused",
    EntryKind.TRANSFER: "A transfer",
    EntryKind.OTHER: "A movement that no known event explains",
}


@dataclass(frozen=True)
class EntryPresenter:
    entry: TreasuryEntry

    @property
    def subject(self) -> Numbered | None:
        """Its task or change, with only the key filled in. It may be another set's."""
        if self.entry.task_id:
            return Task(id=self.entry.task_id)
        return Change(id=self.entry.change_id) if self.entry.change_id else None

    @property
    def cause(self) -> str:
        kind, subject = EntryKind(self.entry.kind), self.subject
        name = str(subject).lower()
        if subject and subject.set_number != self.entry.set_number:
            name += f" of set {subject.set_number}"
        return f"A transfer by {name}" if self.entry.change_id else _CAUSES[kind].format(name)

    @property
    def counterparty_role(self) -> str:
        """Empty unless the other side is a task board."""
        boards = {each.board.address for each in current_network().sets}
        return "The task board" if self.entry.counterparty in boards else ""
