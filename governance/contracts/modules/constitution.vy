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
# The times lead a reader to the events, without a search of the whole chain. Versions count from 1.
publishedAt: public(HashMap[bytes32, uint256])
versionCount: public(uint256)
versionHash: public(HashMap[uint256, bytes32])
versionSetAt: public(HashMap[uint256, uint256])


@deploy
def __init__(text: String[limits.CONSTITUTION]):
    hash: bytes32 = keccak256(text)
    self.publishedAt[hash] = block.timestamp
    log ConstitutionPublished(hash=hash, text=text)
    self._put_in_force(hash)


@external
def publishConstitution(text: String[limits.CONSTITUTION]) -> bytes32:
    hash: bytes32 = keccak256(text)
    if self.publishedAt[hash] == 0:
        self.publishedAt[hash] = block.timestamp
        log ConstitutionPublished(hash=hash, text=text)
    return hash


@external
def amend(replaces: bytes32, hash: bytes32):
    """
    @dev Only `execute` gets here, after `check` and with the guardian's approval.
    """
    errors.require(msg.sender == self, "NotSelf()")
    self._put_in_force(hash)


@internal
def _put_in_force(hash: bytes32):
    log ConstitutionSet(hash=hash, replaced=self.constitution)
    self.constitution = hash
    self.versionCount += 1
    self.versionHash[self.versionCount] = hash
    self.versionSetAt[self.versionCount] = block.timestamp


@internal
@view
def check(data: Bytes[limits.QUEUED_CALL]):
    """
    @dev The call must put another, published text in place of the one in force.
    """
    errors.require(len(data) == 68, "BadAmendment()")
    errors.require(extract32(data, 4) == self.constitution, "StaleAmendment()")
    hash: bytes32 = extract32(data, 36)
    errors.require(self.publishedAt[hash] != 0 and hash != self.constitution, "BadAmendment()")
