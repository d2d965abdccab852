from governance.chain.units import usdg
from tests.support.market import USDG
from tests.support.visitors import words


def test_an_account_shows_what_it_holds_has_staked_earned_and_spent(market, sync, client):
    paid = market.delivered(model=market.enrol())
    market.grade(paid)
    market.skip_to(market.step_ends_at(paid) + 1)
    market.finalize(paid)
    market.post(bounty=3 * USDG)
    sync()

    poster = words(client, f"/accounts/{market.poster}/money/")
    assert usdg(market.balance(market.poster)) in poster
    assert "10.00 USDG and 3.00 USDG is in escrow" in poster
    worker = words(client, f"/accounts/{market.worker}/money/")
    assert "Staked 500 BRAIN" in worker
    assert "Earned 9.70 USDG" in worker
