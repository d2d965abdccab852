import pytest

from decisions.sandbox.build import ensure_built
from decisions.sandbox.examine import examine
from governance.archive.briefs import stored_brief
from governance.models import Task
from portal.actions.sealing import UNTRIED
from portal.actions.starting_briefs import STARTING_BRIEFS
from tests.support.market import DAY, HOUR, USDG

NEW = "/tasks/new/?template=writing"
BROKEN_CHECKS = "Do it.\n\n```python checks\nassert f(\n```"


@pytest.mark.parametrize("name", STARTING_BRIEFS)
@pytest.mark.slow
def test_a_template_is_posted_as_it_is(act, market, name):
    ensure_built()
    page = act(f"/tasks/new/?template={name}", market.poster)
    assert [each for each in page.prepared.plan.warnings if "two workers" not in each] == []
    page.sign()
    assert stored_brief(Task.objects.get()) == STARTING_BRIEFS[name].brief


def test_the_templates_tests_pass_right_work_and_fail_wrong_work():
    code, extraction = STARTING_BRIEFS["code"].brief, STARTING_BRIEFS["extraction"].brief
    solution = "```python\ndef count_vowels(text):\n    return sum(c in 'aeiou' for c in text%s)\n```"
    assert (examine(code, solution % ".lower()").checks, examine(code, solution % "").checks) == (
        "passed",
        "failed",
    )
    facts = (
        '{"number": "INV-2041", "issued": "2026-03-03", "due": "2026-04-02", "currency": "EUR", "total": 156}'
    )
    assert (examine(extraction, facts).shape, examine(extraction, "{}").shape) == ("passed", "failed")


def test_a_visitor_without_a_wallet_sees_the_question_and_no_button(act):
    page = act(NEW, title="A limerick", levels="Funny\r\n\r\nDull\r\n", paid_levels="1")
    assert "Paid: Funny Not paid: Dull" in page.text
    assert page.context["question"].request.as_json()["questions"]["decision"]["criteria"] == [
        "Dull",
        "Funny",
    ]
    assert 'id="sign"' not in page.response.text


@pytest.mark.parametrize("typed", ["1.5000000", " 1.50 ", "1,5"])
def test_an_amount_is_read_as_people_type_it(act, market, typed):
    assert act(NEW, market.poster, bounty=typed).prepared.steps[-1].call.args[0] == 1_500_000


@pytest.mark.parametrize(
    ("field", "typed", "cause"),
    [
        ("bounty", "0.0000001", "at most 6 decimals"),
        ("bounty", "1e3", "no exponent"),
        ("bounty", "NaN", "not a number"),
        ("bounty", "-1", "negative"),
        ("bounty", "1,000", "ambiguous"),
        ("bounty", "0.5", "at least 1.00 USDG"),
        ("duration", "1 week", "from 30 minutes to 3 days"),
        ("levels", "Good\nGood", "Two levels are the same"),
        ("paid_levels", "9", "at most 4"),
        ("title", "x" * 121, "the limit is 120"),
    ],
)
def test_a_refused_form_names_the_cause_and_keeps_what_was_typed(act, market, field, typed, cause):
    page = act(NEW, market.poster, brief="My own <b>words</b>.", **{field: typed})
    assert cause in page.form.errors[field][0]
    assert "My own &lt;b&gt;words&lt;/b&gt;." in page.response.text
    assert page.form[field].value() == typed


@pytest.mark.parametrize("duration", ["30 minutes", "3 days"])
def test_the_shortest_and_longest_durations_outlast_the_signing(act, market, duration):
    market.send(market.usdg.call("approve", market.board.address, 2 * USDG), market.poster)
    page = act(NEW, market.poster, duration=duration)
    step = page.press()
    market.skip(120)
    page.send(step)
    assert Task.objects.get().deadline <= market.now() + 3 * DAY


def test_levels_that_pay_for_anything_are_warned_of(act, market):
    assert "would pay for anything" in act(NEW, market.poster, paid_levels="4").warnings


def test_a_brief_with_a_defect_is_not_posted(act, market):
    ensure_built()
    page = act(NEW, market.poster, brief=BROKEN_CHECKS)
    assert "do not compile" in page.blocker
    assert 'id="sign"' not in page.response.text
    assert "would be ignored" in act(NEW, market.poster, brief="```python tests\nassert f()\n```").blocker
    assert act(NEW, market.poster, brief="```javascript checks\nf()\n```").blocker == ""


def test_trying_checks_is_throttled(act, market, settings):
    settings.RATE_LIMITS = settings.RATE_LIMITS | {"preview": 1}
    first, second = (act(NEW, market.poster, brief=f'```json schema\n{{"type": {n}}}\n```') for n in (1, 2))
    assert "is not valid" in first.blocker
    assert UNTRIED in second.warnings


def test_too_few_workers_are_warned_of_until_there_are_enough(act, market, monkeypatch):
    monkeypatch.setattr("governance.brain.offers.why_unavailable", lambda name: "No provider.")
    assert "A hire needs two workers" in act(NEW, market.poster).warnings
    monkeypatch.setattr("governance.brain.offers.why_unavailable", lambda name: "")
    assert act(NEW, market.poster).warnings == ""


def test_work_that_the_practice_judge_cannot_grade_is_warned_of(act, market, practice_judge, settings):
    settings.DATA_DIR, settings.NETWORK = market.network_file.parent, "practice"
    settings.JEV_URL = ""
    assert "A key for Jev is needed" in act(NEW, market.poster).warnings
    assert "A key for Jev is needed" not in act("/tasks/new/?template=code", market.poster).warnings


def test_a_dispute_of_a_sample_task_is_not_promised_to_jev(act, market, settings, monkeypatch):
    settings.JEV_URL, settings.TYPESAFE_API_KEY = "", "never-used"
    task = market.delivered()
    market.grade(task)
    url = f"/actions/dispute/{task}/"
    assert "Who answers: Jev." in act(url, market.poster).text
    monkeypatch.setattr("portal.practice.sample.covers", lambda network, subject: True)
    page = act(url, market.poster)
    assert "Who answers: Practice judge (not Jev)." in page.text
    assert "This cannot be won here" in page.warnings


@pytest.mark.parametrize(
    ("operated", "who"), [(True, "Custom endpoint (not known to be Jev)"), (False, "Another brain's judge")]
)
def test_no_preview_says_that_jev_will_answer_when_another_will(act, market, jev, operated, who):
    market.configure(operated=operated)
    for url in (NEW, "/workers/join/", "/proposals/new/"):
        page = act(url, market.poster)
        assert f"Who answers: {who}." in page.text
        assert "Jev" not in page.prepared.plan.description


def test_only_the_poster_raises_the_bar_and_only_upwards(act, market):
    url = f"/actions/raise-bar/{market.post(duration=2 * HOUR)}/"
    assert act(url, market.worker).blocker == "Only the task's poster can do this."
    assert act(url, market.poster, bar="50").blocker.startswith("The bar can only go up")
    assert "Nobody would be hired" in act(url, market.poster, bar="99%").warnings
    act(url, market.poster, bar="85,5").sign()
    assert market.task(1)["gradeThresholdBps"] == 8_550


@pytest.mark.slow
def test_a_poster_disputes_and_then_appeals_with_a_bond(act, market):
    task = market.delivered()
    market.grade(task)
    assert act(f"/actions/dispute/{task}/", market.proposer).blocker.startswith(
        "Only the poster or the worker"
    )
    page = act(f"/actions/dispute/{task}/", market.poster)
    assert page.warnings.startswith("You put up a bond of 2.50 USDG.")
    page.sign()
    market.rule(task)
    page = act(f"/actions/appeal/{task}/", market.poster)
    assert "you lose the 2.50 USDG" in page.text
    page.sign()
    assert market.read(market.board.call("appealOf", task))["bond"] == 2_500_000
