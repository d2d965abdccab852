"""The mirror of the chain, and the tables that no rebuild touches."""

from governance.models.alerts import Alert as Alert
from governance.models.alerts import AlertDelivery as AlertDelivery
