from django.db.models import QuerySet

from governance.chain.abi import INTERFACES
from governance.constitution.catalogue import SETTERS
from governance.models import Change, Cursor
from governance.models.changes import ChangeState
from portal.pages.filtering import ChoiceFilter, SetFilterSet


class ChangeFilter(SetFilterSet):
    state = ChoiceFilter(label="State", choices=ChangeState.choices, method="in_state")
    function = ChoiceFilter(
        label="About", choices=[(name, setter.label) for name, setter in SETTERS.items()], method="calling"
    )

    def in_state(self, rows: QuerySet[Change], name: str, state: str) -> QuerySet[Change]:
        return rows.filter(Change.in_state(state, Cursor.load().now))

    def calling(self, rows: QuerySet[Change], name: str, function: str) -> QuerySet[Change]:
        return rows.filter(selector=INTERFACES[SETTERS[function].contract].functions[function].selector)
