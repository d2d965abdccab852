"""The sample history, scene by scene. Nothing here decides: the practice judge hires, grades and adopts."""

import time

from decisions.documents.proposal import ApplicationText, ProposalText
from governance.chain.identifiers import model_id
from governance.chain.network import Network
from governance.chain.units import BRAIN, DAY, HOUR, USDG, checksum
from governance.models import Alert, Cursor, Objection, Task
from portal.practice import accounts, sample
from portal.practice.history import tasks
from portal.practice.history.builder import HistoryBuilder
from portal.practice.workers import CARELESS, LEAVING, STEADY, THRIFTY

POSTER, WORKER, PROPOSER = accounts.POSTER.address, accounts.WORKER.address, accounts.PROPOSER.address
SHOP, AGENCY, LAB = (account.address for account in accounts.SAMPLE_POSTERS)
# Enough to stay above the minimum after a lost dispute.
STAKE = 800 * BRAIN
# The practice `worker` asks this much until the last scene. Cheaper tasks, with every mishap, go to the
# others, so it ends with the best record and is the one that a visitor's own task hires.
HIGH_PRICE = 10 * USDG
SCRIPT = "A script that comes with the practice network."


def _done(
    history: HistoryBuilder, task: tasks.SampleTask, usdg: float, poster: str, *, uploaded: bool = True
) -> Task:
    return history.deliver(history.post(task.brief, round(usdg * USDG), poster), task.work, uploaded=uploaded)


def _first_workers(history: HistoryBuilder) -> None:
    history.post(tasks.GLOSSARY.brief, 4 * USDG, AGENCY, lasts=2 * HOUR)
    you = "The account that a visitor plays as the worker. Its earlier work was scripted."
    history.join(WORKER, ApplicationText("Practice worker", you), stake=STAKE, price=HIGH_PRICE)
    for account, name, price in ((STEADY, "Steady script", 300_000), (THRIFTY, "Thrifty script", 200_000)):
        about = f"{SCRIPT} It solves the generated house tasks: ledgers, graphs, dates and check codes."
        history.join(account.address, ApplicationText(name, about), stake=STAKE, price=price)


def _a_lower_fee(history: HistoryBuilder) -> None:
    why = "The treasury covers months of house tasks, so workers can keep more of each bounty."
    call = history.market.board.call("setFee", 250, history.market.executor.address)
    history.propose(call, ProposalText("Lower the fee to 2.5%", why, "3%", "2.5%"), PROPOSER)
    _done(history, tasks.SLUG, 3, SHOP)


def _no_delivery(history: HistoryBuilder) -> None:
    history.post(tasks.SQL_QUERY.brief, 5 * USDG, LAB, lasts=8 * HOUR)
    about = "Applies with a fifth of the minimum stake, to show what a refusal looks like."
    history.join(LAB, ApplicationText("Understaked applicant", about), stake=100 * BRAIN, price=USDG)


def _a_poster_loses_an_appeal(history: HistoryBuilder) -> None:
    history.appeal(history.dispute(_done(history, tasks.SPLIT_BILL, 8, AGENCY)))


def _a_fee_past_its_floor(history: HistoryBuilder) -> None:
    call = history.market.board.call("setFee", 800, history.market.executor.address)
    text = ProposalText(
        "Raise the fee to 8%", "A larger treasury could pay for more house tasks.", "2.5%", "8%"
    )
    history.propose(call, text, SHOP)
    _done(history, tasks.VERSIONS, 4.5, POSTER)


def _a_worker_loses_a_dispute(history: HistoryBuilder) -> None:
    history.dispute(_done(history, tasks.LEAP_YEAR, 2, SHOP))


def _an_amendment(history: HistoryBuilder) -> None:
    why = "This lets the treasury pay the sample agency, and lowers the 30-day cap to 200 USDG."
    text = history.network.constitution.replace('max = "250 USDG"', 'max = "200 USDG"')
    text += f'"Sample agency" = "{checksum(AGENCY)}"\n'
    history.amend(text, ProposalText("Name another payee, under a lower cap", why), PROPOSER)


def _a_veto(history: HistoryBuilder) -> None:
    call = history.market.executor.call("transfer", AGENCY, 95 * USDG)
    text = ProposalText(
        "Fund a guide for new workers", "A short guide would bring more workers to the market."
    )
    change = history.propose(call, text, AGENCY).changes.get()
    history.pause()
    history.object_to(change, "95 USDG is weeks of house tasks, and no outline of the guide is given.", SHOP)
    history.pause()
    reason = "The money goes to the proposer's own address, and the text names neither the sum nor the payee."
    history.market.veto(change.number, reason)
    history.wait_until(history.node.now() + 9 * HOUR)
    history.market.clear_veto(call)


def _work_that_cannot_be_judged(history: HistoryBuilder) -> None:
    _done(history, tasks.CRON, 1.5, LAB, uploaded=False)
    _done(history, tasks.PAGE_RANGES, 15, SHOP)


def _work_that_needs_a_key(history: HistoryBuilder) -> None:
    _done(history, tasks.RELEASE_NOTE, 3, POSTER)
    _done(history, tasks.ISBN, 20, LAB)


def _a_new_price(history: HistoryBuilder) -> None:
    account = accounts.BY_NAME["deepseek"].address
    call = history.market.registry.call("setModel", model_id("deepseek"), account, 120_000, True)
    why = "Long briefs cost more to answer than the listed price brings in."
    history.propose(call, ProposalText("List deepseek at 0.12 USDG", why, "0.10", "0.12"), PROPOSER)
    _done(history, tasks.FLATTEN, 25, POSTER)


def _a_bar_past_its_floor(history: HistoryBuilder) -> None:
    config = history.node.read(history.market.board.call("config")) | {"gradeThresholdBps": 5_000}
    text = ProposalText(
        "Pay work that is more likely right than wrong", "Fewer workers would need to dispute."
    )
    history.propose(history.market.board.call("setConfig", config), text, PROPOSER)
    _done(history, tasks.DURATION, 12, AGENCY)


def _a_fourth_worker(history: HistoryBuilder) -> None:
    about = f"{SCRIPT} It leaves the market at the end of the sample history, with one task undelivered."
    history.join(LEAVING.address, ApplicationText("Departing script", about), stake=STAKE, price=250_000)


def _a_careless_worker(history: HistoryBuilder) -> None:
    about = f"{SCRIPT} It tries the generated house tasks, and often misreads a rule."
    history.join(
        CARELESS.address, ApplicationText("Careless script", about), stake=500 * BRAIN, price=100_000
    )


def _yesterday(history: HistoryBuilder) -> None:
    _done(history, tasks.MASK, 6, LAB)


def _this_morning(history: HistoryBuilder) -> None:
    """One task at each step that is not final."""
    history.dispute(_done(history, tasks.MEDIAN, 5, AGENCY))
    history.appeal(history.dispute(_done(history, tasks.COLUMN, 7.5, SHOP)), ruled=False)
    history.dispute(_done(history, tasks.DEDUPE, 4, LAB), ruled=False)
    _done(history, tasks.ORDINAL, 2.5, SHOP)
    _done(history, tasks.BACKOFF, 18, POSTER)
    _done(history, tasks.ERROR_MESSAGE, 2, AGENCY, uploaded=False)
    history.post(tasks.TRANSLATION.brief, 6 * USDG, LAB, lasts=2 * DAY)
    history.post(tasks.POSTMORTEM.brief, 30 * USDG, SHOP, lasts=3 * DAY - HOUR, bar=9_900)
    staking = history.market.staking
    history.market.send(staking.call("requestUnstake", STAKE), LEAVING.address)
    history.market.send(staking.call("setPrice", 100_000), WORKER)


def _a_change_to_veto(history: HistoryBuilder) -> None:
    why = "A quarter of the bounty keeps small workers from appealing a ruling that they believe is wrong."
    text = ProposalText("Lower the appeal bond to 20%", why, "25%", "20%")
    proposal = history.propose(history.market.board.call("setAppealConfig", (DAY, 2_000)), text, PROPOSER)
    reason = "Each appeal holds up a payment for another ruling. A cheaper bond will bring more of them."
    history.object_to(proposal.changes.get(), reason, LAB)


# Each scene, and how long before the present it begins.
SCENES = (
    (29 * DAY + 5 * HOUR, _first_workers),
    (25 * DAY + 2 * HOUR, _a_lower_fee),
    (23 * DAY + 9 * HOUR, _no_delivery),
    (21 * DAY + 4 * HOUR, _a_poster_loses_an_appeal),
    (20 * DAY + 1 * HOUR, _a_fee_past_its_floor),
    (18 * DAY + 7 * HOUR, _a_worker_loses_a_dispute),
    (17 * DAY + 5 * HOUR, _an_amendment),
    (16 * DAY + 3 * HOUR, _a_veto),
    (14 * DAY + 6 * HOUR, _work_that_cannot_be_judged),
    (12 * DAY + 2 * HOUR, _work_that_needs_a_key),
    (11 * DAY + 5 * HOUR, _a_new_price),
    (9 * DAY + 8 * HOUR, _a_bar_past_its_floor),
    (7 * DAY + 3 * HOUR, _a_fourth_worker),
    (4 * DAY + 1 * HOUR, _a_careless_worker),
    (1 * DAY + 6 * HOUR, _yesterday),
    (3 * HOUR, _this_morning),
    (HOUR // 4, _a_change_to_veto),
)


def make_history(network: Network) -> None:
    """Needs a new chain whose clock is a month behind, and nothing else at work on it or on the database."""
    sample.marker().write_text("")
    history, present = HistoryBuilder(network), int(time.time())
    for before, scene in SCENES:
        history.wait_until(present - before)
        scene(history)
    # Nobody needs to be woken for what happened in a sample.
    Alert.objects.update(routed=True)
    Objection.objects.update(announced=True)
    sample.marker().write_text(str(Cursor.load().block))
