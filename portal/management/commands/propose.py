import time
from typing import Any

from django.core.management.base import CommandParser

from decisions.documents.proposal import ProposalText, TextError
from governance.archive.reviews import Reviewer
from governance.brain import calls, proposals
from governance.chain.network import Contracts, Network, NetworkError, current_network
from governance.chain.rpc import NodeError, node_for
from governance.chain.units import UnitError, parse_address
from governance.constitution.catalogue import SETTERS, Setter, parse_calldata
from governance.constitution.decoding import DecodedCall, decode_call, encode_call
from governance.constitution.review import current_values, read_live
from governance.models import Change, ContractSet, Cursor, Decision, Job, Motion, Settings
from portal.management.base import BadInput, NegativeResult, PortalCommand
from portal.presenters.proposals import present_motions
from portal.runtime.database import ensure_database

WAIT_SECONDS = 60


def _typed_values(setter: Setter, pairs: list[str], set_number: int) -> dict[str, Any]:
    """What was typed, over the live values."""
    fields = {field.name.lower(): field for field in setter.fields}
    names = ", ".join(field.name for field in setter.fields)
    values = current_values(setter, Settings.of(set_number))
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


def _call(contracts: Contracts, set_number: int, options: dict[str, Any]) -> DecodedCall:
    if options["function"] and not options["calldata"]:
        setter = SETTERS[options["function"]]
        return encode_call(contracts, setter, _typed_values(setter, options["fields"], set_number))
    if options["function"] or not (options["calldata"] and options["target"]):
        raise BadInput("Name a function and its fields, or give --target and --calldata.")
    target = contracts.addresses.get(options["target"]) or parse_address(options["target"])
    return decode_call(contracts, target, parse_calldata(options["calldata"]))


def _check(network: Network, contracts: Contracts, call: DecodedCall) -> tuple[str, str]:
    """The call's title and, if it could only be a mistake, why."""
    node, case = node_for(network), calls.case_of(network, contracts, call.target, call.data)
    reviewed = Reviewer(network).review(case, read_live(node, network, contracts, call))
    if reason := calls.why_not_to_queue(network, case) or " ".join(reviewed.refusals):
        return reviewed.title, reason
    if number := node.read(
        contracts.bonds.call("openProposal", contracts.change_subject(call.target, call.data))
    ):
        return reviewed.title, f"This exact call is already open as proposal {number}."
    if not (reviewed.moves_funds or reviewed.changed_settings or reviewed.amendment):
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
        parser.add_argument("--set", type=int, metavar="N", help="an earlier contract set; the oldest is 1")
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
            number = len(network.sets) if options["set"] is None else options["set"]
            if not 0 < number <= len(network.sets):
                raise BadInput(f"--set: the sets are numbered from 1, the oldest, to {len(network.sets)}.")
            if not ContractSet.objects.filter(number=number).exists():
                raise BadInput("The network is not mirrored yet. Start the portal with `up` first.")
            call = _call(network.numbered(number), number, options)
            title, mistake = _check(network, network.numbered(number), call)
            if mistake:
                if self.wants_json:
                    self.say_json(_as_json(title, f"Not proposed. {mistake}"))
                raise NegativeResult(mistake)
            text = ProposalText(options["title"] or title[:120], options["rationale"])
            motion = proposals.move(number, call.target, call.data, text)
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
