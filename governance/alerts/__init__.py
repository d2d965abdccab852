"""What the operator or the guardian must hear. `outbox` stores an alert, and `delivery` sends it.

`digests` says which goes next, and which go together.

Where a new alert goes:

- About a fault that your code meets, such as a refused key: call `raise_alert` there.
- About something on chain: yield a `DueAlert` from `guardian/change_alerts.py` or `market_alerts.py`.

Either way its key makes it go out once. Add its row to the table in `docs/guardian.md`.
"""

from governance.alerts.outbox import quoted, raise_alert
from governance.models.alerts import Severity

__all__ = ["Severity", "quoted", "raise_alert"]
