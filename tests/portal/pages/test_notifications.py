"""Subscribing, confirming and ending, on the pages and through the API."""

import pytest
from django.test import Client

from governance.models import Subscription
from governance.notifications import subscribing
from governance.notifications.subscribing import SubscriptionRefused, Topics, subscribe
from tests.support.subscribers import link_in
from tests.support.visitors import signed_in, words

PAGE, API = "/me/notifications/", "/api/v1/subscriptions/"
OWNER = "0x" + "12" * 20
MINE = Topics(own_address=True)


def test_a_mailbox_gets_nothing_until_it_confirms_and_one_post_ends_it(market, notify, smtp):
    poster, reader = signed_in(market.poster), Client(enforce_csrf_checks=True)
    form = {"medium": "email", "destination": " Ann <ann@Example.com> ", "own_address": "on"}
    page = poster.post(PAGE, form).url
    market.hire(market.post())
    notify()
    (invitation,) = smtp.to("ann@example.com")
    link = link_in(invitation.get_content(), "confirm")
    token = link.split("/")[-2]
    assert token not in poster.get(page).text + poster.get(f"{API}{page.split('/')[-2]}/").text
    assert reader.get("/practice/mail/").status_code == 404
    reader.get(link)
    assert "Not confirmed" in words(poster, page)

    reader.post(link)
    market.hire(market.post())
    notify()
    _, mail = smtp.mails
    assert mail["Subject"] == "[BrainChain] A worker was hired for task 2"
    assert "A worker was hired for task 2 The mail server took it." in words(poster, page)
    assert signed_in(market.worker).post(page, {"action": "remove"}).status_code == 404

    assert mail["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    link = link_in(mail["List-Unsubscribe"], "end")
    assert "End these notifications?" in words(reader, link)
    assert reader.post(link, {"List-Unsubscribe": "One-Click"}).status_code == 200
    market.hire(market.post())
    notify()
    assert (len(smtp.mails), Subscription.objects.count()) == (2, 0)


def test_a_program_subscribes_confirms_and_changes_what_it_follows(market, notify, endpoint, client):
    task, program = market.post(), signed_in(market.proposer)
    notify()
    asked = {"medium": "webhook", "destination": endpoint.origin, "tasks": [{"id": task}]}
    assert client.post(API, asked, "application/json").status_code == 403
    made = program.post(API, asked, "application/json").json()
    assert program.post(API, asked, "application/json").status_code == 409
    notify()
    client.post(link_in(endpoint.requests[0].json["data"]["confirmUrl"], "confirm"))
    market.hire(task)
    notify()

    url = f"{API}{made['id']}/"
    changed = program.put(url, {"changes": True}, "application/json").json()
    assert (changed["state"], changed["changes"], changed["tasks"]) == ("active", True, [])
    assert [(each["subject"], each["state"]) for each in changed["deliveries"]] == [
        ("A worker was hired for task 1", "sent"),
        ("Confirm your notifications", "sent"),
    ]
    assert program.put(url, {"tasks": [{"id": 9}]}, "application/json").status_code == 404
    page = f"{PAGE}{made['id']}/"
    assert "There is no task 9." in program.post(page, {"action": "save", "tasks": "#1, 9"}).text
    program.post(page, {"action": "follow", "task": "https://portal.example/tasks/1/"})
    assert "Queued changes, task 1" in words(program, PAGE)
    assert signed_in(market.worker).get(url).status_code == 404
    assert program.delete(url).status_code == 204
    assert program.get(API).json()["results"] == []


def test_the_practice_network_shows_its_mail_and_another_offers_none(market, notify, client):
    subscribe(OWNER, "email", "ann@example.com", MINE, "client")
    notify()
    assert Subscription.objects.get().confirm_url in words(client, "/practice/mail/")
    market.configure(practice=False)
    assert client.get("/practice/mail/").status_code == 404
    with pytest.raises(SubscriptionRefused, match="no mail server"):
        subscribe(OWNER, "email", "bob@example.com", MINE, "client")


def test_what_is_not_one_mailbox_or_a_public_https_url_is_refused(db, settings):
    settings.EMAIL_HOST = "never-reached.example"
    mailboxes = ["ann", "a@b.example, c@d.example", "a@b.example\nBcc: c@d.example", "a@localhost", "a@[::1]"]
    urls = [
        "http://a.example/",
        "https://127.0.0.1/",
        "https://[::1]/",
        "https://localhost/",
        "slack://a/b/c",
    ]
    urls += [
        "https://u:p@a.example/",
        "https://a.example:99999/",
        "https://a.example/\n/",
        "",
        "https://a b.example",
    ]
    for medium, typed in [*(("email", each) for each in mailboxes), *(("slack", each) for each in urls)]:
        with pytest.raises(SubscriptionRefused) as refusal:
            subscribe(OWNER, medium, typed, MINE, "client")
        assert refusal.value.field == "destination", typed


@pytest.mark.parametrize(
    ("cap", "asking"),
    [
        ("FOR_A_DESTINATION", lambda n: (n, f"{'A.' * (n % 2) or 'a'}nn+{n}@example.com", n)),
        ("FOR_AN_OWNER", lambda n: (0, f"{n}@example.com", n)),
        ("FOR_A_CLIENT", lambda n: (n, f"{n}@example.com", 0)),
        ("FOR_A_MEDIUM", lambda n: (n, f"{n}@example.com", n)),
    ],
)
def test_requests_to_confirm_are_capped_even_if_each_is_deleted(db, settings, monkeypatch, cap, asking):
    settings.EMAIL_HOST = "never-reached.example"
    monkeypatch.setattr(subscribing, cap, 2)

    def ask(number):
        owner, mailbox, client = asking(number)
        return subscribe(f"0x{owner:040x}", "email", mailbox, MINE, str(client))

    ask(1).delete()
    ask(2).delete()
    with pytest.raises(SubscriptionRefused, match="2 requests to confirm"):
        ask(3)
    assert not Subscription.objects.exists()
