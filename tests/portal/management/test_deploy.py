import io
import json
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command
from eth_account import Account
from eth_account.messages import defunct_hash_message

from governance.chain.abi import Member, Param
from governance.chain.calls import Call
from governance.chain.features import OUR_RELEASE
from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.network import load_network
from governance.chain.reverts import Revert
from governance.chain.sending import Transactor
from governance.chain.signing import RawCall
from governance.constitution.text import hash_of_text
from governance.deployment.inspection import as_it_stands, wiring_faults
from governance.deployment.terms import Terms
from portal.practice import accounts, anvil
from portal.practice.deploying import BLUEPRINT
from tests.support.amending import put_in_force, with_fee_cap
from tests.support.market import DAY, HOUR, OLD_RELEASE, USDG, Market
from tests.support.public_node import DRPC
from tests.support.safe import Safe

BRAIN_KEY, CLAUDE, WORKER, PLAIN_KEY = (f"0x{digit * 40}" for digit in "1234")


class Operator:
    def __init__(self, market, folder):
        self.market, self.out, self.keystore = market, folder / "ours.json", folder / "key.json"
        self.address = market.new_account()
        self.use_key(market.keys[self.address])
        self.safe = Safe(market)

    def use_key(self, key):
        self.keystore.write_text(json.dumps(Account.encrypt(key, "secret", kdf="pbkdf2", iterations=1)))

    def run(self, *arguments):
        self.printed = io.StringIO()
        where = ("--rpc", self.market.network.rpc, "--keystore", str(self.keystore), "--out", str(self.out))
        call_command("deploy", *where, *arguments, stdout=self.printed)
        return Market(load_network(str(self.out)), self.out.with_name("copy.json"))

    def deploy(self, *arguments):
        return self.run(
            *("--usdg", self.market.usdg.address, "--brain-token", self.market.brain_token.address),
            *("--brain", BRAIN_KEY, "--guardian", self.safe.address, "--house-model", f"Claude={CLAUDE}"),
            *("--watcher", "none", "--worker", WORKER, "--treasury", "50", "--gas-money", "0,5", *arguments),
        )

    def is_refused(self, *arguments):
        with pytest.raises(CommandError) as refusal:
            self.deploy(*arguments)
        return refusal.value

    @property
    def sent(self):
        return self.market.node.nonce(self.address)


@pytest.fixture
def operator(market, tmp_path, settings):
    settings.KEYSTORE_PASSWORD = "secret"
    return Operator(market, tmp_path)


@pytest.mark.slow
def test_a_founders_constitution_goes_on_chain_and_a_successor_takes_the_version_in_force(operator):
    file = operator.out.with_name("ours.toml")
    file.write_text(with_fee_cap(2).replace("fee =", "fees ="))
    assert "ours.toml: Rule 6 has an unknown name, fees" in str(
        operator.is_refused("--constitution", str(file))
    )
    file.write_text(with_fee_cap(2), encoding="utf-8-sig", newline="\r\n")
    refusal = str(operator.is_refused("--constitution", str(file), "--set", "min-bounty=3"))
    assert "fee to be at most 2%" in refusal
    assert "would stop house tasks" in refusal
    assert operator.sent == 0

    ours = operator.deploy("--yes", "--constitution", str(file), "--set", "fee=2%")
    assert ours.read(ours.executor.call("constitution")) == hash_of_text(with_fee_cap(2))
    put_in_force(ours, with_fee_cap(4))
    ours = operator.run("--yes", "--watcher", "none", "--succeeds", str(operator.out))
    assert (len(ours.network.sets), ours.network.constitution) == (2, with_fee_cap(4))
    assert ours.read(ours.executor.call("constitution")) == hash_of_text(with_fee_cap(4))


def test_the_plan_warns_of_a_network_that_cannot_hire(operator, market):
    def warnings(*arguments):
        operator.is_refused("--json", *arguments)
        return " ".join(json.loads(operator.printed.getvalue())["warnings"])

    alone = warnings("--treasury", "0", "--gas-money", "0")
    causes = (
        "starts with 1. Name founding",
        "provider is set up here for claude",
        "12.00 USDG",
        "no gas money",
    )
    assert [words for words in causes if words not in alone] == []
    (loose := operator.out.with_name("loose.toml")).write_text('[[rule]]\ntext = "Be fair."')
    assert "no house task" in warnings("--constitution", str(loose), "--set", "house-tasks-per-day=0")
    pair = warnings("--worker", market.new_account())
    assert [words for words in causes if words in pair] == [causes[1]]
    operator.is_refused()
    assert "Warning: This network cannot hire" in operator.printed.getvalue()


def test_a_deployed_set_pays_for_work_and_obeys_its_safe(operator):
    ours = operator.deploy("--yes", "--set", "Fee=2 %")
    ours.brain = BRAIN_KEY
    network = ours.network
    assert (network.operated, network.practice, network.floors) == (True, False, {"preset": "ours"})
    assert [ours.node.balance(key) for key in (BRAIN_KEY, CLAUDE)] == [5 * 10**17] * 2
    assert ours.read(ours.board.call("workerAllowed", WORKER))
    assert not list(operator.out.parent.glob("*.progress"))

    task = ours.post_house_task()
    ours.hire(task)
    ours.submit(task)
    ours.grade(task)
    ours.finalize(task)
    assert (ours.balance(CLAUDE), ours.balance(ours.executor.address)) == (1_960_000, 48_040_000)

    drain = ours.executor.call("transfer", WORKER, 48 * USDG)
    veto = ours.gate.call("veto", ours.queue(drain), "No.")
    with pytest.raises(Revert):
        operator.safe.execute(veto, signers=1)
    operator.safe.execute(veto)
    shut = ours.executor.call("vetoed", drain.to, drain.function.selector)
    assert ours.read(shut)
    operator.safe.execute(ours.executor.call("clearVeto", drain.to, drain.function.selector))
    assert not ours.read(shut)


@pytest.mark.parametrize(
    ("options", "blocks"), [((), 1), (("--test-network",), 0), (("--confirmations", "0"), 0)]
)
def test_a_real_network_waits_for_a_confirmation_unless_told_not_to(operator, options, blocks):
    assert operator.deploy("--yes", *options).network.confirmations == blocks


def test_without_yes_the_plan_and_its_cost_are_shown_and_nothing_is_sent(operator):
    assert operator.is_refused("--json").returncode == 1
    plan = json.loads(operator.printed.getvalue())
    assert (operator.sent, operator.out.exists(), plan["terms"]["timelock"]) == (0, False, "2 days")
    assert plan["shortfalls"] == []
    before = operator.market.node.balance(operator.address)
    operator.deploy("--yes")
    spent_on_gas = (before - operator.market.node.balance(operator.address)) / 10**18 - 1
    assert spent_on_gas < float(plan["cost"]) - 1 < 2 * spent_on_gas
    assert operator.sent == len(plan["steps"])


@pytest.mark.parametrize("reached_the_node", [False, True])
@pytest.mark.slow
def test_a_deployment_cut_off_at_every_step_repeats_nothing(operator, monkeypatch, reached_the_node):
    broadcast, nonces = Transactor.broadcast, set()

    def interrupt_each_first_try(transactor, transactions):
        is_first = operator.sent not in nonces
        nonces.add(operator.sent)
        errors = broadcast(transactor, transactions) if reached_the_node or not is_first else None
        if is_first:
            raise KeyboardInterrupt
        return errors

    monkeypatch.setattr(Transactor, "broadcast", interrupt_each_first_try)
    for _ in range(18):
        assert "again to carry on" in str(operator.is_refused("--yes"))
    ours = operator.deploy("--yes")
    assert (operator.sent, ours.balance(ours.executor.address)) == (18, 50 * USDG)


def test_resuming_replaces_a_stuck_transaction_and_survives_other_use_of_the_key(operator, monkeypatch):
    market = operator.market
    with monkeypatch.context() as impatient:
        impatient.setattr("governance.chain.sending.MINED_WITHIN", 0)
        market.node.request("evm_setAutomine", False)
        for _ in range(2):
            assert "not mined yet" in str(operator.is_refused("--yes"))
    market.mine()
    market.node.request("evm_setAutomine", True)
    market.send(RawCall(WORKER), operator.address)
    assert "differs in its terms" in str(operator.is_refused("--yes", "--set", "fee=1%"))
    operator.deploy("--yes")
    assert operator.sent == 18 + 1


@pytest.mark.slow
def test_a_set_is_deployed_through_a_node_that_limits_its_rate_and_batches(operator, public_node):
    node = public_node(replace(DRPC, calls=20, seconds=0.4))
    ours = operator.deploy("--yes", "--rpc", node.url)
    assert (operator.sent, ours.balance(ours.executor.address)) == (18, 50 * USDG)
    assert ours.contracts.from_block > 60_000_000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--brain", accounts.BRAIN.address), "well-known development key"),
        (("--house-model", f"gpt={accounts.POSTER.address}"), "well-known development key"),
        (("--house-model", f"claude={PLAIN_KEY}"), "two different accounts"),
        (("--watcher", BRAIN_KEY), "cannot also be the watcher"),
        (("--admin", PLAIN_KEY), "Make its Safe first"),
        (("--usdg", PLAIN_KEY), "is not a token"),
        (("--set", "timelock=2h"), "timelock to be at least 1 day"),
        (("--set", "min_duration=4 days"), "below the longest"),
        (("--set", "cooldown=2 weeks ago"), "Give a number and its unit"),
        (("--set", "bond=0"), "Deploy ProposalBonds: A value is outside"),
        (("--set", "tip=1"), "no such term"),
    ],
)
def test_bad_input_is_named_before_anything_is_sent(operator, arguments, cause):
    refusal = operator.is_refused("--yes", *arguments)
    assert cause in str(refusal)
    assert (refusal.returncode, operator.sent) == (2, 0)


def test_the_deploying_key_may_be_neither_well_known_nor_left_with_power(operator):
    assert "left with no power" in str(operator.is_refused("--yes", "--watcher", operator.address))
    its_own = Safe(operator.market, [operator.address], threshold=1)
    assert "enough to sign for the admin" in str(operator.is_refused("--yes", "--admin", its_own.address))
    operator.use_key(accounts.DEPLOYER.key)
    assert "well-known development key" in str(operator.is_refused("--yes", "--test-network"))


def test_swapped_tokens_and_short_funds_are_refused(operator):
    assert "must have 6 decimals" in str(operator.is_refused("--usdg", operator.market.brain_token.address))
    refusal = str(operator.is_refused("--yes", "--treasury", "20000", "--gas-money", "100"))
    assert "has 10,000.00 USDG" in refusal
    assert "has 100 of the chain's coin" in refusal
    assert operator.sent == 0


def test_a_chain_without_cancun_is_refused(operator):
    with anvil.running("--hardfork", "shanghai") as old_chain:
        assert "Cancun" in str(operator.is_refused("--yes", "--rpc", old_chain))


def test_a_test_network_gets_practice_tokens_and_its_secret_url_stays_secret(operator):
    secret = f"{operator.market.network.rpc}/?key=hunter2hunter2"
    options = ("--rpc", secret, "--test-network", "--brain", BRAIN_KEY, "--guardian", PLAIN_KEY, "--yes")
    with pytest.raises(CommandError, match="Give --watcher ADDRESS"):
        operator.run(*options)
    operator.run(*options, "--watcher", WORKER)
    assert "hunter2" not in operator.printed.getvalue() + operator.out.read_text()
    network = load_network(str(operator.out))
    assert operator.market.read(network.active.executor.call("timelock")) == 2 * HOUR
    operator.market.send(network.usdg_token.call("faucet"), WORKER)


@pytest.mark.slow
def test_a_successor_keeps_the_old_sets_and_the_terms_that_they_came_to(operator):
    old = operator.deploy("--yes")
    old.force(old.board.call("setFee", 150, old.executor.address))
    assert "exists" in str(operator.is_refused("--yes"))
    with pytest.raises(CommandError, match="One brain key serves every set"):
        operator.run("--yes", "--succeeds", str(operator.out), "--brain", PLAIN_KEY, "--watcher", "none")
    new = operator.run("--yes", "--succeeds", str(operator.out), "--set", "timelock=3d", "--watcher", "none")
    assert [each.board for each in new.network.sets] == [new.board, old.board]
    found = as_it_stands(new.node, new.network)
    assert (found.terms.fee_bps, found.terms.timelock, found.house_models) == (
        150,
        3 * DAY,
        {"claude": CLAUDE},
    )
    assert new.read(new.board.call("feeRouter")) == new.executor.address


@pytest.mark.slow
def test_a_network_on_the_first_release_moves_to_the_new_rules_with_its_task_and_treasury(operator, market):
    terms = Terms(
        grade_window=6 * HOUR, rule_window=5 * HOUR, house_tasks_per_day=5, house_spend_per_day=10 * USDG
    )
    seats = {"brain": BRAIN_KEY, "admin": operator.safe.address, "guardian": operator.safe.address}
    market.add_set(OLD_RELEASE, **seats, watcher=ZERO_ADDRESS, house_models={"claude": CLAUDE}, terms=terms)
    market.configure(sets=market.network.sets[:1], practice=False, floors={"preset": "ours"}, constitution="")
    market.network.save(operator.out)
    market.brain, succeed = BRAIN_KEY, ("--yes", "--succeeds", str(operator.out), "--worker", WORKER)
    task = market.delivered()
    with pytest.raises(CommandError, match="Give --watcher"):
        operator.run(*succeed)

    new = operator.run(*succeed, "--watcher", PLAIN_KEY)
    assert [each.release for each in new.network.sets] == [OUR_RELEASE, OLD_RELEASE]
    # What was left at the first release's default moves to today's, and what was chosen stays.
    assert as_it_stands(new.node, new.network).terms == Terms(rule_window=5 * HOUR)
    market.grade(task)
    market.finalize(task)
    treasury = market.balance(market.executor.address)
    market.change(market.executor.call("transfer", new.executor.address, treasury))
    assert (new.balance(CLAUDE), new.balance(new.executor.address)) == (9_700_000, treasury)
    new.cancel(new.post())


def test_a_successor_does_not_bring_back_a_guardian_that_the_admin_replaced(market):
    market.send(market.executor.call("setGuardian", PLAIN_KEY), market.admin)
    found = as_it_stands(market.node, market.network)
    assert (found.guardian, int(found.watcher, 16)) == (PLAIN_KEY, 0)


def test_the_wiring_check_notices_power_left_with_the_deployer(market):
    blueprint = replace(as_it_stands(market.node, market.network), constitution=BLUEPRINT.constitution)
    assert list(wiring_faults(market.node, market.network, blueprint, market.deployer)) == []
    market.force(market.registry.call("setOwner", market.deployer))
    market.force(market.board.call("setFee", 1, market.executor.address))
    faults = wiring_faults(market.node, market.network, blueprint, market.deployer)
    assert [fault.split(" is ")[0] for fault in faults] == ["The terms on chain", "ModelRegistry.owner"]


def test_a_safes_signature_on_a_message_is_one_that_it_accepts(market):
    safe = Safe(market)
    is_valid = Member(
        "", "isValidSignature", (Param("", "bytes32"), Param("", "bytes")), (Param("", "bytes4"),)
    )
    signed = (defunct_hash_message(text="Sign in"), safe.sign_message("Sign in"))
    assert market.read(Call(safe.address, is_valid, signed)) == is_valid.selector
