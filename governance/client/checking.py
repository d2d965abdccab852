"""A portal's plan, decoded step by step and held to what the user asked for."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from governance.chain import abi
from governance.chain.calls import Call, Undecodable, decode_values
from governance.chain.network import Network
from governance.chain.units import brain, checksum, usdg
from governance.client.portal import InvalidRequest, OfferedPlan, UnsafePlan
from governance.client.rules import MESSAGES, RULES, Allowed, Asked, Cost, unknown_action
from governance.constitution.decoding import state_form

_LONGEST_SHOWN = 70


@dataclass(frozen=True)
class CheckedStep:
    """A call that is fit to sign. Its words are the client's own, written from the decoded call."""

    call: Call
    words: str
    cost: Cost | None = None


@dataclass(frozen=True)
class CheckedPlan:
    """A plan that does what was asked, and no more. `description` and `warnings` are the portal's words."""

    asked: Asked
    description: str
    warnings: tuple[str, ...]
    steps: tuple[CheckedStep, ...]
    message: str = ""
    """To be signed first. The portal gives the steps only once it has the signature."""
    later_costs: tuple[Cost, ...] = ()
    """What those steps may take."""

    @property
    def costs(self) -> Counter[str]:
        """Base units, by the token's symbol."""
        costs: Counter[str] = Counter()
        for cost in filter(None, (*self.later_costs, *(step.cost for step in self.steps))):
            costs[symbol_of(cost, self.asked.network)] += cost.amount
        return costs


def symbol_of(cost: Cost, network: Network) -> str:
    return "USDG" if cost.token.address == network.usdg else "BRAIN"


def in_tokens(symbol: str, amount: int) -> str:
    return (usdg if symbol == "USDG" else brain)(amount)


def check_plan(asked: Asked, offered: OfferedPlan) -> CheckedPlan:
    """Raises `UnsafePlan` unless every step and message is one that the action's rule allows."""
    words = offered.description, tuple(offered.warnings)
    try:
        allowed = RULES.get(asked.action, unknown_action)(asked)
        messages = MESSAGES[asked.action](asked) if asked.action in MESSAGES else []
    except (KeyError, ValueError, TypeError) as error:
        raise InvalidRequest(f"The plan cannot be checked, as a field is missing or wrong: {error}") from None
    if offered.sign_first:
        if offered.sign_first.message not in messages:
            raise _unsafe("asks for a signature on a message that is not this action's")
        later_costs = tuple(rule.cost for rule in allowed if rule.cost)
        return CheckedPlan(asked, *words, (), offered.sign_first.message, later_costs)
    calls = [_decode(step.transaction, asked) for step in offered.steps]
    steps = tuple(_held_to(allowed, calls, asked))
    if not steps and (allowed or not messages):
        raise _unsafe("has no steps")
    return CheckedPlan(asked, *words, steps)


def _unsafe(what: str) -> UnsafePlan:
    return UnsafePlan(f"The portal's plan {what}. That is not what was asked, so none of it was signed.")


def _decode(transaction: dict[str, str], asked: Asked) -> Call:
    """The call, if it is exactly one function of a pinned contract. The portal's gas limit is never used."""
    contracts, network = asked.contracts, asked.network
    tokens = filter(None, (network.usdg, contracts.addresses.get("BRAIN")))
    names = {**contracts.names, **dict.fromkeys(tokens, abi.TOKEN)}
    try:
        to, data = transaction["to"].lower(), bytes.fromhex(transaction["data"].removeprefix("0x"))
        if int(transaction["chainId"], 16) != network.chain_id or transaction["from"].lower() != asked.sender:
            raise _unsafe("is for another chain or sender")
        if int(transaction.get("value", "0x0"), 16):
            raise _unsafe("sends gas money along with a call")
        if to not in names:
            raise _unsafe(f"calls {to[:42]}, which is not one of the pinned contracts")
        if function := abi.INTERFACES[names[to]].function_by_selector("0x" + data[:4].hex()):
            call = Call(to, function, decode_values(function.inputs, data[4:]))
            if call.data == data and describe(call):
                return call
    except (KeyError, ValueError, Undecodable):
        pass
    raise _unsafe("holds a step that cannot be decoded exactly")


def _held_to(allowed: list[Allowed], calls: list[Call], asked: Asked) -> Iterator[CheckedStep]:
    """Each call uses up one that is allowed, in order. Only an exact approval may come before it."""
    for rule in allowed:
        cost, to = rule.cost, rule.call.to
        price = in_tokens(symbol_of(cost, asked.network), cost.amount) if cost else ""
        if cost and calls and calls[0] == cost.token.call("approve", to, cost.amount):
            words = f"Let {rule.call.function.contract} at {checksum(to)} take exactly {price}"
            yield CheckedStep(calls.pop(0), words)
        if calls and not _difference(rule.call, calls[0]):
            call = calls.pop(0)
            yield CheckedStep(call, describe(call) + (f", which takes {price}" if cost else ""), cost)
        elif not rule.optional:
            raise _unsafe(_difference(rule.call, calls[0]) if calls else f"leaves out {_name(rule.call)}")
    if calls:
        raise _unsafe(f"calls {describe(calls[0])}")


def _difference(allowed: Call, call: Call) -> str:
    if (call.to, call.function) != (allowed.to, allowed.function):
        return f"calls {describe(call)} where {_name(allowed)} belongs"
    for param, wanted, value in zip(call.function.inputs, allowed.args, call.args, strict=True):
        if not (wanted(value) if callable(wanted) else wanted == value):
            return f"gives {_name(call)} another {param.name}"
    return ""


def _name(call: Call) -> str:
    return f"{call.function.contract}.{call.function.name}"


def describe(call: Call) -> str:
    """As in `TaskBoard.dispute(id: 7)`. Raises `ValueError` for a string that is not UTF-8."""
    shown = []
    for param, value in zip(call.function.inputs, call.args, strict=True):
        text = str(state_form(param, value))
        shown.append(f"{param.name}: {text if len(text) <= _LONGEST_SHOWN else text[:30] + '...'}")
    return f"{_name(call)}({', '.join(shown)})"
