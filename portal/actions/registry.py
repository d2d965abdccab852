"""Every action, by name. A module joins by listing its own in `ACTIONS`."""

from portal.actions import (
    delivering,
    disputing,
    faucet,
    guarding,
    joining,
    keeping,
    posting,
    proposing,
    staking,
)
from portal.actions.plans import Action

_MODULES = (posting, joining, staking, delivering, disputing, proposing, keeping, faucet, guarding)

ACTIONS: dict[str, Action] = {action.name: action for module in _MODULES for action in module.ACTIONS}
