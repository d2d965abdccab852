"""Test tokens. Only the tokens of practice and test networks have a faucet."""

from typing import Any

from portal.actions.plans import Action, Plan, Reaches, Refusal, Situation, Step


def _draw(cleaned: dict[str, Any], situation: Situation) -> Plan:
    node, contracts = situation.node, situation.contracts
    tokens = {"USDG": situation.network.usdg_token}
    if contracts.has("BRAIN"):
        tokens["BRAIN"] = contracts.brain_token
    reverts = node.simulate_all(
        [token.call("faucet") for token in tokens.values()], situation.sender, situation.now
    )
    steps = []
    for (symbol, token), revert in zip(tokens.items(), reverts, strict=True):
        if revert is None:
            balance = token.call("balanceOf", situation.sender)
            steps.append(
                Step(f"Draw test {symbol}", token.call("faucet"), Reaches(balance, node.read(balance) + 1))
            )
    if not steps:
        waits = (revert.sentence for revert in reverts if revert and revert.name == "TooSoon")
        raise Refusal(next(waits, "This network's tokens have no faucet."))
    return Plan("Your account gets a day's test tokens, which are worth nothing.", tuple(steps))


FAUCET = Action("faucet", "Get test tokens", _draw)
ACTIONS = (FAUCET,)
