import pytest
from django import forms
from django.contrib.auth.models import Group
from django.http import HttpResponse
from django.template import Context, Template
from django.urls import path

from portal import urls
from portal.web.paging import paginate
from tests.support.browser import PHONE, axe_violations, overflow

pytestmark = [pytest.mark.browser, pytest.mark.urls(__name__)]
NOW = 1_800_000_000
PAGE = """{% extends "error.html" %}{% block content %}
<h1>Groups</h1>
<p id="at">{{ chain_now|moment }}</p><p id="left">{% countdown deadline %}</p>{% hash digest %}
{% filters form %}
<div class="stack" {% live "results" every=3600 %}>
  {% for group in page %}
    <details class="fold" id="group-{{ group.pk }}"><summary>{{ group.name }}</summary><p>Inside</p></details>
  {% endfor %}
  <input aria-label="Reason">
  {% for tone in tones %}
    <p class="notice tone-{{ tone }}">{% badge tone tone %} <a href="/">Link</a></p>
  {% endfor %}
  {% bar "Passes" 6200 threshold=7000 %}
  {% pager page %}
</div>{% endblock %}"""


class Words(forms.Form):
    q = forms.CharField(label="Words", required=False, max_length=9)
    least = forms.RegexField("^[0-9]+$", required=False)


def groups(request):
    context = {
        "request": request,
        "form": Words(request.GET),
        "page": paginate(request, Group.objects.filter(name__contains=request.GET.get("q", "")), size=3),
        "chain_now": NOW,
        "deadline": NOW + 172_799,
        "digest": "0x" + "ab" * 32,
        "tones": ["good", "bad", "warn", "info", "neutral"],
    }
    return HttpResponse(Template(PAGE).render(Context(context)))


urlpatterns = [path("", groups), *urls.urlpatterns]


@pytest.fixture
def listing(live_server, page):
    Group.objects.bulk_create(Group(name=name) for name in ("ash", "birch", "cedar", "damson"))
    page.clock.install()
    page.goto(live_server.url)
    return page


def refresh(page):
    page.evaluate("htmx.trigger(document.body, 'refresh')")


def test_times_are_local_and_countdowns_follow_chain_time(listing):
    assert "17:00" in listing.inner_text("#at")
    assert listing.get_attribute("#at time", "title") == "2027-01-15 08:00 UTC"
    listing.clock.fast_forward(600_000)
    assert listing.inner_text("#left").startswith("in 1 day 23 hours 4")


def test_the_copy_button_copies_the_whole_value(listing):
    listing.context.grant_permissions(["clipboard-read", "clipboard-write"])
    listing.click(".copy")
    listing.wait_for_selector(".copied", state="attached")
    assert listing.evaluate("navigator.clipboard.readText()") == "0x" + "ab" * 32


def test_a_refresh_keeps_open_folds_and_the_focus_when_rows_move(listing):
    listing.get_by_text("cedar").press("Enter")
    Group.objects.create(name="elm")
    refresh(listing)
    listing.get_by_text("elm").wait_for()
    assert listing.locator("details[open] summary").all_inner_texts() == ["cedar"]
    assert listing.evaluate("document.activeElement.textContent") == "cedar"


def test_a_refresh_waits_while_a_field_holds_what_was_typed(listing):
    listing.get_by_label("Reason").fill("Breaches a floor")
    listing.get_by_label("Reason").blur()
    is_sent = "htmx.trigger(document.body, 'refresh'), document.querySelector('.htmx-request') !== null"
    assert not listing.evaluate(is_sent)
    listing.get_by_label("Reason").fill("")
    listing.get_by_label("Reason").blur()
    assert listing.evaluate(is_sent)


def test_filters_and_paging_keep_their_place_in_the_address(listing):
    listing.get_by_text("Older").click()
    listing.get_by_text("ash", exact=True).wait_for()
    assert "after=" in listing.url
    listing.get_by_label("Words").fill("bir")
    listing.get_by_text("birch").wait_for()
    assert listing.url.endswith("/?q=bir&least=")
    assert listing.evaluate("document.activeElement.name") == "q"
    listing.get_by_label("Least").fill("x")
    assert listing.get_by_role("alert").inner_text() == "Least: Enter a valid value."


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_tone_is_accessible_on_a_phone(listing, scheme):
    listing.emulate_media(color_scheme=scheme)
    listing.set_viewport_size(PHONE)
    assert axe_violations(listing) == []
    assert overflow(listing) == 0
