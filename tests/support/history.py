"""A short history with one of most things, made by the real contracts, mirror and brain."""

from types import SimpleNamespace

from tests.support.market import BRIEF, USDG

SECRET = "the-withheld-marker"
FORMULA = '=HYPERLINK("https://example.org","x")'


def deliver(market, brain, jev, text, levels, title=BRIEF["title"]):
    """A task that the worker delivers, and that Jev grades with these probabilities, lowest level first."""
    jev.answer(levels)
    task = market.delivered(text, model=market.worker, brief=BRIEF | {"title": title})
    brain()
    return task


def make_history(market, brain, jev):
    market.enrol()
    paid = deliver(market, brain, jev, "13", [0, 0.05, 0.95])
    market.finalize(paid)
    rejected = deliver(market, brain, jev, SECRET, [0.9, 0.05, 0.05], title=FORMULA)

    jev.answer("adopt")
    jev.answer("allow")
    proposal = market.propose(market.board.call("setFee", 100, market.admin))
    applicant = market.new_account()
    market.stake(applicant)
    application = market.apply_to_work(applicant)
    brain()
    vetoed = market.queue(market.executor.call("transfer", market.poster, 5 * USDG))
    market.veto(vetoed)
    unreadable = market.post(b"\xff\x00 not a brief")
    brain()
    return SimpleNamespace(
        paid=paid,
        rejected=rejected,
        unreadable=unreadable,
        proposal=proposal,
        application=application,
        vetoed=vetoed,
    )
