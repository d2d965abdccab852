"""No test here has the `db` fixture, except to be given a command, so a query would fail it."""

import io
import json
import shlex

import pytest
from django.core.management import CommandError, call_command

from governance.guardian.veto import veto_command
from governance.models import Change
from governance.models.sets import row_id
from tests.support.guarding import (
    PASSWORD,
    call_in,
    dropped_by_a_reorg,
    fee,
    is_vetoed,
    keystore,
    make_old,
    safe_behind_the_gate,
    seat,
)
from tests.support.market import DAY


@pytest.fixture
def veto(market, settings, tmp_path):
    settings.KEYSTORE_PASSWORD = PASSWORD

    def veto(*arguments, key=market.guardian, reason="Too high."):
        signing = ["--keystore", keystore(market, key, tmp_path / "key.json")] if key else []
        printed = io.StringIO()
        call_command("veto", "--reason", reason, *map(str, (*arguments, *signing)), stdout=printed)
        return printed.getvalue()

    return veto


def refusal(veto, *arguments, **options):
    with pytest.raises(CommandError) as raised:
        veto(*arguments, **options)
    return raised.value.returncode, str(raised.value)


def test_it_says_what_else_stops_and_vetoes_through_the_gate_with_the_reason(market, veto):
    first, _ = market.queue(fee(market, 900)), market.queue(fee(market, 200))
    lines = veto(first, reason="  Too\nhigh ✋ ").splitlines()
    assert "A veto also shuts setFee on TaskBoard" in lines[1]
    assert lines[2].startswith("It also stops change 2")
    receipt = market.node.receipts([lines[-1].split()[-1].rstrip(".")])[0]
    assert "Too high ✋".encode().hex() in receipt.logs[-1].data
    assert json.loads(veto(first, "--json")) == {"change": 1, "vetoed": True, "transaction": None}


def test_the_calls_hash_may_be_typed_without_its_prefix(market, veto):
    call = fee(market, 900)
    veto(market.queue(call), "--call", market.contracts.change_subject(call.to, call.data)[2:18].upper())
    assert is_vetoed(market, 1)


def test_it_goes_to_the_executor_when_an_address_holds_the_seat(market, veto):
    seat(market, market.poster)
    assert "the reason does not go on chain" in veto(market.queue(fee(market, 900)), key=market.poster)
    assert is_vetoed(market, 1)


def test_it_finds_out_from_the_executor_alone_that_an_old_set_bars_only_the_call(market, veto, settings):
    make_old(market)
    first, second = market.queue(fee(market, 900)), market.queue(fee(market, 200))
    settings.NETWORK = "no-such-network"
    printed = veto(first, "--rpc", market.network.rpc, "--executor", market.executor.address)
    assert "bars only this exact call" in printed
    assert "also stops" not in printed
    market.execute(second)


def test_an_alerts_command_vetoes_in_its_own_set_with_no_network_file(market, sync, veto, settings):
    market.queue(fee(market, 900))
    old = market.executor
    market.add_set()
    market.queue(fee(market, 900))
    sync()
    _, _, *arguments, _, _ = shlex.split(veto_command(Change.find(1, 1), "The model's; $(fee)"))
    settings.NETWORK = "no-such-network"
    veto(*arguments)
    assert market.read(old.call("getChange", 1))["vetoed"]
    assert not is_vetoed(market, 1)


def test_an_alerts_command_refuses_another_change_of_the_same_number(market, sync, veto):
    with dropped_by_a_reorg(market):
        market.queue(fee(market, 900))
        sync()
        _, _, *arguments, _, _ = shlex.split(veto_command(Change.find(1, 1)))
    market.queue(fee(market, 200))
    assert refusal(veto, *arguments)[0] == 1
    assert not is_vetoed(market, 1)


def test_a_safes_owner_is_sent_to_the_file_which_two_owners_can_run(market, veto, tmp_path):
    safe = safe_behind_the_gate(market)
    change = market.queue(fee(market, 900))
    assert "use --safe-file" in refusal(veto, change, key=safe.owners[0])[1]
    veto(change, "--safe-file", tmp_path / "veto.json", key=None)
    safe.execute(call_in((tmp_path / "veto.json").read_text()))
    assert is_vetoed(market, change)


def test_what_cannot_be_vetoed_is_refused_and_nothing_is_sent(market, veto):
    expired = market.queue(fee(market, 100))
    market.skip(15 * DAY)
    ran, queued = market.change(fee(market, 200)), market.queue(fee(market, 900))
    head, executor = market.head(), market.executor.address
    for arguments, options, code, words in (
        ((expired,), {}, 1, "has expired"),
        ((ran,), {}, 1, "already run"),
        ((queued,), {"key": market.poster}, 1, "cannot veto"),
        ((9,), {}, 2, "There is no change 9"),
        ((queued,), {"reason": " "}, 2, "Give a reason"),
        ((queued,), {"reason": "x" * 501}, 2, "the limit is 500"),
        ((queued,), {"key": None}, 2, "either --keystore"),
        ((queued, "--executor", market.board.address), {}, 2, "has no executor at"),
        ((queued, "--chain-id", 1, "--executor", executor, "--rpc", market.network.rpc), {}, 2, "is chain 1"),
    ):
        refused = refusal(veto, *arguments, **options)
        assert refused[0] == code
        assert words in refused[1]
    assert market.head() == head


def test_on_a_built_in_network_the_command_names_it_and_the_old_sets_executor(settings):
    settings.NETWORK = "mainnet"
    words = shlex.split(veto_command(Change(id=row_id(3, 7), subject="0x" + "ab" * 32)))
    assert words[1:7] == [
        "veto",
        "7",
        "--network",
        "mainnet",
        "--executor",
        "0xA03614B09Dcc3813eD665a1693123f2a4f2C2483",
    ]


def test_it_names_only_what_the_change_would_change(market, veto):
    live = market.read(market.board.call("feeBps"))
    change = market.queue(market.board.call("setFee", 900, market.executor.address))
    assert f"Change {change}: Raise the fee from {live / 100:g}% to 9%\n" in veto(change)
