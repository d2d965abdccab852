"""Why a contract refused a call, as a sentence."""

from decisions.text import storable
from governance.chain.abi import INTERFACES, Member, Param
from governance.chain.calls import Undecodable, decode_values
from governance.chain.units import moment

_MESSAGE = Member("", "Error", (Param("message", "string"),))
_ERRORS = {_MESSAGE.selector: _MESSAGE} | {
    selector: error for interface in INTERFACES.values() for selector, error in interface.errors.items()
}

_SENTENCES = {
    "AccountShapedId": "A house model's id cannot look like a worker's address.",
    "BadAmendment": "That is not an amendment to a published text that differs from the one in force.",
    "BadAmount": "The amount is zero, or is not one that this stake allows.",
    "BadBoard": "The board is already bound, or does not belong to this executor.",
    "BadBounty": "The bounty is below the minimum.",
    "BadConfidence": "A confidence cannot be above 100%.",
    "BadConfig": "A value is outside the bounds that the contract allows.",
    "BadDeadline": "The deadline is too near or too far.",
    "BadDecision": "The decision is not about this, or is not the answer that it needs.",
    "BadFee": "The fee is above 10%, or has no recipient.",
    "BadKind": "There is no such kind of decision.",
    "BadPayouts": "The payout service is not valid.",
    "BadState": "The proposal is no longer open.",
    "BadStatus": "The task is not at the step where this can be done.",
    "BadThreshold": "The bar can only go up, and not past 100%.",
    "BelowThreshold": "The decision's confidence is below the change threshold.",
    "Closed": "The change has already been run or vetoed.",
    "Decided": "The proposal was decided in time, so it is settled and cannot expire.",
    "DecisionUsed": "That decision has already been applied.",
    "Expired": "The change expired: nobody ran it within 14 days.",
    "ForbiddenCall": "No change may make that call.",
    "ForbiddenTarget": "A change can only call the executor, the board or the registry.",
    "HouseCapReached": "Today's house tasks have all been posted.",
    "HouseSpendReached": "Today's house budget is spent.",
    "HouseTask": "A house task cannot be declined.",
    "IsPaused": "The board is paused.",
    "Locked": "The stake is locked: its cooldown is not over, or a task still holds it.",
    "ModelInactive": "That model or worker cannot be hired now.",
    "NotAdmin": "Only the admin can do this.",
    "NotAllowed": "Only the guardian, or within its limits the watcher, can do this.",
    "NotAppellant": "Only the side that the ruling went against can appeal.",
    "NotApproved": "The guardian has not approved this amendment.",
    "NotBrain": "Only the brain's key can do this.",
    "NotDisputant": "Only the poster or the worker can dispute the grade.",
    "NotGuardian": "Only the guardian can do this.",
    "NotHeld": "No task holds that stake.",
    "NothingOwed": "Nothing is kept for that account to claim.",
    "NotOwner": "Only the contract's owner can do this.",
    "NotPendingOwner": "Only the named new owner can accept.",
    "NotPoster": "Only the task's poster can do this.",
    "NotReady": "The timelock has not ended yet.",
    "NotSafe": "Only the guardian's Safe can do this.",
    "NotSelf": "This can only be done through an adopted change.",
    "NotSlasher": "Only a listed board can do this.",
    "NotWorker": "Only the hired worker can deliver or decline.",
    "OverHouseBounty": "The bounty is above the cap for house tasks.",
    "StaleAmendment": "This amendment replaces a constitution that is no longer in force.",
    "StaleDecision": "The decision is not the latest, or was not recorded at the right time.",
    "StillBrain": "The key that made that decision is still the brain. Replace it first.",
    "TooEarly": "It is too early: the time for the current step is not up.",
    "TooLate": "It is too late: the time for this step is up.",
    "TooManyDeclines": "This worker has declined as many tasks today as it may.",
    "TransferMismatch": "The token did not move the exact amount.",
    "UnknownChange": "There is no such change.",
    "UnknownDecision": "There is no such decision.",
    "UnknownModel": "There is no such model.",
    "VetoedCall": "A veto has shut this function until the admin clears it.",
    "VoidDecision": "The admin has voided the decision behind this. A task must be reopened first.",
    "ZeroAddress": "The address cannot be zero.",
}
_UNEXPLAINED = (
    "The contract refused, and gave no reason that we know. A token may be short, paused or frozen."
)


class Revert(Exception):
    """A refused call. `name` is the contract's error, and `str()` says it in words."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.name, self.sentence = _explain(data)
        super().__init__(self.sentence)


def _explain(data: bytes) -> tuple[str, str]:
    error = _ERRORS.get("0x" + data[:4].hex())
    try:
        values = decode_values(error.inputs, data[4:]) if error else ()
    except Undecodable:
        error = None
    if error is None:
        return "", _UNEXPLAINED
    match error.name:
        case "Error":
            sentence = f"The contract refused: {storable(values[0][:200].decode(errors='replace'))}"
        case "CallFailed":
            sentence = f"The change's own call fails. {_explain(values[0])[1]}"
        case "AlreadyProposed":
            sentence = f"This exact call is already open as proposal {values[0]}."
        case "TooSoon":
            sentence = f"The faucet pays once a day. Come back at {moment(values[0])}."
        case name:
            sentence = _SENTENCES[name]
    return error.name, sentence
