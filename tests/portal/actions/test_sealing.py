import pytest

from decisions.documents.seals import new_salt, seal_key
from decisions.sandbox.build import ensure_built
from governance.archive.briefs import stored_brief
from governance.archive.sealed import sealed_texts
from governance.chain.signing import Signer
from governance.models import SealedUpload, Task
from tests.support.sealing import CODE, FITTED, QUESTION, RIGHT, TESTS

NEW = "/tasks/new/?template=writing"


def held():
    task = Task.objects.get()
    return sealed_texts(task, stored_brief(task))


def test_sealed_tests_are_tried_on_the_posters_solution_and_stored_before_the_post(act, market):
    ensure_built()
    typed = {"brief": CODE.text, "sealed_tests": f"```python\r\n{TESTS}\r\n```"}
    assert "zebra" in act(NEW, market.poster, **typed, solution=FITTED).blocker
    page = act(NEW, market.poster, **typed, solution=RIGHT)
    assert "Your own solution passes every test." in page.text
    page.fields["signature"] = Signer(market.keys[market.poster]).sign_message(page.press()["message"])
    assert "transaction" in page.press()
    assert (SealedUpload.objects.count(), Task.objects.count()) == (1, 0)
    page.sign()
    assert stored_brief(Task.objects.get()).tests_seal.open(held()[0]) == TESTS + "\n"


def test_a_copy_of_a_brief_is_not_told_the_defect_that_quotes_its_sealed_tests(act, market):
    ensure_built()
    page = act(NEW, market.poster, brief=CODE.text, sealed_tests="import zebra\nassert double(1) == 2")
    assert "zebra" in page.blocker
    copy = act(NEW, market.proposer, brief=page.context["brief"].text)
    assert ("zebra" in copy.text, "until you upload its text" in copy.warnings) == (False, True)


def test_a_link_cannot_choose_the_salt(act, market):
    assert act(f"{NEW}&salt={'a' * 40}", market.poster).fields["salt"] != "a" * 40


@pytest.mark.parametrize(
    ("typed", "field", "cause"),
    [
        ({"answer_key": "zebra"}, "answer_key", "not JSON"),
        ({"answer_key": "1", "tolerance": "0.1"}, "answer_key", "takes a tolerance"),
        ({"answer_key": "1", "tolerance": "a bit"}, "tolerance", "Give a number"),
        ({"answer_key": "1", "sealed_tests": "f()"}, "answer_key", "not both"),
        ({"answer_key": "1", "brief": "Read:\n```csv\na,b"}, "brief", "not closed"),
        ({"bar": "50"}, "bar", "at least 70%"),
        ({"bar": "99"}, "bar", "Nobody would be hired"),
    ],
)
def test_a_mistake_is_named_on_its_field(act, market, typed, field, cause):
    assert cause in act(NEW, market.poster, **typed).form.errors[field][0]


def test_the_api_seals_with_the_callers_salt_and_refuses_a_defect(client, market, sync):
    def ask(**fields):
        terms = {"from": market.poster, "paidLevels": 1, "bounty": "2 USDG", "duration": "1 day"}
        body = {"title": "Animal", "brief": QUESTION.text, "levels": "Right\nWrong"} | terms | fields
        return client.post("/api/v1/transactions/post/", body, content_type="application/json")

    sync()
    assert ask(brief="```python tests\nassert f()\n```").status_code == 409
    key = {"answerKey": '{"legs": 4}', "keyMatch": "fields", "tolerance": "0.5"}
    assert "salt" in ask(**key).json()["fields"]
    key["salt"] = new_salt()
    first = ask(**key).json()
    assert first["steps"] == []
    forged, signed = (
        Signer(market.keys[each]).sign_message(first["signFirst"]["message"])
        for each in (market.worker, market.poster)
    )
    assert (ask(**key, signature=forged).status_code, SealedUpload.objects.count()) == (409, 0)
    assert ask(**key, signature=signed).json()["steps"]
    assert bytes(SealedUpload.objects.get().body).decode() == seal_key('{"legs": 4}', salt=key["salt"]).text


def test_a_poster_uploads_later_a_text_whose_pasting_added_a_line_end(act, market):
    sealed = seal_key('"zebra"')
    task = market.post(QUESTION.with_seal(sealed).encode())
    url = f"/actions/upload-sealed/{task}/"
    assert act(url, market.worker, text=sealed.text).blocker == "Only the task's poster can do this."
    assert "SHA-256 differs" in act(url, market.poster, text=seal_key('"zebra"').text).blocker
    assert act(url, market.poster, text=sealed.text + "\r\n").sign() == f"/tasks/{task}/"
    assert held() == [sealed.text]


def test_nothing_is_sealed_on_a_network_that_is_only_watched(act, market):
    market.configure(operated=False)
    assert "only watches" in act(NEW, market.poster, answer_key="1").form.errors["answer_key"][0]


def test_the_bar_holds_from_the_post_itself(act, market):
    page = act(NEW, market.poster, bar="85,5")
    assert "at least 85.5% sure" in page.text
    page.sign()
    assert (market.task(1)["gradeThresholdBps"], page.prepared.steps[-1].call.function.name) == (
        8_550,
        "postWithBar",
    )
