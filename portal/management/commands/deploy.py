import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings

from governance.chain.identifiers import ZERO_ADDRESS
from governance.chain.network import NetworkError
from governance.chain.pacing import COMMAND_PATIENCE, Priority, priority
from governance.chain.reverts import Revert
from governance.chain.rpc import Node, NodeError
from governance.chain.units import checksum, decimal_text
from governance.constitution.floors import BOUNDABLE
from governance.constitution.text import hash_of_text, parse
from governance.deployment.checks import hiring_warnings
from governance.deployment.deploying import Deployment, DeploymentError, Quote
from governance.deployment.terms import shown
from governance.house.providers import is_connected
from portal.management import deploy_options
from portal.management.base import BadInput, NegativeResult, PortalCommand
from portal.management.keys import open_keystore
from portal.practice import accounts


class Command(PortalCommand):
    help = "Put a contract set on a chain and write its network file. Run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        deploy_options.add_options(parser)
        self.add_json_option(parser)

    @priority(Priority.NORMAL, COMMAND_PATIENCE)
    def handle(self, **given: Any) -> None:
        options = Namespace(**given)
        try:
            deployment = _checked_deployment(options)
            quote = deployment.quote()
            plan = _plan(deployment, quote)
        except (DeploymentError, NetworkError, NodeError, Revert) as error:
            raise BadInput(str(error)) from None
        if not options.json:
            self._show(plan)
        if quote.shortfalls or not (options.yes or (not options.json and _agrees())):
            if options.json:
                self.say_json(plan)
            raise NegativeResult(
                " ".join(["Nothing was sent.", *(quote.shortfalls or ["Add --yes to deploy."])])
            )

        try:
            network = deployment.carry_out(
                lambda step: None if options.json else self.say(f"Done: {step.label}")
            )
        except (DeploymentError, NodeError, OSError) as error:
            raise NegativeResult(f"{error} Run the same command again to carry on.") from None
        except KeyboardInterrupt:
            raise NegativeResult("Interrupted. Run the same command again to carry on.") from None
        if options.json:
            self.say_json({"plan": plan, "file": str(deployment.out), "network": network.as_file()})
        else:
            self._table("Contracts", network.as_file()["sets"][0]["contracts"])
            self.say(f"\nThe wiring is right, and the deploying key has no power. Wrote {deployment.out}.")
            self.say(
                f"Run it with `up --network {deployment.out}`, and set{'' if network.rpc else ' RPC_URL,'}"
                f" a Jev key, BRAIN_KEYSTORE, BRAIN_KEYSTORE_PASSWORD and PORTAL_URL={network.brain}"
            )

    def _table(self, heading: str, rows: dict[str, Any]) -> None:
        self.say(f"\n{heading}")
        for name, value in rows.items():
            self.say(f"  {name:<21} {value}")

    def _show(self, plan: dict[str, Any]) -> None:
        self.say(f"A contract set on chain {plan['chainId']}, with its portal at {plan['portal']}.")
        self._table("Addresses", plan["addresses"])
        if workers := plan["workers"]:
            self._table("Founding workers", dict.fromkeys(workers, "allowed at once, and has to stake"))
        self._table("Terms", plan["terms"])
        self._table("Constitution", plan["constitution"])
        self.say("\nTransactions")
        for number, step in enumerate(plan["steps"], 1):
            self.say(f"  {number:>2}. {step['label']}{' (done)' * step['done']}")
        self.say(
            f"\nCost: about {plan['cost']} of the chain's coin, for {plan['gas']:,} gas and any gas money.\n"
        )
        for warning in plan["warnings"]:
            self.say(f"Warning: {warning}")


def _checked_deployment(options: Namespace) -> Deployment:
    rpc = options.rpc or settings.RPC_URL
    if not rpc:
        raise BadInput("Give --rpc, or set RPC_URL.")
    out = options.out
    if not out.parent.is_dir():
        raise BadInput(f"There is no folder {out.parent} to write {out.name} in.")
    if out.exists() and not (options.succeeds and out.resolve() == Path(options.succeeds).resolve()):
        raise BadInput(f"{out} exists. Choose another --out, or add a set to it with --succeeds {out}.")
    node = Node(rpc)
    network = deploy_options.network_from(options, node, rpc)
    blueprint = deploy_options.blueprint_from(options, node, network)
    deployment = Deployment(
        node, open_keystore(options.keystore, options.password_file), blueprint, network, out
    )
    if problems := list(deployment.problems(accounts.BY_ADDRESS, needs_safes=not options.test_network)):
        raise BadInput("\n".join(["Nothing was sent.", *problems]))
    return deployment


def _constitution(text: str) -> dict[str, Any]:
    book = parse(text)
    return {
        "site": book.site.name,
        "hash": hash_of_text(text),
        "rules": len(book.written),
        "unbounded": ", ".join(name for name, it in BOUNDABLE.items() if not book.floors.of(it)) or "nothing",
        "payees": ", ".join(f"{it.name} {checksum(it.address)}" for it in book.payees or ()) or "none",
    }


def _plan(deployment: Deployment, quote: Quote) -> dict[str, Any]:
    blueprint = deployment.blueprint
    connected = list(filter(is_connected, blueprint.house_models))

    def spelled(address: str | None, otherwise: str = "none") -> str:
        return checksum(address) if address and address != ZERO_ADDRESS else otherwise

    return {
        "chainId": deployment.network.chain_id,
        "portal": deployment.network.brain,
        "addresses": {
            "deployer": spelled(deployment.deployer),
            **{role: spelled(getattr(blueprint, role)) for role in ("brain", "admin", "guardian", "watcher")},
            "fee-recipient": spelled(blueprint.fee_recipient, "the treasury"),
            "usdg": spelled(blueprint.usdg, "a new practice token"),
            "brain-token": spelled(blueprint.brain_token, "a new practice token"),
        },
        "terms": shown(blueprint.terms),
        "constitution": _constitution(blueprint.constitution),
        "workers": [checksum(each) for each in blueprint.workers],
        "warnings": list(hiring_warnings(blueprint, connected, deployment.node.balance(blueprint.brain))),
        "steps": [{"label": step.label, "done": step not in quote.remaining} for step in quote.steps],
        "gas": quote.cost.gas,
        "cost": decimal_text(quote.cost.wei, 18),
        "shortfalls": quote.shortfalls,
    }


def _agrees() -> bool:
    with suppress(EOFError):
        return sys.stdin.isatty() and input("Send these transactions? [y/N] ").strip().lower() in ("y", "yes")
    return False
