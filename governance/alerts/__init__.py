"""What the operator or the guardian must hear: an outbox, and its sender."""

from governance.alerts.outbox import quoted, raise_alert
from governance.models.alerts import Severity

__all__ = ["Severity", "quoted", "raise_alert"]
