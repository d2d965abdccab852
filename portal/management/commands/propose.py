import time
from typing import Any

from django.core.management.base import CommandParser

from decisions.documents.proposal import ProposalText, TextError
from governance.brain import calls, proposals
from governance.chain.network import Network, NetworkError, current_network
from governance.chain.rpc import NodeError, node_for
from governance.chain.units import UnitError, parse_address
from governance.constitution.catalogue import SETTERS, Setter, parse_calldata
from governance.constitution.decoding import DecodedCall, decode_call, encode_call
from governance.constitution.presets import rules_in_file
from governance.constitution.review import current_values, read_live, review
from governance.models import Change, ContractSet, Cursor, Decision, Job, Motion, Settings
from portal.management.base import BadInput, NegativeResult, PortalCommand
from portal.presenters.proposals import present_motions
from portal.runtime.database import ensure_database

WAIT_SECONDS = 60


def _typed_values(setter: Setter, pairs: list[str]) -> dict[str, Any]:
    """What was typed, over the live values."""
    fields = {field.name.lower(): field for field in setter.fields}
    names = ", ".join(field.name for field in setter.fields)
    values = current_values(setter, Settings.of())
    for name, _, typed in (pair.partition("=") for pair in pairs):
        if not (field := fields.get(name.strip().lower())):
            raise BadInput(f"{setter.name} has no field {name}. Its fields are {names}.")
        try:
            values[field.name] = field.parse(typed)
        except UnitError as error:
            raise BadInput(f"{field.name}: {error}") from None
    if missing := [field.name for field in setter.fields if field.name not in values]:
        raise BadInput(f"Give {missing[0]}=VALUE. The fields of {setter.name} are {names}.")
    return values


def _call(network: Network, options: dict[str, Any]) -> DecodedCall:
    contracts = network.active
    if options["function"] and not options["calldata"]:
        setter = SETTERS[options["function"]]
        return encode_call(contracts, setter, _typed_values(setter, options["fields"]))
    if options["function"] or not (options["calldata"] and options["target"]):
        raise BadInput("Name a function and its fields, or give --target and --calldata.")
    target = contracts.addresses.get(options["target"]) or parse_address(options["target"])
    return decode_call(contracts, target, parse_calldata(options["calldata"]))


def _check(network: Network, call: DecodedCall) -> tuple[str, str]:
    """The call's title and, if it could only be a mistake, why."""
    contracts, node = network.active, node_for(network)
    reviewed = review(call, read_live(node, network, contracts, call), rules_in_file(network).floors)
    if reason := calls.why_not_to_queue(network, contracts, call.target, call.data) or " ".join(
        reviewed.refusals
    ):
        return reviewed.title, reason
    if number := node.read(
        contracts.bonds.call("openProposal", contracts.change_subject(call.target, call.data))
    ):
        return reviewed.title, f"This exact call is already open as proposal {number}."
    if not reviewed.moves_funds and not reviewed.changed_settings:
        return reviewed.title, "This call would leave everything as it is."
    return reviewed.title, ""


def _as_json(
    title: str, outcome: str, decision: Decision | None = None, change: Change | None = None
) -> dict[str, Any]:
    numbers = {"decision": decision.number if decision else None, "change": change.number if change else None}
    return {"title": title, "outcome": outcome, **numbers}


class Command(PortalCommand):
    help = "Put the operator's own change to the judge, with no bond. The portal must be running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("function", nargs="?", choices=list(SETTERS))
        parser.add_argument(
            "fields", nargs="*", metavar="FIELD=VALUE", help="in human units; the rest stay as they are"
        )
        parser.add_argument("--target", help="a contract's name or address, with --calldata")
        parser.add_argument("--calldata", metavar="HEX")
        parser.add_argument("--title", help="default: what the call does")
        parser.add_argument("--rationale", required=True)
        parser.add_argument("--no-wait", action="store_true", help="do not wait for the decision")
        self.add_json_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            network = current_network()
            if not network.operated:
                raise BadInput(
                    "This install only watches the network. Propose with a bond at /proposals/new/."
                )
            ensure_database()
            if not ContractSet.objects.filter(number=len(network.sets)).exists():
                raise BadInput("The network is not mirrored yet. Start the portal with `up` first.")
            call = _call(network, options)
            title, mistake = _check(network, call)
            if mistake:
                if self.wants_json:
                    self.say_json(_as_json(title, f"Not proposed. {mistake}"))
                raise NegativeResult(mistake)
            text = ProposalText(options["title"] or title[:120], options["rationale"])
            motion = proposals.move(len(network.sets), call.target, call.data, text)
        except (NetworkError, NodeError, TextError, UnitError) as error:
            raise BadInput(str(error)) from None
        give_up = time.monotonic() + (0 if options["no_wait"] else WAIT_SECONDS)
        while time.monotonic() < give_up and Job.objects.filter(about=motion.about).exists():
            time.sleep(0.1)
        self._report(motion, title)

    def _report(self, motion: Motion, title: str) -> None:
        # The job is read first, since one that has ended has left its whole outcome in the database.
        waiting = Job.objects.filter(about=motion.about).first()
        (presented,) = present_motions([motion], Cursor.load().now)
        decided = presented.resolution.decided if presented.resolution else None
        decision, change = (decided.decision, decided.change) if decided else (None, None)
        stopped = presented.ask.stopped if presented.ask else ""
        if change:
            outcome = f"Adopted, and queued as change {change.number}."
        elif waiting:
            outcome = f"Stored, and not decided yet. {waiting.note}".strip()
        elif decided and not stopped:
            outcome = f"Kept. {decided.summary.sentence}"
        else:
            outcome = f"Not queued. {stopped}"
        self.report(_as_json(title, outcome, decision, change), title, outcome)
        if not change and not waiting:
            raise NegativeResult("The change was not queued.")
