"""What judges were asked outside the chain, and what they answered."""

from decisions.models import evaluators as evaluators
from decisions.models.datasets import AuditBatch as AuditBatch
from decisions.models.datasets import Dataset as Dataset
from decisions.models.datasets import DatasetAudit as DatasetAudit
from decisions.models.datasets import DatasetMessage as DatasetMessage
from decisions.models.datasets import DatasetRow as DatasetRow
from decisions.models.datasets import DatasetVersion as DatasetVersion
from decisions.models.datasets import HouseRowUse as HouseRowUse
from decisions.models.points import OrgOptOut as OrgOptOut
from decisions.models.points import PointDecision as PointDecision
from decisions.models.points import PointMode as PointMode
