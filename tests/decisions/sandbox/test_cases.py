"""Whole briefs and results with known outcomes. `cases.jsonl` is our own, and model-labelled."""

import json
from pathlib import Path

import pytest

from decisions.documents.brief import Brief
from decisions.sandbox import limits
from decisions.sandbox.defects import brief_defect
from decisions.sandbox.examine import find
from tests.support.shared import shared_lines

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_each_case_has_its_outcome(case, monkeypatch):
    if case["id"] == "js-never-ends":
        monkeypatch.setattr(limits, "SECONDS", 1)
    brief = Brief("Title", case["brief"], ("Good", "Bad"), 0)
    findings = find(brief, case["result"])
    outcome = "defect" if brief_defect(brief) else findings.evidence.checks or findings.evidence.shape
    assert outcome in case["expect"].split(" or "), findings.reason
    assert (findings.reason is not None) == findings.evidence.refused


@pytest.mark.parametrize(("name", "count"), [("deliveries", 20), ("deliveries-javascript", 4)])
def test_every_published_outcome_is_reproduced(name, count, brief_with):
    deliveries, outcomes = shared_lines(f"data/{name}.jsonl"), {}
    for each in deliveries:
        if "checks" in each:
            brief = brief_with(f"{each.get('language', 'python')} checks", each["checks"])
        else:
            brief = brief_with("json schema", json.dumps(each["schema"]))
        evidence = find(brief, each["result"]).evidence
        outcomes[each["id"]] = brief_defect(brief) or evidence.checks or evidence.shape
    assert len(outcomes) == count
    assert outcomes == {each["id"]: each["checks_outcome"] for each in deliveries}
