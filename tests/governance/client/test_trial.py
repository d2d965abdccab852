import threading

from decisions.documents.brief import Brief
from decisions.sandbox import examine
from governance.client.trial import NOT_TRIED, Trial, try_work

BRIEF = Brief("One", "Write f.\n\n```python checks\nassert f() == 1\n```", ("Good", "Bad"), 0)


def test_a_trial_ends_at_its_time_limit_whatever_the_sandbox_is_waiting_for(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(examine, "find", lambda *args, **options: released.wait() and examine.Findings(None))
    assert try_work(BRIEF, "x = 1", operated=True, seconds=0.01) == Trial(False, None, NOT_TRIED)
    released.set()


def test_a_fault_in_a_trial_is_logged_without_the_work(monkeypatch, caplog):
    monkeypatch.setattr(examine, "find", lambda brief, text, **options: int(text))
    assert not try_work(BRIEF, "zebrawork", operated=True).tried
    assert ("ValueError" in caplog.text, "zebrawork" in caplog.text) == (True, False)
