import pytest

from decisions.advice.errors import InvalidField
from decisions.advice.evaluators.rubrics import upsert_evaluator
from decisions.models.evaluators import Evaluator

pytestmark = pytest.mark.django_db

CHECKLIST = {"name": "tone", "kind": "checklist", "config": {"items": ["It is polite"]}}
JEV = {"backend": "jev", "min_confidence": 0.8}


@pytest.mark.parametrize(
    ("kind", "items", "backend"),
    [
        ("checklist", ["a"], "generative"),
        ("behaviour", ["a"], "generative"),
        ("claims", [], "generative"),
        ("grounding", [], "jev"),
    ],
)
def test_rubrics_are_generative_by_default_and_grounding_starts_with_jev(kind, items, backend):
    snapshot = upsert_evaluator({"name": "x", "kind": kind, "config": {"items": items}})
    assert snapshot.config["decision"] == {"backend": backend, "min_confidence": 0.9, "model": "jev-1.14.0"}


def test_decision_policy_and_config_decision_are_the_same_policy():
    one = upsert_evaluator(CHECKLIST | {"decision_policy": JEV})
    other = upsert_evaluator(
        CHECKLIST | {"name": "b", "config": {"items": ["It is polite"], "decision": JEV}}
    )
    assert one.config == other.config
    assert one.config["decision"] == JEV | {"model": "jev-1.14.0"}


def test_edit_makes_a_new_snapshot_and_leaves_the_old_one():
    first = upsert_evaluator(CHECKLIST)
    second = upsert_evaluator({"name": " Tone ", "decision_policy": JEV})
    first.refresh_from_db()
    assert (first.version, first.config["decision"]["backend"]) == (1, "generative")
    assert (second.version, second.config["items"]) == (2, ["It is polite"])
    assert Evaluator.objects.get().snapshot == second


def test_saving_with_no_change_makes_no_snapshot():
    assert upsert_evaluator(CHECKLIST) == upsert_evaluator(CHECKLIST)


def test_explicit_policy_survives_other_edits_and_a_new_default_release(settings):
    upsert_evaluator(CHECKLIST | {"decision_policy": JEV})
    settings.JEV_MODEL = "jev-2.0.0"
    edited = upsert_evaluator({"name": "tone", "config": {"items": ["It is brief", " "]}})
    assert (edited.config["items"], edited.config["decision"]) == (
        ["It is brief"],
        JEV | {"model": "jev-1.14.0"},
    )
    assert upsert_evaluator(CHECKLIST | {"name": "new"}).config["decision"]["model"] == "jev-2.0.0"


def test_kind_of_an_evaluator_never_changes():
    upsert_evaluator(CHECKLIST)
    with pytest.raises(InvalidField, match="new name"):
        upsert_evaluator(CHECKLIST | {"kind": "behaviour"})


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"name": "two words"}, "name"),
        ({"kind": "vibes"}, "kind"),
        ({"policy": JEV}, ""),
        ({"config": []}, "config"),
        ({"config": {"item": ["a"]}}, "config"),
        ({"config": {"items": []}}, "config.items"),
        ({"config": {"items": "a"}}, "config.items"),
        ({"config": {"items": ["a", "a"]}}, "config.items"),
        ({"config": {"items": ["a" * 1001]}}, "config.items"),
        ({"config": {"items": ["a"], "pass_mark": 80}}, "config.pass_mark"),
        ({"config": {"items": ["a"], "decision": {"backend": "x"}}}, "config.decision.backend"),
        ({"kind": "grounding"}, "config.items"),
        ({"kind": "grounding", "config": {"instructions": "Be kind"}}, "config.instructions"),
        ({"decision_policy": {"min_confidence": 90}}, "decision_policy.min_confidence"),
        (
            {"decision_policy": JEV, "config": {"items": ["a"], "decision": {"backend": "generative"}}},
            "decision_policy",
        ),
    ],
)
def test_bad_input_names_its_field_and_stores_nothing(change, field):
    with pytest.raises(InvalidField) as refusal:
        upsert_evaluator(CHECKLIST | change)
    assert refusal.value.field == field
    assert not Evaluator.objects.exists()
