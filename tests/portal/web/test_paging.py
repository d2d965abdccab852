from datetime import UTC, datetime

import pytest
from django.contrib.auth.models import Group
from django.contrib.sessions.models import Session
from django.db.models.functions import Length

from portal.web.paging import paginate


@pytest.fixture
def groups(db):
    Group.objects.bulk_create(Group(name=f"{'&' * (number % 3)}{number}") for number in range(8))
    return Group.objects.annotate(length=Length("name"))


@pytest.mark.parametrize("order", [("-pk",), ("name",), ("length", "-pk"), ("-length", "name")])
def test_paging_visits_every_row_once_in_both_directions(rf, groups, order, django_assert_num_queries):
    pages = [paginate(rf.get("/list/"), groups, order, size=3)]
    while pages[-1].next_url:
        with django_assert_num_queries(1):
            pages.append(paginate(rf.get(pages[-1].next_url), groups, order, size=3))
    assert [row for page in pages for row in page] == list(groups.order_by(*order))
    assert [paginate(rf.get(page.previous_url), groups, order, size=3) for page in pages[1:]] == pages[:-1]


def test_rows_can_be_paged_by_time(rf, db):
    for number in range(3):
        Session.objects.create(pk=str(number), expire_date=datetime(2027, 1, 1, 0, 0, 0, number, UTC))
    first = paginate(rf.get("/"), Session.objects.all(), ("-expire_date",), size=1)
    second = paginate(rf.get(first.next_url), Session.objects.all(), ("-expire_date",), size=1)
    assert [row.pk for row in (*first, *second)] == ["2", "1"]


@pytest.mark.parametrize(
    "query", ["after=x", "after=", "before=%00", "after=1&after=2", "after=-5", f"after={10**40}"]
)
def test_a_junk_cursor_gives_the_first_page(rf, groups, query):
    assert paginate(rf.get(f"/?{query}"), groups, size=3) == paginate(rf.get("/"), groups, size=3)


def test_links_keep_the_filters(rf, groups):
    page = paginate(rf.get("/list/?q=a+b"), groups, size=3)
    assert page.next_url == f"/list/?q=a+b&after={page.items[-1].pk}"
