import pytest
from django.db import connection

from decisions.batches import in_batches
from portal.search.models import Posting

pytestmark = pytest.mark.django_db
on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="It looks inside SQLite.")


def postings(first, last):
    """Three for each term, so that batches end amid a term."""
    Posting.objects.bulk_create(Posting(term=n // 3, event=n % 3) for n in range(first, last))


@pytest.mark.parametrize("descending", [False, True])
def test_a_table_with_a_key_of_two_columns_is_read_whole_and_in_order(descending):
    postings(0, 50)
    read = [each.pk for each in in_batches(Posting.objects.all(), 7, descending=descending)]
    assert read == sorted((divmod(n, 3) for n in range(50)), reverse=descending)


@on_sqlite
def test_ten_times_the_rows_cost_the_database_ten_times_the_work():
    def steps():
        taken = []
        connection.connection.set_progress_handler(lambda: taken.append(1), 100)
        try:
            list(in_batches(Posting.objects.all(), 20))
        finally:
            connection.connection.set_progress_handler(None, 0)
        return len(taken)

    postings(0, 300)
    few = steps()
    postings(300, 3_000)
    assert steps() < 15 * few


@on_sqlite
def test_lists_of_many_lengths_leave_no_statements_in_memory():
    with connection.cursor() as cursor:
        if ("ENABLE_STMTVTAB",) not in cursor.execute("PRAGMA compile_options").fetchall():
            pytest.skip("This SQLite cannot list its statements.")
        for length in range(1, 50):
            list(Posting.objects.filter(event__in=range(length)))
        assert not cursor.execute("SELECT sql FROM sqlite_stmt WHERE NOT busy").fetchall()
