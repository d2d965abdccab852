from itertools import combinations

import pytest

from governance.models import Change, Decision, Proposal, Task, Worker
from governance.models.indexes import first_rows
from governance.models.tasks import Status
from governance.models.workers import BY_AGE, BY_MERIT, BY_TURN
from tests.support.eventful import make_eventful

LISTS = {
    Task: (("status", "house", "poster", "model"), [("id",), ("-id",)]),
    Decision: (("stage", "outcome", "verdict"), [("-id",)]),
    Proposal: (("state", "expired", "is_application", "proposer"), [("-id",)]),
    Change: (("selector", "vetoed_at"), [("-id",)]),
    Worker: (("set_number", "standing"), [BY_AGE, BY_MERIT, BY_TURN]),
}


def filters_met_by_a_row(model, columns):
    for size in range(1, len(columns) + 1):
        for chosen in combinations(columns, size):
            yield from model.objects.values(*chosen).distinct()


@pytest.mark.slow
def test_a_list_read_by_index_prefixes_is_the_list_that_plain_sql_gives(market, brain, jev, verified):
    make_eventful(market, brain, jev)
    verified()
    for model, (columns, orders) in LISTS.items():
        assert model.objects.count() > 1
        for wanted in filters_met_by_a_row(model, columns):
            rows = model.objects.filter(**wanted)
            for order in orders:
                for limit in (2, 100):
                    assert list(first_rows(rows, order, limit)) == list(rows.order_by(*order)[:limit])


@pytest.mark.parametrize(
    ("narrowed", "numbers"),
    [
        (lambda tasks: tasks.exclude(status=Status.OPEN), [3, 1]),
        (lambda tasks: tasks.filter(status__in=[Status.OPEN, Status.HIRED]), [3, 2]),
        (lambda tasks: tasks.filter(status=1) | tasks.filter(status=6) | tasks.filter(status=3), [2, 1]),
        (lambda tasks: tasks.filter(status__in=tasks.filter(model="").values("status")), [2]),
        (lambda tasks: tasks.filter(status=Status.OPEN).filter(status=Status.HIRED), []),
        (lambda tasks: tasks.filter(model__in=[]), []),
        (lambda tasks: tasks.filter(title__contains="%s"), []),
    ],
)
def test_any_other_filter_is_obeyed_too(market, sync, narrowed, numbers):
    market.delivered()
    market.post()
    market.hire(market.post())
    sync()
    assert [task.number for task in first_rows(narrowed(Task.objects.all()), ["-id"], 5)] == numbers
