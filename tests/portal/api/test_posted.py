import csv
import json

from tests.support.market import BRIEF


def test_a_poster_downloads_its_tasks_with_the_results_that_are_public(market, sync, client):
    accepted = market.delivered("=2+2\nlines", brief=BRIEF | {"title": "@title"})
    rejected = market.delivered("withheld")
    market.post(poster=market.proposer)
    market.grade(accepted)
    market.grade(rejected, yes=False)
    sync()
    path = f"/api/v1/accounts/{market.poster}/tasks"
    assert f'href="{path}.csv"' in client.get(f"/accounts/{market.poster}/").text
    lines = map(json.loads, client.get(f"{path}.jsonl").getvalue().splitlines())
    assert [(each["id"], each["accepted"], each["result"]) for each in lines] == [
        (accepted, True, "=2+2\nlines"),
        (rejected, False, None),
    ]
    first, second = csv.DictReader(client.get(f"{path}.csv").getvalue().decode("utf-8-sig").splitlines(True))
    assert (first["title"], first["bounty"], first["result"]) == ("'@title", "10", "'=2+2\nlines")
    assert second["result"] == ""
