"""What anyone may do once its time has come, should the brain not do it first."""

from typing import Any

from governance.models import Change
from portal.actions.plans import Action, Emits, Plan, Situation, Step


def _execute(cleaned: dict[str, Any], situation: Situation) -> Plan:
    change: Change = situation.target
    call = situation.contracts.executor.call("execute", change.number)
    step = Step(f"Run change {change.number}", call, Emits("Executed", {"changeId": change.number}))
    return Plan(f"Change {change.number} takes effect at once, and can no longer be vetoed.", (step,))


EXECUTE = Action("execute", "Run the change", _execute, target=Change)
ACTIONS = (EXECUTE,)
