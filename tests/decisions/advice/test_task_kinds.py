import pytest

from decisions.advice.task_kinds import classify
from decisions.documents.brief import Brief
from tests.support.chat import resolves

pytestmark = pytest.mark.django_db

HASH = "0x" + "ab" * 32


def brief(text="Put this into French: hello"):
    return Brief("A task", text, ("good", "bad"), 0)


def test_brief_is_labelled_once_starting_with_jev(jev, chat):
    jev.answer({"translation": 1})
    assert classify(HASH, brief()).kind == "translation"
    assert classify(HASH, brief()).decision["accepted"] == ["kind"]
    assert (len(jev.requests), chat.requests) == (1, [])


def test_unsure_label_goes_to_the_generative_judge(jev, chat):
    jev.answer({"translation": 0.5, "writing": 0.5})
    chat.always = resolves("writing")
    assert classify(HASH, brief()).kind == "writing"


def test_label_that_nobody_could_give_is_blank_until_somebody_can(request):
    unknown = classify(HASH, brief())
    assert unknown.kind == ""
    assert "No decision model is configured" in unknown.decision["unknown"]["kind"]
    request.getfixturevalue("jev").answer({"translation": 1})
    assert classify(HASH, brief()).kind == "translation"


def test_brief_with_checks_is_code_without_asking(jev):
    assert classify(HASH, brief("Add.\n\n```python checks\nassert add(1, 1) == 2\n```")).kind == "code"
    assert jev.requests == []
