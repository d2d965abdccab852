import json

import pytest

from decisions.documents.result import result_hash, upload_message
from decisions.keccak import keccak_hex
from governance.archive.uploads import MAX_UPLOADS
from governance.models import Result
from tests.support.results_portal import ResultsPortal
from tests.support.safe import Safe
from tests.support.uploads import hired, upload


def test_a_result_is_taken_while_the_mirror_is_behind_and_served_once_accepted(
    market, sync, client, settings
):
    task, text = hired(market), "13\r\n\x00 ünï "
    reply = upload(client, market, task, text)
    path = f"/records/{result_hash(text)}.txt"
    assert reply.json() == {"uri": settings.PORTAL_URL + path, "hash": result_hash(text)}
    market.submit(task, text, uri=reply.json()["uri"])
    sync()
    assert client.get(path).status_code == 404
    market.grade(task)
    sync()
    served = client.get(path)
    assert served.content == text.encode()
    assert served["Content-Type"] == "text/plain; charset=utf-8"
    assert served["X-Content-Type-Options"] == "nosniff"
    assert (served["Cache-Control"], served["Access-Control-Allow-Origin"]) == ("no-cache", "*")


def test_repeating_is_harmless_after_submit_but_other_work_is_refused(market, sync, client):
    task = hired(market)
    first = upload(client, market, task, "13").json()
    market.submit(task, "13", uri=first["uri"])
    assert upload(client, market, task, "13").json() == first
    assert upload(client, market, task, "17").status_code == 409
    assert Result.objects.count() == 1


def test_a_hex_text_is_taken_under_the_hash_that_was_signed(market, sync, client):
    task, as_bytes = hired(market), keccak_hex(b"\xab\xcd")
    assert upload(client, market, task, "0xabcd", text_hash=as_bytes).json()["hash"] == as_bytes
    assert upload(client, market, task, "0xabcd").json()["hash"] == result_hash("0xabcd")


def test_only_the_hired_worker_uploads(market, sync, client):
    assert upload(client, market, hired(market), "13", signer=market.poster).status_code == 403
    assert upload(client, market, market.post(), "13").status_code == 409
    assert upload(client, market, 99, "13").status_code == 409
    assert not Result.objects.exists()


def test_the_signature_tells_which_board_is_meant(market, sync, client):
    old_task, old = hired(market), market.contracts
    market.add_set()
    assert hired(market) == old_task
    sync()
    assert upload(client, market, old_task, "13", contracts=old).status_code == 200
    assert Result.objects.get().contract_set_id == 1


def test_a_safe_signs_for_its_upload(market, sync, client):
    safe = Safe(market)
    market.send(market.brain_token.call("transfer", safe.address, 10**21), market.deployer)
    task = hired(market, safe.address)
    message = upload_message(market.network.chain_id, market.board.address, task, result_hash("13"))
    assert upload(client, market, task, "13", signature=safe.sign_message(message, 1)).status_code == 403
    assert upload(client, market, task, "13", signature=safe.sign_message(message)).status_code == 200


def test_uploads_are_bounded_but_the_submitted_text_is_always_taken(market, sync, client):
    task = hired(market)
    statuses = [upload(client, market, task, f"try {n}").status_code for n in range(MAX_UPLOADS + 1)]
    assert statuses == [200] * MAX_UPLOADS + [409]
    market.submit(task, "final", uri="")
    assert upload(client, market, task, "final").status_code == 200


def test_an_outage_is_never_a_refusal(market, sync, client, proxy):
    task = hired(market)
    proxy.__exit__(None, None, None)
    assert upload(client, market, task, "13").status_code == 503


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("not json", 400),
        (b'{"task": "1", "text": "\xff", "signature": "0x"}', 400),
        ("[]", 400),
        ({"task": "x"}, 400),
        ({"task": "0"}, 400),
        ({"text": ""}, 400),
        ({"text": "\ud800"}, 400),
        ({"signature": "0x123"}, 400),
        ({"text": "é" * 50_001}, 413),
        ({"text": "x" * 2_000_000}, 413),
    ],
    ids=range(10),
)
def test_a_malformed_upload_is_refused_in_json(client, body, status):
    if isinstance(body, dict):
        body = json.dumps({"task": "1", "text": "13", "signature": "0x"} | body)
    reply = client.post("/results", body, content_type="application/json")
    assert reply.status_code == status
    assert reply.json()["error"]


def test_a_watching_portal_forwards_and_keeps_nothing(market, sync, client):
    task, brain = hired(market), ResultsPortal(market)
    try:
        market.configure(operated=False, brain=brain.url)
        assert upload(client, market, task, "13").json()["uri"].startswith(brain.url)
        refusal = upload(client, market, task, "13", signer=market.poster)
        assert (refusal.status_code, "HTTP" in refusal.json()["error"]) == (403, False)
        brain.status = 500
        assert upload(client, market, task, "13").status_code == 502
    finally:
        brain.close()
    assert not Result.objects.exists()


def test_the_network_is_described_without_the_private_rpc_url(market, client, settings, db):
    settings.RPC_URL = "https://node.example/secret-key"
    reply = client.get("/api/v1/network/")
    assert b"secret-key" not in reply.content
    assert reply.json()["contracts"]["TaskBoard"].lower() == market.board.address
    assert {"USDG", "BRAIN"} <= reply.json()["contracts"].keys()
    assert reply.json()["accounts"]["guardian"].lower() == market.guardian
