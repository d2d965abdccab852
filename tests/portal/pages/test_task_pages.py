import pytest

from governance.brain.asking import get_answer
from governance.chain.units import checksum, short_address
from tests.support.deciding import workers
from tests.support.market import BRIEF, DAY, USDG
from tests.support.reading import queries_for
from tests.support.uploads import deliver, hired, proven
from tests.support.visitors import signed_in, words


@pytest.fixture
def read(client, sync):
    def read(task):
        sync()
        return words(client, f"/tasks/{task}/")

    return read


def test_each_step_says_where_the_money_is_and_what_happens_if_nobody_acts(market, read):
    task = market.post()
    assert "Open. Nobody is hired yet. 10.00 USDG is in escrow" in read(task)
    market.hire(task, market.enrol())
    assert "The worker delivers. If nobody acts: The poster gets 10.00 USDG back." in read(task)
    assert "Hired, and not yet delivered." in read(task)
    assert "The practice worker does nothing by itself." in read(task)
    market.submit(task)
    assert "Delivered, and waiting for its grade." in read(task)
    assert "does nothing by itself" not in read(task)
    market.grade(task, confidence=6_200)
    assert "Rejected. The judge was 62% sure the work passes, and this task needs 70%." in read(task)
    assert "The worker may dispute the grade." in read(task)
    market.dispute(task)
    assert "The worker disputes the rejection." in read(task)
    market.rule(task, yes=False)
    assert "The worker may appeal, for a bond of 2.50 USDG." in read(task)
    assert "the poster gets 10.00 USDG back, and the worker loses part of its stake." in read(task)
    market.appeal(task)
    assert "So is the worker's bond of 2.50 USDG." in read(task)
    market.rule(task)
    market.finalize(task)
    page = read(task)
    assert "The worker received 9.70 USDG, and 0.30 USDG was the fee." in page
    assert "Reversed on appeal, for the worker" in page
    assert "Appeal bond returned" in page
    assert all(f"Decision {number} " in page for number in (1, 2, 3, 4))


def test_every_refund_names_its_reason(market, read):
    unhired, undelivered = market.post(), hired(market)
    ungraded, rejected, ruled = (market.delivered() for _ in range(3))
    market.grade(rejected, yes=False)
    market.grade(ruled)
    market.dispute(ruled)
    market.rule(ruled, yes=False)
    reasons = {
        unhired: "Nobody was hired before the deadline.",
        undelivered: "The worker did not deliver before the deadline.",
        ungraded: "The work was delivered, and not graded in time.",
        rejected: "The work was rejected, and that grade stood.",
        ruled: "The dispute was ruled for the poster.",
    }
    for task, reason in reasons.items():
        market.finalize(task)
        assert f"Refunded. {reason}" in read(task)
        assert "All 10.00 USDG went back to the poster." in read(task)


def test_time_runs_out_on_an_idle_chain(market, read):
    task = market.delivered()
    market.grade(task)
    market.skip(DAY, mine=False)
    read(task)
    assert "Anyone can finalize the task now. The grade stands: the worker is paid 9.70 USDG." in read(task)


def test_an_open_task_says_who_is_left_out_and_how_to_get_two_options(market, brain, read):
    worker = proven(market)
    task = market.post(poster=worker)
    brain()
    page = read(task)
    assert f"Left out: {short_address(worker)} It posted this task." in page
    assert page.count("A hire needs two options, and there are none. More workers can stake") == 1


def test_a_hire_keeps_who_was_left_out_and_its_failed_attempts(market, brain, jev, read):
    workers = proven(market), proven(market, market.new_account())
    task = market.post()
    jev.fail(500)
    brain()
    brain(impatient=True)
    page = read(task)
    assert f"Who was offered Offered: {', '.join(map(short_address, workers))} Left out: claude, " in page
    assert "Failed attempts to ask the judge" in page


def test_a_hire_round_that_was_never_recorded_is_listed(market, brain, sync, jev, read, monkeypatch):
    first, _ = market.enrol(), market.enrol(market.new_account())
    task = market.post_house_task()
    jev.answer(first)

    def answer_too_late(*question):
        get_answer(*question)
        market.allow(first, allowed=False)
        sync()

    monkeypatch.setattr("governance.brain.hiring.get_answer", answer_too_late)
    brain()
    assert f"Hire, round 1: chose {short_address(first)} Its choice could no longer be hired." in read(task)


def test_a_task_that_cannot_be_won_promises_no_hire(market, brain, read):
    task = market.post()
    market.send(market.board.call("raiseGradeBar", task, 9_900), market.poster)
    brain()
    page = read(task)
    assert "The judge will not be asked" in page
    assert "Held up. The grade bar is above 95%" in page
    assert "Who can be hired" not in page


@pytest.mark.parametrize("cause", ["The grade bar is above 95%", "no time left to ask it again"])
def test_a_held_hire_promises_another_round_only_while_one_can_come(market, sync, brain, jev, read, cause):
    workers(market, sync, (3, 0), (3, 0))
    jev.answer([0.5, 0.5])
    task = market.post(duration=35 * 60)
    brain()
    assert "will be asked again" in read(task)
    assert "will not be asked" not in read(task)
    if "bar" in cause:
        market.send(market.board.call("raiseGradeBar", task, 9_900), market.poster)
    else:
        market.skip(11 * 60)
    brain()
    page = read(task)
    assert "The judge will not be asked again" in page
    assert cause in page
    assert "will be asked again" not in page


def test_what_cannot_be_judged_says_why_before_and_after_the_refund(market, brain, read):
    unreadable, altered = market.post("not JSON"), hired(market)
    market.submit(altered, "13", result_hash="0x" + "11" * 32)
    brain()
    assert "Held up. The brief is not" in read(unreadable)
    assert "Held up. The result does not match its hash." in read(altered)
    market.finalize(altered)
    brain()
    assert "Why it was not decided. The result does not match its hash." in read(altered)


def test_the_practice_judge_is_never_passed_off_as_jev(market, brain, practice_judge, settings, client, read):
    settings.JEV_URL, settings.NETWORK, settings.DATA_DIR = "", "practice", market.network_file.parent
    task = hired(market)
    assert "A key for Jev is needed" in read(task)
    deliver(client, market, task, "13")
    brain()
    assert "The practice judge is not Jev." in read(task)
    assert "A key for Jev is needed" in read(task)


def test_accepted_work_is_downloaded_as_it_was_delivered(market, sync, client):
    task = market.delivered("<b>13</b>\r\n")
    market.grade(task)
    sync()
    assert client.get(f"/tasks/{task}/result.txt").content == b"<b>13</b>\r\n"
    assert "<b>13" not in client.get(f"/tasks/{task}/").text


def test_a_worker_is_told_when_its_own_uri_gives_the_work_away(market, sync, client):
    inline, uploaded = market.delivered(model=market.enrol()), hired(market)
    deliver(client, market, uploaded, "17")
    sync()
    assert "others may read it" in words(signed_in(market.worker), f"/tasks/{inline}/")
    assert "others may read it" not in words(signed_in(market.worker), f"/tasks/{uploaded}/")


def test_a_watching_portal_says_that_withheld_work_is_not_held(market, sync):
    task = hired(market)
    market.submit(task, uri="https://brain.example/records/13.txt")
    market.configure(operated=False)
    sync()
    for reader in (market.worker, market.poster):
        assert "withheld work is not held here" in words(signed_in(reader), f"/tasks/{task}/")


def test_a_task_of_an_earlier_set_keeps_its_page(market, sync, client):
    market.post(BRIEF | {"title": "Old \u202e"})
    board = market.board.address
    market.add_set()
    sync()
    assert client.get("/tasks/1/").status_code == 404
    assert f'href="/sets/{board}/tasks/1/"' in client.get("/tasks/").text
    assert "U+202E" in words(client, f"/sets/{board}/tasks/1/")


def test_the_list_is_filtered_and_junk_gets_a_message(market, sync, client):
    assert "No tasks yet" in words(client, "/tasks/")
    market.post(BRIEF | {"title": "First"}, bounty=3 * USDG)
    market.delivered(brief=BRIEF | {"title": "Second"}, poster=market.proposer)
    market.finalize(market.post(BRIEF | {"title": "Third"}))
    sync()

    def titles(query):
        return [each for each in ("First", "Second", "Third") if each in words(client, f"/tasks/?{query}")]

    assert titles("status=open") == ["First"]
    assert titles("status=in-progress") == ["First", "Second"]
    assert titles("worker=+Claude") == titles(f"poster={checksum(market.proposer)}") == ["Second"]
    assert "No tasks match" in words(client, "/tasks/?kind=house")
    assert "An address is 0x followed by" in words(client, "/tasks/?poster=me")
    assert "Give a worker's address" in words(client, "/tasks/?worker=bob")


@pytest.mark.slow
def test_queries_do_not_grow_with_the_data(market, sync, client):
    task = market.post()
    urls = ["/tasks/", f"/tasks/{task}/", "/workers/", "/workers/claude/", f"/accounts/{market.poster}/"]

    def grow():
        market.hire(task, None)
        market.grade(market.delivered())
        market.delivered()
        market.apply_to_work(market.enrol(market.new_account()))
        sync()
        return [queries_for(client, url) for url in urls]

    few = grow()
    grow()
    assert grow() == few
