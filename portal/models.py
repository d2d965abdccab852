from portal.accounts.models import Challenge, User
from portal.search.models import AwaitedTitle, IndexMark, Posting
from portal.staff.models import ApiToken, Errand

__all__ = ["ApiToken", "AwaitedTitle", "Challenge", "Errand", "IndexMark", "Posting", "User"]
