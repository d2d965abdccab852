"""Prints, as JSON, the URLs to time on the database that TEST_DATABASE_URL names, and sessions for them.

It then stands in for `follow`, and says that the mirror is level, until its input is closed.
"""

import json
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import django

if __name__ == "__main__":
    django.setup()

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.test import Client

from governance.models import (
    Change,
    Cursor,
    Decision,
    Event,
    FeedEntry,
    Proposal,
    Task,
    TreasuryEntry,
    Worker,
)
from portal.accounts.models import User
from portal.practice.accounts import POSTER
from tests.support.sweep import filter_urls, sweep


def update_indexes() -> None:
    """A kept history outlives a change of indexes, so it is given the ones that the models have now."""
    with connection.schema_editor(atomic=False) as editor, connection.cursor() as cursor:
        for model in apps.get_models():
            table = model._meta.db_table
            held = {
                name: each["columns"]
                for name, each in connection.introspection.get_constraints(cursor, table).items()
                # Django's own indexes are named after their table.
                if each["index"] and not each["unique"] and not name.startswith(table)
            }
            for index in model._meta.indexes:
                columns = [model._meta.get_field(name).column for name, _ in index.fields_orders]
                if held.pop(index.name, None) != columns:
                    cursor.execute(f"DROP INDEX IF EXISTS {index.name}")
                    editor.add_index(model, index)
            for name in held:
                cursor.execute(f"DROP INDEX {name}")


@contextmanager
def kept_level() -> Iterator[None]:
    def renew() -> None:
        Cursor.objects.update(current_at=int(time.time()))

    def keep() -> None:
        while not ended.wait(10):
            renew()

    ended = threading.Event()
    renew()
    threading.Thread(target=keep, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def cookie_of(**user: object) -> str:
    client, name = Client(), settings.SESSION_COOKIE_NAME
    client.force_login(User.objects.get_or_create(**user)[0])
    return f"{name}={client.cookies[name].value}"


if __name__ == "__main__":
    settings.NETWORK = sys.argv[1]
    call_command("migrate", verbosity=0)
    update_indexes()
    counted = (Task, Decision, Worker, Proposal, Change, Event, FeedEntry, TreasuryEntry)
    listing = {
        "urls": sweep(),
        "combined": filter_urls("/", combined=True),
        "poster": cookie_of(username=POSTER.address, address=POSTER.address),
        "staff": cookie_of(username="operator", is_staff=True),
        "counts": {f"{model._meta.verbose_name} rows": model.objects.count() for model in counted},
    }
    with kept_level():
        print(json.dumps(listing), flush=True)
        sys.stdin.read()
