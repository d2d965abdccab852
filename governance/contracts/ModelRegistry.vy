# pragma version 0.4.3
# pragma evm-version cancun
"""
@title ModelRegistry
@notice The house models that can be hired.

        Owner   is the executor. It adds a model or changes one.

        A model is deactivated, never removed. An id shaped like an address is a staked worker's, and is refused.
"""

from .modules import errors
from .modules import ids as model_ids
from .modules import owned

initializes: owned
exports: (owned.owner, owned.setOwner)

struct Model:
    account: address
    price: uint128
    active: bool

event ModelSet:
    id: indexed(bytes32)
    account: indexed(address)
    price: uint128
    active: bool

MAX_MODELS: constant(uint256) = 1_024

models: HashMap[bytes32, Model]
listed: DynArray[bytes32, MAX_MODELS]


@deploy
def __init__():
    owned.__init__()


@external
def setModel(id: bytes32, account: address, price: uint128, active: bool):
    owned.only_owner()
    errors.require(account != empty(address), "ZeroAddress()")
    errors.require(not model_ids.is_account(id), "AccountShapedId()")
    if self.models[id].account == empty(address):
        self.listed.append(id)
    self.models[id] = Model(account=account, price=price, active=active)
    log ModelSet(id=id, account=account, price=price, active=active)


@external
@view
def get(id: bytes32) -> Model:
    errors.require(self.models[id].account != empty(address), "UnknownModel()")
    return self.models[id]


@external
@view
def ids() -> DynArray[bytes32, MAX_MODELS]:
    return self.listed
