"""Reading the API as a program would, with every answer checked against the published schema."""

import re
from functools import cache

from django.db import connection
from django.test.utils import CaptureQueriesContext
from jsonschema import Draft202012Validator

from portal.accounts.models import User
from portal.api.policies import document


@cache
def _validator(template, method, status):
    response = document()["paths"][template][method]["responses"][str(status)]
    schema = response["content"]["application/json"]["schema"]
    return Draft202012Validator(schema | {"components": document()["components"]})


def _checked(reply, path, method, status):
    assert reply.status_code == status, reply.content
    path = path.partition("?")[0]
    template = next(
        each for each in document()["paths"] if re.fullmatch(re.sub("{.*?}", "[^/]+", each), path)
    )
    _validator(template, method, status).validate(reply.json())
    return reply.json()


def get(client, path, status=200):
    path = f"/api/v1/{path}"
    return _checked(client.get(path), path, "get", status)


def post(client, path, body, status=200):
    path = f"/api/v1/{path}"
    return _checked(client.post(path, body, content_type="application/json"), path, "post", status)


def ids(client, path):
    return [each["id"] for each in get(client, path)["results"]]


def queries(client, path):
    with CaptureQueriesContext(connection) as made:
        get(client, path)
    return len(made)


def sign_in(client, address):
    client.force_login(User.objects.get_or_create(address=address, defaults={"username": address})[0])
