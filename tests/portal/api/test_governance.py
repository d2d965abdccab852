import json

import pytest

from governance.chain.units import checksum
from tests.support.api import get, ids, queries
from tests.support.deciding import an_hour_later
from tests.support.eventful import make_eventful
from tests.support.history import make_history
from tests.support.market import DAY

LISTS = ("proposals", "applications", "changes", "decisions")


@pytest.mark.slow
def test_a_proposal_leads_to_its_decision_and_its_change(market, brain, jev, client):
    history = make_history(market, brain, jev)
    an_hour_later(market, brain)
    proposal = get(client, f"proposals/{history.proposal}/")
    assert proposal["review"]["call"]["args"] == [100, checksum(market.admin)]
    assert (proposal["state"], proposal["claim"]["title"]) == ("returned", "A change")
    assert (
        f"/api/v1/applications/{history.application}/"
        in get(client, f"proposals/{history.application}/", 404)["error"]
    )
    assert get(client, f"applications/{history.application}/")["about"] == "Writes Python."

    decision = get(client, f"decisions/{proposal['course']['decision']}/")
    assert (decision["outcome"], decision["judge"]["kind"]) == ("adopted", "endpoint")
    assert decision["record"]["content"] == client.get(f"/records/{decision['payloadHash']}.json").json()
    assert decision["working"][-1]["bps"] == decision["confidenceBps"]
    rules = get(client, "constitution/")
    asked = json.loads(decision["record"]["content"]["request"]["state"])["constitution"]
    assert [rule["text"] for rule in rules["rules"]] == asked["rules"]
    assert decision["constitution"] == rules["hash"]
    assert get(client, "constitution/versions/")["results"] == [rules]

    change = get(client, f"changes/{decision['change']}/")
    fee = change["review"]["differences"][0]
    assert (change["state"], fee["before"], fee["after"]) == ("queued", "3%", "1%")
    assert [flag["code"] for flag in change["guardian"]["flags"]] == ["changes-payee"]
    desk = get(client, "guardian/")
    assert change["id"] in [each["id"] for each in desk["pending"]]
    assert (
        [each["vetoed"] for each in desk["shut"]] == ids(client, "changes/?state=vetoed") == [history.vetoed]
    )

    market.skip(3 * DAY)
    brain()
    assert get(client, f"changes/{change['id']}/")["guardian"] is None
    status = get(client, "status/")
    assert (status["mirror"]["block"], status["brain"]["due"], status["problems"]) == (market.head(), 0, [])
    question = decision["record"]["content"]["request"]["questions"]["decision"]["instructions"]
    assert question in [each["instructions"] for each in get(client, "questions/")]
    settings = get(client, "settings/")
    assert (settings["values"]["feeBps"], settings["values"]["brain"]) == ("100", checksum(market.brain))


@pytest.mark.slow
def test_every_item_fits_the_schema_and_no_list_queries_row_by_row(market, brain, jev, client):
    make_eventful(market, brain, jev, lambda text: f"{text}\x00")
    for name in LISTS:
        for number in ids(client, f"{name}/"):
            get(client, f"{name}/{number}/")
    assert len(ids(client, "motions/")) == 1
    jev.answer("adopt")
    counts = []
    # The first round gives every list a pending change, which costs it a fixed number of queries.
    for fees in ([10], [20, 30]):
        for fee in fees:
            market.propose(market.board.call("setFee", fee, market.admin))
            market.stake(applicant := market.new_account())
            market.apply_to_work(applicant)
        brain()
        counts.append({name: queries(client, f"{name}/") for name in LISTS})
    assert counts[1] == counts[0]
