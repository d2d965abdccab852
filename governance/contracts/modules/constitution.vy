# pragma version 0.4.3
# pragma evm-version cancun
"""
@notice The hash of the constitution in force, and the texts that have been published, which are only emitted.
        An amendment is the call `amend(replaces, hash)`, which the executor makes to itself.
"""

from . import errors
from . import limits

event ConstitutionPublished:
    hash: indexed(bytes32)
    text: String[limits.CONSTITUTION]

event ConstitutionSet:
    hash: indexed(bytes32)
    replaced: indexed(bytes32)

AMEND: constant(bytes4) = method_id("amend(bytes32,bytes32)", output_type=bytes4)

constitution: public(bytes32)
published: public(HashMap[bytes32, bool])


@deploy
def __init__(text: String[limits.CONSTITUTION]):
    self.constitution = keccak256(text)
    self.published[self.constitution] = True
    log ConstitutionPublished(hash=self.constitution, text=text)
    log ConstitutionSet(hash=self.constitution, replaced=empty(bytes32))


@external
def publishConstitution(text: String[limits.CONSTITUTION]) -> bytes32:
    hash: bytes32 = keccak256(text)
    if not self.published[hash]:
        self.published[hash] = True
        log ConstitutionPublished(hash=hash, text=text)
    return hash


@external
def amend(replaces: bytes32, hash: bytes32):
    """
    @dev Only `execute` gets here, after `check` and with the guardian's approval.
    """
    errors.require(msg.sender == self, "NotSelf()")
    self.constitution = hash
    log ConstitutionSet(hash=hash, replaced=replaces)


@internal
@view
def check(data: Bytes[limits.QUEUED_CALL]):
    """
    @dev The call must put another, published text in place of the one in force.
    """
    errors.require(len(data) == 68, "BadAmendment()")
    errors.require(extract32(data, 4) == self.constitution, "StaleAmendment()")
    hash: bytes32 = extract32(data, 36)
    errors.require(self.published[hash] and hash != self.constitution, "BadAmendment()")
