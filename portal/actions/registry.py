"""Every action, by name. A module joins by listing its own in `ACTIONS`."""

from portal.actions import keeping
from portal.actions.plans import Action

_MODULES = (keeping,)

ACTIONS: dict[str, Action] = {action.name: action for module in _MODULES for action in module.ACTIONS}
