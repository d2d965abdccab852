import pytest

from governance.chain.units import DAY
from governance.models import Decision
from governance.models.sets import row_id
from portal.api.spreadsheets import iso_date
from portal.presenters.filters import DecisionFilter

A_DAY, DAYS, FIRST_DAY = 70, 9, 20_000


@pytest.mark.django_db
def test_a_filter_by_day_starts_and_ends_at_that_days_first_and_last_decision(market):
    Decision.objects.bulk_create(
        Decision(
            id=row_id(1, n + 1),
            first_event=n,
            kind=1,
            confidence_bps=0,
            recorded_at=(FIRST_DAY + n // A_DAY) * DAY + n % A_DAY,
        )
        for n in range(A_DAY * DAYS)
    )
    for day in range(-1, DAYS + 1):
        date = iso_date((FIRST_DAY + day) * DAY)
        found = DecisionFilter({"since": date, "until": date}, Decision.objects.order_by("id")).qs
        that_day = range(day * A_DAY + 1, (day + 1) * A_DAY + 1) if 0 <= day < DAYS else ()
        assert [each.number for each in found] == list(that_day)
