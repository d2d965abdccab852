"""The sample history, scene by scene. Nothing here decides: the practice judge hires, grades and adopts."""

import time

from decisions.documents.proposal import ApplicationText, ProposalText
from governance.chain.identifiers import model_id
from governance.chain.units import BRAIN, DAY, HOUR, USDG
from governance.models import Task
from portal.practice import accounts
from portal.practice.history import tasks
from portal.practice.history.stage import Stage
from portal.practice.workers import CARELESS, LEAVING, STEADY, THRIFTY

POSTER, WORKER, PROPOSER = accounts.POSTER.address, accounts.WORKER.address, accounts.PROPOSER.address
SHOP, AGENCY, LAB = (account.address for account in accounts.SAMPLE_POSTERS)
# Enough to stay above the minimum after a lost dispute.
STAKE = 800 * BRAIN
# The practice `worker` asks this much until the last scene. Cheaper tasks, with every mishap, go to the
# others, so it ends with the best record and is the one that a visitor's own task hires.
HIGH_PRICE = 10 * USDG
SCRIPT = "A script that comes with the practice network."


def _done(stage: Stage, sample: tasks.Sample, usdg: float, poster: str, *, uploaded: bool = True) -> Task:
    return stage.deliver(stage.post(sample.brief, round(usdg * USDG), poster), sample.work, uploaded=uploaded)


def _first_workers(stage: Stage) -> None:
    stage.post(tasks.GLOSSARY.brief, 4 * USDG, AGENCY, lasts=2 * HOUR)
    you = "The account that a visitor plays as the worker. Its earlier work was scripted."
    stage.join(WORKER, ApplicationText("Practice worker", you), stake=STAKE, price=HIGH_PRICE)
    for account, name, price in ((STEADY, "Steady script", 300_000), (THRIFTY, "Thrifty script", 200_000)):
        about = f"{SCRIPT} It solves the generated house tasks: ledgers, graphs, dates and check codes."
        stage.join(account.address, ApplicationText(name, about), stake=STAKE, price=price)


def _a_lower_fee(stage: Stage) -> None:
    why = "The treasury covers months of house tasks, so workers can keep more of each bounty."
    call = stage.board.call("setFee", 250, stage.contracts.executor.address)
    stage.put_to_the_judge(call, ProposalText("Lower the fee to 2.5%", why, "3%", "2.5%"), PROPOSER)
    _done(stage, tasks.SLUG, 3, SHOP)


def _no_delivery(stage: Stage) -> None:
    stage.post(tasks.SQL_QUERY.brief, 5 * USDG, LAB, lasts=8 * HOUR)
    about = "Applies with a fifth of the minimum stake, to show what a refusal looks like."
    stage.join(LAB, ApplicationText("Understaked applicant", about), stake=100 * BRAIN, price=USDG)


def _a_poster_loses_an_appeal(stage: Stage) -> None:
    stage.appeal(stage.dispute(_done(stage, tasks.SPLIT_BILL, 8, AGENCY)))


def _a_fee_past_its_floor(stage: Stage) -> None:
    call = stage.board.call("setFee", 800, stage.contracts.executor.address)
    text = ProposalText(
        "Raise the fee to 8%", "A larger treasury could pay for more house tasks.", "2.5%", "8%"
    )
    stage.put_to_the_judge(call, text, SHOP)
    _done(stage, tasks.VERSIONS, 4.5, POSTER)


def _a_worker_loses_a_dispute(stage: Stage) -> None:
    stage.dispute(_done(stage, tasks.LEAP_YEAR, 2, SHOP))


def _a_veto(stage: Stage) -> None:
    call = stage.contracts.executor.call("transfer", AGENCY, 95 * USDG)
    text = ProposalText(
        "Fund a guide for new workers", "A short guide would bring more workers to the market."
    )
    change = stage.put_to_the_judge(call, text, AGENCY).changes.get()
    stage.pause()
    reason = "The money goes to the proposer's own address, and the text names neither the sum nor the payee."
    stage.send(stage.contracts.gate.call("veto", change.number, reason), accounts.GUARDIAN.address)
    stage.wait_until(stage.node.now() + 9 * HOUR)
    stage.clear_veto(call)


def _work_that_cannot_be_judged(stage: Stage) -> None:
    _done(stage, tasks.CRON, 1.5, LAB, uploaded=False)
    _done(stage, tasks.PAGE_RANGES, 15, SHOP)


def _work_that_needs_a_key(stage: Stage) -> None:
    _done(stage, tasks.RELEASE_NOTE, 3, POSTER)
    _done(stage, tasks.ISBN, 20, LAB)


def _a_new_price(stage: Stage) -> None:
    account = accounts.BY_NAME["deepseek"].address
    call = stage.contracts.registry.call("setModel", model_id("deepseek"), account, 120_000, True)
    why = "Long briefs cost more to answer than the listed price brings in."
    stage.put_to_the_judge(call, ProposalText("List deepseek at 0.12 USDG", why, "0.10", "0.12"), PROPOSER)
    _done(stage, tasks.FLATTEN, 25, POSTER)


def _a_bar_past_its_floor(stage: Stage) -> None:
    config = stage.node.read(stage.board.call("config")) | {"gradeThresholdBps": 5_000}
    text = ProposalText(
        "Pay work that is more likely right than wrong", "Fewer workers would need to dispute."
    )
    stage.put_to_the_judge(stage.board.call("setConfig", config), text, PROPOSER)
    _done(stage, tasks.DURATION, 12, AGENCY)


def _a_fourth_worker(stage: Stage) -> None:
    about = f"{SCRIPT} It leaves the market at the end of the sample history, with one task undelivered."
    stage.join(LEAVING.address, ApplicationText("Departing script", about), stake=STAKE, price=250_000)


def _a_careless_worker(stage: Stage) -> None:
    about = f"{SCRIPT} It tries the generated house tasks, and often misreads a rule."
    stage.join(CARELESS.address, ApplicationText("Careless script", about), stake=500 * BRAIN, price=100_000)


def _yesterday(stage: Stage) -> None:
    _done(stage, tasks.MASK, 6, LAB)


def _this_morning(stage: Stage) -> None:
    """One task at each step that is not final."""
    stage.dispute(_done(stage, tasks.MEDIAN, 5, AGENCY))
    stage.appeal(stage.dispute(_done(stage, tasks.COLUMN, 7.5, SHOP)), ruled=False)
    stage.dispute(_done(stage, tasks.DEDUPE, 4, LAB), ruled=False)
    _done(stage, tasks.ORDINAL, 2.5, SHOP)
    _done(stage, tasks.BACKOFF, 18, POSTER)
    _done(stage, tasks.ERROR_MESSAGE, 2, AGENCY, uploaded=False)
    stage.post(tasks.TRANSLATION.brief, 6 * USDG, LAB, lasts=2 * DAY)
    stage.post(tasks.POSTMORTEM.brief, 30 * USDG, SHOP, lasts=3 * DAY - HOUR, bar=9_900)
    staking = stage.contracts.staking
    stage.send(staking.call("requestUnstake", STAKE), LEAVING.address)
    stage.send(staking.call("setPrice", 100_000), WORKER)


def _a_change_to_veto(stage: Stage) -> None:
    why = "A quarter of the bounty keeps small workers from appealing a ruling that they believe is wrong."
    text = ProposalText("Lower the appeal bond to 20%", why, "25%", "20%")
    stage.put_to_the_judge(stage.board.call("setAppealConfig", (DAY, 2_000)), text, PROPOSER)


# Each scene, and how long before the present it begins.
SCENES = (
    (29 * DAY + 5 * HOUR, _first_workers),
    (25 * DAY + 2 * HOUR, _a_lower_fee),
    (23 * DAY + 9 * HOUR, _no_delivery),
    (21 * DAY + 4 * HOUR, _a_poster_loses_an_appeal),
    (20 * DAY + 1 * HOUR, _a_fee_past_its_floor),
    (18 * DAY + 7 * HOUR, _a_worker_loses_a_dispute),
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


def play(stage: Stage) -> None:
    present = int(time.time())
    for before, scene in SCENES:
        stage.wait_until(present - before)
        scene(stage)
