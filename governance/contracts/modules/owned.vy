# pragma version 0.4.3
# pragma evm-version cancun
"""
@notice One owner, at first the deployer, who may hand the contract to another.
"""

from . import errors

event OwnerSet:
    owner: indexed(address)

owner: public(address)


@deploy
def __init__():
    self.owner = msg.sender
    log OwnerSet(owner=msg.sender)


@external
def setOwner(owner: address):
    self.only_owner()
    errors.require(owner != empty(address), "ZeroAddress()")
    self.owner = owner
    log OwnerSet(owner=owner)


@internal
@view
def only_owner():
    errors.require(msg.sender == self.owner, "NotOwner()")
