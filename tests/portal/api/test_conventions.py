import pytest

from governance.chain.units import checksum
from tests.support.api import get, ids, post, sign_in
from tests.support.market import GRADE, YES


@pytest.fixture
def five(market, sync):
    """Decisions 1 to 5."""
    for _ in range(5):
        market.record(GRADE, YES, YES)
    sync()


def test_following_next_gives_each_item_once_while_new_ones_arrive(five, market, sync, client):
    page = get(client, "decisions/?limit=2&stage=grade")
    seen = page["results"]
    market.record(GRADE, YES, YES)
    sync()
    while page["next"]:
        assert "stage=grade" in page["next"]
        page = client.get(page["next"]).json()
        seen += page["results"]
    assert [each["id"] for each in seen] == [5, 4, 3, 2, 1]


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ("decisions/?limit=201", 400, "from 1 to 200"),
        ("decisions/?limit=0", 400, "from 1 to 200"),
        ("decisions/?limit=many", 400, "from 1 to 200"),
        ("decisions/?cursor=junk", 404, "No page has that cursor"),
        (f"decisions/?cursor={'9' * 30}", 404, "No page has that cursor"),
        ("decisions/?stag=grade", 400, "Use stage, outcome"),
        ("decisions/?stage=junk", 400, "one of hire, grade"),
        ("decisions/?stage=hire&stage=grade", 400, "once"),
        ("proposals/?proposer=0x12", 400, "40 hex digits"),
        ("proposals/?proposer=0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAeD", 409, "checksum"),
        (f"decisions/{'9' * 30}/", 404, "There is no decision"),
        (f"sets/0x{'1' * 40}/decisions/", 404, "no such contract set"),
    ],
)
def test_a_wrong_request_is_refused_with_its_cause(sync, client, query, status, words):
    assert words in get(client, query, status)["error"]


def test_what_never_reaches_an_endpoint_has_the_same_shape(sync, client, monkeypatch):
    monkeypatch.setattr("portal.api.network.network_totals", lambda: 1 / 0)
    client.raise_request_exception = False
    replies = [
        client.get("/api/v1/nothing/"),
        client.delete("/api/v1/decisions/"),
        client.get("/api/v1/totals/"),
        client.get("/api/v1/network/", headers={"host": "elsewhere.example"}),
    ]
    assert [each.status_code for each in replies] == [404, 405, 500, 400]
    assert all(each.json().keys() == {"error", "code", "fields"} for each in replies)


@pytest.mark.parametrize(
    ("body", "status"),
    [("[" * 100_000, 400), ('"' + "x" * 1_000_000, 413), ("[]", 400), (b"\xff", 400), ('{"from": NaN}', 400)],
    ids=["deep", "large", "no object", "no text", "no number"],
)
def test_a_body_that_cannot_be_read_is_refused(client, body, status):
    reply = client.post("/api/v1/transactions/withdraw/", body, content_type="application/json")
    assert reply.status_code == status
    assert reply.json()["error"]


def test_an_etag_holds_until_the_answer_changes(five, market, sync, client):
    first = client.get("/api/v1/decisions/", headers={"accept-encoding": "gzip"})
    again = {"if-none-match": first["ETag"]}
    unchanged = client.get("/api/v1/decisions/", headers=again)
    assert (unchanged.status_code, unchanged.content) == (304, b"")
    assert unchanged["Access-Control-Allow-Origin"] == "*"
    market.record(GRADE, YES, YES)
    sync()
    assert client.get("/api/v1/decisions/", headers=again).status_code == 200


def test_a_signed_in_answer_is_kept_out_of_shared_caches(sync, market, client):
    public = client.get("/api/v1/totals/")
    assert public["Cache-Control"] == "no-cache"
    assert "Cookie" in public["Vary"]
    sign_in(client, market.worker)
    assert "private" in client.get("/api/v1/totals/")["Cache-Control"]


def test_other_sites_may_read_and_prepare_but_never_with_cookies(client):
    def methods(path):
        reply = client.options(path, headers={"access-control-request-method": "POST"})
        assert "Access-Control-Allow-Credentials" not in reply
        return reply["Access-Control-Allow-Methods"]

    assert methods("/api/v1/decisions/") == "GET, HEAD"
    assert methods("/api/v1/transactions/post/") == "GET, HEAD, POST"


def test_a_list_spans_the_sets_and_a_lone_id_is_in_the_active_one(five, market, sync, client):
    old = market.board.address
    market.add_set()
    market.record(GRADE, YES, YES)
    sync()
    assert ids(client, "decisions/") == [1, 5, 4, 3, 2, 1]
    assert ids(client, f"sets/{old}/decisions/") == [5, 4, 3, 2, 1]
    assert get(client, "decisions/1/")["set"] == checksum(market.board.address)
    assert get(client, f"sets/{checksum(old)}/decisions/1/")["set"] == checksum(old)
    get(client, "decisions/2/", 404)


@pytest.mark.parametrize(
    ("config", "status", "field"),
    [
        ({"instructions": 7}, 400, "instructions"),
        ({"pass_mark": 2}, 400, "pass_mark"),
        ({"pass_mark": 0}, 409, "pass_mark"),
    ],
)
def test_400_is_for_what_breaks_the_schema_and_409_for_what_fits_it(admin_client, config, status, field):
    body = {"name": "reply", "kind": "checklist", "config": {"items": ["It is polite."]} | config}
    assert post(admin_client, "evaluators/", body, status)["fields"].keys() == {f"config.{field}"}
