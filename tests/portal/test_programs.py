"""The market without a browser: each user has only commands, a new key and the portal's URL."""

import pytest

from tests.support.market import USDG
from tests.support.programs import User, proven_workers

pytestmark = pytest.mark.whole

ROWS = 8
FROM_THE_FAUCET = 1_000 * USDG


def test_new_keys_earn_and_a_killed_batch_and_an_agent_get_their_results(product):
    with proven_workers(product) as workers:
        account = workers[0].me()
        assert account["standing"]["hireable"]
        assert int(account["balances"]["USDG"]) > FROM_THE_FAUCET

        poster = User(product, "poster")
        before = poster.transactions()
        report = poster.post_with_a_kill("rows.csv", ROWS)
        assert report["alreadyPosted"] > 0
        assert poster.transactions() - before == ROWS + 1
        rows = poster.results("rows.csv", "--wait")
        assert [(row["id"], int(row["task"])) for row in rows] == [
            (f"order-{n}", task) for n, task in enumerate(report["tasks"])
        ]
        assert all(f"return {n**2}\n" in row["result"] for n, row in enumerate(rows))

        result, refusal = poster.post_as_an_agent("--max-usdg-a-day", "1.5 USDG")
        assert "return 144\n" in result["untrusted"]["result"]
        assert refusal.is_error
        assert "only 0.50 USDG is left" in refusal.content[0].text
