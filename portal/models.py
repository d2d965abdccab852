from portal.accounts.models import Challenge, User
from portal.operator.models import ApiToken, OperatorRun, RunFinding
from portal.search.models import AwaitedTitle, IndexMark, Posting

__all__ = [
    "ApiToken",
    "AwaitedTitle",
    "Challenge",
    "IndexMark",
    "OperatorRun",
    "Posting",
    "RunFinding",
    "User",
]
