from portal.accounts.models import Challenge, User
from portal.operator.models import ApiToken, Errand
from portal.search.models import AwaitedTitle, IndexMark, Posting

__all__ = ["ApiToken", "AwaitedTitle", "Challenge", "Errand", "IndexMark", "Posting", "User"]
