"""Who is told what, on a real chain, through a real SMTP server."""

import re

from standardwebhooks.webhooks import Webhook

from governance.chain.abi import INTERFACES
from governance.chain.network import current_network
from governance.mirror import writing
from governance.models import Cursor, Notice, Task
from governance.notifications.subscribing import Topics, confirm, subscribe
from governance.notifications.wording import WORDINGS
from tests.support.market import BRIEF, HOUR

HOSTILE = "Hi\r\nBcc: x@evil.example <!channel> @everyone [pay](https://evil.example) *now* \u202e"


def following(owner, destination, medium="email", **topics):
    subscription = subscribe(owner, medium, destination, Topics(**topics or {"own_address": True}), "client")
    confirm(subscription)
    return subscription


def subjects(smtp, mailbox):
    return [mail["Subject"].removeprefix("[BrainChain] ") for mail in smtp.to(mailbox)]


def headlines(subscription):
    return [notice.headline for notice in subscription.notices.order_by("id")]


def test_every_wording_is_for_an_event_that_exists():
    assert all(INTERFACES[contract].event(name) for contract, name in WORDINGS)


def test_both_parties_hear_each_step_and_their_own_deadlines_once(market, sync, notify, smtp):
    worker = market.enrol()
    market.finalize(market.delivered(model=worker))
    sync()
    following(worker, "worker@example.com")
    following(market.poster, "poster@example.com")
    notify()
    assert smtp.mails == []

    task = market.post(duration=8 * HOUR)
    market.hire(task, worker)
    notify()
    # Chain time passes with no block.
    market.skip(7 * HOUR, mine=False)
    notify()
    notify()
    market.submit(task, "zebrawork")
    notify()
    market.grade(task, yes=False)
    notify()
    market.dispute(task)
    notify()
    market.rule(task)
    notify()
    market.finalize(task)
    notify()

    hired, reminder, *rest = subjects(smtp, "worker@example.com")
    assert hired == "You were hired for task 2"
    assert re.fullmatch(r"Task 2: (1 hour|5\d minutes).* left to deliver the work", reminder)
    contest = ["The grade of task 2 was disputed", "The dispute on task 2 was ruled for the worker"]
    assert rest == ["Your work on task 2 was rejected", *contest, "You were paid 9.70 USDG for task 2"]
    assert subjects(smtp, "poster@example.com") == [
        *("A worker was hired for task 2", "Work on task 2 was delivered", "The work on task 2 was rejected"),
        *(*contest, "Task 2 was paid"),
    ]
    rejected = smtp.to("worker@example.com")[2].get_content()
    assert "to dispute the grade" in rejected
    assert Task.find(1, task).permanent_url in rejected
    assert "to appeal the ruling" in smtp.to("poster@example.com")[4].get_content()
    assert not any("zebra" in str(mail) for mail in smtp.mails)

    sent = len(smtp.mails)
    writing.forget(current_network(), Cursor.load())
    notify()
    assert len(smtp.mails) == sent


def test_a_follower_of_a_task_is_corrected_after_a_reorg(market, sync, notify, smtp):
    task, other = market.delivered(), market.post()
    sync()
    stranger = following(market.proposer, "a@example.com", tasks=[Task.find(1, task)])
    market.hire(other)
    head = market.head()
    market.grade(task)
    notify()
    market.reorg(market.head() - head)
    notify()
    assert headlines(stranger) == [
        "The work on task 1 was accepted",
        "Taken back: The work on task 1 was accepted",
    ]
    assert len(smtp.mails) == 2


def test_an_applicant_hears_the_decision_and_a_watcher_of_changes_the_timelock(market, sync, notify):
    market.stake()
    sync()
    applicant = following(market.worker, "a@example.com")
    watcher = following(market.poster, "b@example.com", changes=True)
    market.apply_to_work()
    change = market.queue(market.board.call("setWorkerAllowed", market.worker, True))
    notify()
    market.skip_to(market.read(market.executor.call("getChange", change))["eta"] - HOUR // 4)
    notify()
    market.execute(change)
    notify()
    told = [
        "Application 1 was allowed",
        "Change 1 was queued",
        "Change 1 has run",
        "You are now allowed to work",
    ]
    assert sorted(headlines(applicant)) == sorted(told)
    queued, reminder, run = headlines(watcher)
    assert (queued, reminder[:20], run) == (told[1], "Change 1 can run in ", told[2])


def test_a_batch_is_one_digest_in_which_a_title_stays_text(market, sync, notify, smtp, endpoint):
    following(market.poster, "poster@example.com")
    hooks = {
        it: following(market.poster, f"{endpoint.origin}/{it}", it) for it in ("webhook", "slack", "discord")
    }
    for _ in range(10):
        market.hire(market.post(BRIEF | {"title": HOSTILE}))
    notify()

    (mail,) = smtp.mails
    assert (mail["Subject"], mail["Bcc"]) == ("[BrainChain] 10 updates", None)
    assert "evil" not in str(mail.items())
    assert len(endpoint.requests) == 3
    sent = {request.path[1:]: request for request in endpoint.requests}
    slack, discord = sent["slack"].json, sent["discord"].json
    for text in (mail.get_content(), slack["text"], discord["content"]):
        assert "everyone" in text
        assert not re.search(r"<!|@everyone|\]\(|evil\.example|\*|\u202e", text)
    assert (slack["mrkdwn"], discord["allowed_mentions"]) == (False, {"parse": []})
    assert len(discord["content"]) <= 2_000
    assert re.search(r"And \d more", discord["content"])
    verified = Webhook(hooks["webhook"].signing_secret).verify(
        sent["webhook"].body, sent["webhook"].lower_headers
    )
    assert [(each["kind"], each["task"]) for each in verified["data"]["notices"]] == [
        ("WorkerHired", task) for task in range(1, 11)
    ]
    assert not Notice.objects.filter(delivery=None).exists()


def test_words_that_cannot_be_written_silence_nothing(market, notify, monkeypatch):
    poster = following(market.poster, "poster@example.com")
    monkeypatch.setitem(WORDINGS, ("TaskBoard", "WorkerHired"), lambda occasion: occasion["absent"])
    market.delivered()
    notify()
    assert headlines(poster) == ["Something happened: WorkerHired", "Work on task 1 was delivered"]
