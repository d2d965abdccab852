import gzip
import json
import os
import re
import subprocess
import sys

import pytest
from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.test import Client
from django.urls import path

from portal import urls
from portal.web.context import OPERATING, PRIMARY, SECONDARY, NavLink, navigation
from portal.web.errors import too_many_requests

pytestmark = pytest.mark.urls(__name__)
WALLET_ALLOWANCE = 15_000


def refuse(request):
    raise PermissionDenied("Only the operator may.")


urlpatterns = [
    path("tasks/", lambda request: HttpResponse(str(len(request.body))), name="tasks"),
    path("refused/", refuse),
    path("broken/", lambda request: 1 / 0),
    path("busy/", lambda request: too_many_requests(request, 30)),
    *urls.urlpatterns,
]
handler400, handler403 = urls.handler400, urls.handler403
handler404, handler500 = urls.handler404, urls.handler500


@pytest.mark.parametrize(
    ("method", "url", "headers", "status", "words"),
    [
        ("get", "/nowhere/", {}, 404, "There is nothing here"),
        ("get", "/refused/", {}, 403, "Only the operator may."),
        ("get", "/broken/", {}, 500, "Something went wrong"),
        ("get", "/busy/", {}, 429, "Wait 30 s"),
        ("post", "/tasks/", {}, 403, "That form has expired"),
        ("get", "/tasks/", {"host": "other.example"}, 400, "PORTAL_URL"),
    ],
)
def test_error_pages_explain_themselves_without_a_database(method, url, headers, status, words):
    client = Client(raise_request_exception=False, enforce_csrf_checks=True)
    response = getattr(client, method)(url, headers=headers)
    assert response.status_code == status
    assert words in response.text
    assert response.text.count("<h1") == 1
    assert "script-src 'self'" in response["Content-Security-Policy"]


def test_the_largest_result_fits_in_a_request_and_more_is_refused_by_name(client):
    largest = json.dumps({"text": "\x01" * 100_000})
    assert client.post("/tasks/", largest, "application/json").text == str(len(largest))
    refusal = client.post("/tasks/", largest * 2, "application/json")
    assert refusal.status_code == 413
    assert "1,000,000 bytes" in refusal.text


def test_an_endless_upload_is_refused_before_it_is_read(client):
    refusal = client.post("/tasks/", {"name": "rows"}, CONTENT_LENGTH=str(10**12))
    assert refusal.status_code == 413
    assert "110,000,000 bytes" in refusal.text


def test_script_and_style_are_compressed_cacheable_and_within_budget(client, db):
    assets = re.findall(r'"(/static/\w{10}/[^"]+\.(?:css|js))"', client.get("/nowhere/").text)
    responses = [client.get(asset, headers={"accept-encoding": "gzip"}) for asset in assets]
    bodies = [response.getvalue() for response in responses]
    assert any(b"htmx" in gzip.decompress(body) for body in bodies)
    assert {response["Cache-Control"] for response in responses} == {"max-age=31536000, public"}
    assert sum(map(len, bodies)) < 60_000 - WALLET_ALLOWANCE


def test_the_navigation_marks_the_section_of_an_item(rf):
    links = navigation(rf.get("/tasks/7/"))["navigation"]["primary"]
    assert [link for link in links if link.current] == [NavLink("Tasks", "/tasks/", "true")]


@pytest.mark.urls("portal.urls")
def test_every_link_in_the_navigation_leads_to_a_page(rf, client, market, sync):
    sync()
    links = [link for group in navigation(rf.get("/"))["navigation"].values() for link in group]
    assert len(links) == len(PRIMARY) + len(SECONDARY) + len(OPERATING)
    assert {link.url for link in links if client.get(link.url, follow=True).status_code != 200} == set()


def test_a_field_is_described_by_its_help_and_its_error():
    class Veto(forms.Form):
        reason = forms.CharField(help_text="Public.")

    html = str(Veto({}))
    described_by = re.search('aria-describedby="([^"]+)"', html)[1].split()
    assert [f' id="{name}"' in html for name in described_by] == [True, True]


def test_an_https_address_passes_the_deployment_checks(tmp_path):
    secure = {"PORTAL_URL": "https://portal.example", "SECRET_KEY": os.urandom(32).hex()}
    command = ["check", "--deploy", "--tag", "security", "--fail-level", "WARNING"]
    check = subprocess.run(
        [sys.executable, "-m", "django", *command, "--settings", "portal.settings"],
        env={**os.environ, **secure, "PORTAL_DATA": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert check.returncode == 0, check.stderr
