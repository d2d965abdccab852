"""`key`, `send`, `me`, `post` and `results`, in this process, against the real portal's views."""

import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command

from governance.chain.signing import Signer
from governance.models import Objection, SealedUpload
from tests.support.keystores import keystore

BRIEF = {"title": "On {{ City }}", "brief": "Its country, as a JSON string.", "levels": ["Right", "Wrong"]}
TERMS = ("--bounty", "1 USDG", "--duration", "1 day")


@pytest.fixture
def batch(tmp_path):
    (tmp_path / "brief.json").write_text(json.dumps(BRIEF | {"passIndex": 0}))
    (tmp_path / "rows.csv").write_text("City;Country\nOslo;Norway\nLima;Peru\nGraz;Austria\n")
    return "post", "--brief", tmp_path / "brief.json", "--rows", tmp_path / "rows.csv", *TERMS


def output_of(*arguments):
    call_command(*arguments, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_a_keystore_is_private_opens_with_its_password_and_is_never_overwritten(
    tmp_path, settings, monkeypatch
):
    monkeypatch.setattr("eth_account.Account._default_kdf", "pbkdf2")
    settings.KEYSTORE_PASSWORD, file = "open sesame", tmp_path / "key.json"
    address = output_of("key", "new", file).strip()
    assert Signer.from_keystore(file, "open sesame").address == address.lower()
    assert file.stat().st_mode & 0o777 == 0o600
    with pytest.raises(CommandError, match="never overwritten"):
        output_of("key", "new", file)


@pytest.mark.slow
def test_send_explains_itself_from_the_portals_list_and_asks_first(
    market, served, run_as, tmp_path, monkeypatch
):
    assert "Dispute the grade" in output_of("send", "--portal", served.url)
    for words, cause in [
        (["dispte"], "Did you mean dispute"),
        (["dispute"], "Give task"),
        (["dispute", "tsk=1"], "task= .*Its id"),
        (["dispute", "task=one"], "whole number"),
        (["dispute", "task=9"], "no task 9"),
    ]:
        with pytest.raises(CommandError, match=cause) as refusal:
            run_as(market.poster, "send", *words)
        assert refusal.value.returncode == 2

    key, nonce = keystore(tmp_path / "key.json", market.keys[market.poster]), market.node.nonce(market.poster)
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    with pytest.raises(CommandError, match="Nothing was sent"):
        output_of("send", "faucet", "--portal", served.url, "--keystore", key)
    assert market.node.nonce(market.poster) == nonce

    market.hire(task := market.post(), market.enrol())
    assert "Deliver" in output_of("me", "--portal", served.url, "--address", market.worker)
    (tmp_path / "work.md").write_text("13")
    assert run_as(market.worker, "send", "deliver", f"task={task}", f"text=@{tmp_path}/work.md")["mirrored"]

    market.queue(market.board.call("setPaused", False))
    assert run_as(market.poster, "send", "object-to-change", "change=1", "reason= No. ")["transactions"] == []
    made = Objection.objects.standing().get(reason="No.")
    run_as(market.poster, "send", "withdraw-objection", f"objection={made.id}")
    assert not Objection.objects.standing().exists()


@pytest.mark.slow
def test_a_column_supplies_sealed_keys_and_open_tasks_can_be_recalled(
    market, run_as, batch, served, tmp_path
):
    report = run_as(market.poster, *batch, "--key-column", "country")
    assert (report["tasks"], report["cost"]) == ([1, 2, 3], "3000000")
    answers = [json.loads(bytes(each.body))["answer"] for each in SealedUpload.objects.order_by("id")]
    assert answers == ["Norway", "Peru", "Austria"]
    assert run_as(market.poster, *batch, "--key-column", "country")["posted"] == 0
    assert served.paths.count("/sealed") == 3
    with pytest.raises(CommandError, match="The brief shows city"):
        run_as(market.poster, *batch, "--key-column", "City")

    market.hire(2)
    assert run_as(market.poster, *batch, "--cancel") == {"cancelled": [1, 3]}
    output_of("results", "--portal", served.url, "--rows", batch[4], "--out", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as table:
        assert [row["status"] for row in csv.DictReader(table)] == ["refunded", "hired", "refunded"]
    assert run_as(market.poster, *batch, "--key-column", "country", "--retry")["tasks"] == [4, 2, 5]


@pytest.mark.slow
def test_a_row_whose_sealed_tests_are_public_is_retried_only_with_new_ones(market, run_as, batch, tmp_path):
    (tmp_path / "rows.csv").write_text("city,country\nOslo,Norway\n")
    (tests := tmp_path / "tests.py").write_text('assert country("{{ city }}") == "{{ country }}"')
    run_as(market.poster, *batch, "--sealed-tests", tests)
    assert '== \\"Norway\\"' in bytes(SealedUpload.objects.get().body).decode()
    market.finalize(1)
    with pytest.raises(CommandError, match="cannot be posted: 1"):
        run_as(market.poster, *batch, "--sealed-tests", tests, "--retry")
    tests.write_text('assert country("{{ city }}").upper() == "{{ country }}".upper()')
    assert run_as(market.poster, *batch, "--sealed-tests", tests, "--retry")["tasks"] == [2]
    assert SealedUpload.objects.count() == 2
