from django.db.models import Q, QuerySet

from governance.chain.units import parse_address
from governance.models import Proposal
from governance.models.proposals import Bond
from portal.pages.filtering import ChoiceFilter, SetFilterSet, UnitFilter

_STATES = {
    "open": ("Open", Q(state=Bond.OPEN)),
    "returned": ("Adopted, bond returned", Q(state=Bond.RETURNED, expired=False)),
    "burned": ("Not adopted, bond burned", Q(state=Bond.BURNED)),
    "expired": ("Expired, bond returned", Q(state=Bond.RETURNED, expired=True)),
}


class ProposalFilter(SetFilterSet):
    """For proposals or for applications, whichever it is given."""

    state = ChoiceFilter(
        label="State", choices=[(name, label) for name, (label, _) in _STATES.items()], method="in_state"
    )
    proposer = UnitFilter(parse=parse_address, label="From address")

    def in_state(self, rows: QuerySet[Proposal], name: str, state: str) -> QuerySet[Proposal]:
        return rows.filter(_STATES[state][1])
