"""How events make the claims that wait for their owners, and the published texts of the constitution."""

from governance.chain.abi import BOARD, BONDS, EXECUTOR, STAKING
from governance.mirror.fold.state import DecodedEvent, Handler, State
from governance.models import Claim, ConstitutionText


def _claim_key(event: DecodedEvent) -> str:
    return f"{event.set_number}:{event.contract}:{event.args['account']}"


def _owed(state: State, event: DecodedEvent) -> None:
    owner = {"set_number": event.set_number, "contract": event.contract, "account": event.args["account"]}
    claim = state.edit(Claim, _claim_key(event), **owner)
    claim.amount = 0 if event.name == "Claimed" else claim.amount + event.args["amount"]


def _text_key(event: DecodedEvent) -> str:
    # Three quarters of the hash, which is as much as `Event.about` has room for.
    return f"{event.set_number}:{event.args['hash'][:50]}"


def _published(state: State, event: DecodedEvent) -> None:
    fields = {"set_number": event.set_number, "hash": event.args["hash"], "first_event": event.position}
    state.edit(ConstitutionText, _text_key(event), **fields)


_CLAIM = Handler(lambda event: f"claim:{_claim_key(event)}", _owed)

HANDLERS = {
    **{
        (contract, name): _CLAIM for contract in (BOARD, BONDS, STAKING) for name in ("PayoutKept", "Claimed")
    },
    (EXECUTOR, "ConstitutionPublished"): Handler(
        lambda event: f"constitutiontext:{_text_key(event)}", _published
    ),
}
