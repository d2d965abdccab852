from portal.accounts.models import User
from portal.operator.models import ApiToken, Errand

__all__ = ["ApiToken", "Errand", "User"]
