from portal.accounts.models import Challenge, User
from portal.operator.models import ApiToken, Errand

__all__ = ["ApiToken", "Challenge", "Errand", "User"]
