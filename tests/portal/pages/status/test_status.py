from governance.audit.auditor import Auditor
from governance.chain.network import current_network
from governance.mirror.follower import Follower
from governance.models import Cursor, Transaction
from governance.models.transactions import Progress
from tests.support.reading import Shown


def text_of(client, path):
    return Shown(client.get(path).content.decode()).text


def test_the_page_says_what_the_brain_waits_for_without_asking_the_node(
    client, market, brain, proxy, settings
):
    market.post()
    brain()
    Auditor(Follower(current_network(), market.node)).run()
    fields = {"function": "finalize", "cause": "The token is paused.", "about": "sender:0x1", "not_after": 0}
    Transaction.objects.create(progress=Progress.FAILED, **fields)
    proxy.calls.clear()

    text = text_of(client, "/status/")
    for expected in ("Nothing needs attention", "Agrees", "A hire needs two options", "The token is paused."):
        assert expected in text
    assert proxy.calls == []
    assert not any(secret in text for secret in (settings.JEV_URL, settings.JEV_API_KEY, proxy.url))


def test_a_watchers_page_leads_with_what_is_wrong(client, other, verified):
    grade = other.grade(other.delivered("14"), result="13")
    verified()
    assert "Result: failed" in text_of(client, f"/decisions/{grade}/")
    assert "Someone else's" in text_of(client, "/status/")

    Cursor.objects.update(current_at=1, problem="The node did not answer.")
    text = text_of(client, "/status/")
    assert "The mirror is behind the chain." in text
    assert "The node did not answer." in text


def test_a_first_sync_shows_its_progress_and_the_time_left(client, market, db):
    Cursor.objects.update_or_create(pk=1, defaults={"current_at": 0, "percent_read": 42, "seconds_left": 200})
    card = text_of(client, "/status/").partition("Reading history")[2]
    assert "Read 42% of the chain's history, with about 3" in card
    mirror = client.get("/api/v1/status/").json()["mirror"]
    assert (mirror["hasHistory"], mirror["percentRead"], mirror["secondsLeft"]) == (False, 42, 200)
