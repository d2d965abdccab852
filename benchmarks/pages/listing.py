"""Prints, as JSON, the URLs to time on the database that TEST_DATABASE_URL names, and sessions for them."""

import json
import sys

import django

if __name__ == "__main__":
    django.setup()

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.test import Client

from governance.models import Change, Decision, Event, Proposal, Task, Worker
from portal.accounts.models import User
from portal.practice.accounts import POSTER
from tests.support.sweep import filter_urls, sweep


def update_indexes() -> None:
    """A kept history outlives a change of indexes, so it is given the ones that the models have now."""
    with connection.schema_editor(atomic=False) as editor, connection.cursor() as cursor:
        cursor.execute("CREATE TABLE IF NOT EXISTS benchmark_index (name text, definition text)")
        cursor.execute("SELECT name, definition FROM benchmark_index")
        held = dict(cursor.fetchall())
        wanted = {
            index.name: str(index.create_sql(model, editor))
            for model in apps.get_models()
            for index in model._meta.indexes
        }
        for name, _ in held.items() - wanted.items():
            cursor.execute(f"DROP INDEX IF EXISTS {name}")
        for _, definition in wanted.items() - held.items():
            cursor.execute(definition.replace("CREATE INDEX", "CREATE INDEX IF NOT EXISTS"))
        cursor.execute("DELETE FROM benchmark_index")
        cursor.executemany("INSERT INTO benchmark_index VALUES (%s, %s)", list(wanted.items()))


def cookie_of(**user: object) -> str:
    client, name = Client(), settings.SESSION_COOKIE_NAME
    client.force_login(User.objects.get_or_create(**user)[0])
    return f"{name}={client.cookies[name].value}"


if __name__ == "__main__":
    settings.NETWORK = sys.argv[1]
    update_indexes()
    counted = (Task, Decision, Worker, Proposal, Change, Event)
    listing = {
        "urls": sweep(),
        "combined": filter_urls("/", combined=True),
        "poster": cookie_of(username=POSTER.address, address=POSTER.address),
        "staff": cookie_of(username="operator", is_staff=True),
        "counts": {f"{model._meta.model_name}s": model.objects.count() for model in counted},
    }
    print(json.dumps(listing))
