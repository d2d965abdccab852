import subprocess
import sys

import pytest

from decisions.advice.points.layer import DecisionLayer, Point, PointMetadata, redact
from decisions.advice.points.ledger import FolderLedger, PointSubject, Switches
from decisions.advice.points.routing import RoutedTask, Tier, route

SUBJECT = PointSubject("house-1", "practice", 7)
POINT = Point("test.colour", "Which?", {"red": "Red", "blue": "Blue"})
TIERS = [
    Tier("small", "Easy work"),
    Tier("medium", "Most work", 5_000_000),
    Tier("large", "Hard", 50_000_000),
]


def decide(install, mode, point=POINT, **options):
    return (
        install.layer(mode, [point.id], **options)
        .decide(point, SUBJECT, PointMetadata("A task"), "red")
        .action
    )


def test_a_point_is_off_until_it_is_turned_on(install, jev):
    assert (
        DecisionLayer(Switches(), FolderLedger(install.folder))
        .decide(POINT, SUBJECT, PointMetadata(), "red")
        .action
        == "red"
    )
    assert (jev.requests, install.rows()) == ([], [])


def test_shadow_records_a_pick_and_follows_the_rule(either, jev):
    jev.answer({"blue": 1})
    assert decide(either, "shadow") == "red"
    (row,) = either.rows()
    assert row.pop("latency_ms") >= 0
    assert row == {
        "ts": "2030-01-01T00:00:00.000000+00:00",
        "kind": "decision",
        "point": "test.colour",
        "session": "practice/7/house-1",
        "repo": "practice",
        "issue": 7,
        "mode": "shadow",
        "options": ["red", "blue"],
        "pick": "blue",
        "confidence": 1,
        "miss": None,
        "did": "rule",
        "outcome": None,
        "org": "house-1",
        "rule": "red",
        "action": "red",
        "would": "blue",
    }


@pytest.mark.parametrize(("blue", "action", "did"), [(0.9, "blue", "jev"), (0.895, "red", "rule")])
def test_act_applies_a_pick_from_a_confidence_of_80_percent(install, jev, blue, action, did):
    jev.answer({"blue": blue, "red": round(1 - blue, 3)})
    assert decide(install, "act") == action
    assert install.rows("pick", "did") == [("blue", did)]


@pytest.mark.parametrize("name", ["publish.x", "security.x", "delete.x", "Destroy.x"])
def test_a_forbidden_point_is_refused_before_any_call(install, jev, name):
    assert decide(install, "act", Point(name, "Which?", POINT.options)) == "red"
    assert (jev.requests, install.rows("miss", "pick", "confidence")) == ([], [("forbidden", None, None)])


def test_an_org_that_is_switched_off_makes_no_call(install, jev):
    decide(install, "act", orgs_off=["house-1"])
    assert (jev.requests, install.rows("miss")) == ([], [("org_off",)])


def test_no_key_is_a_miss(install):
    assert decide(install, "act") == "red"
    assert install.rows("miss") == [("no_key",)]


def test_an_ask_past_its_budget_is_a_miss(install, jev, monkeypatch):
    monkeypatch.setattr("decisions.advice.points.layer.BUDGET_SECONDS", 0.05)
    jev.answer({"blue": 1})
    jev.delay = 60
    assert decide(install, "act") == "red"
    assert install.rows("miss") == [("timeout",)]


def test_an_error_is_a_miss_and_is_not_retried(install, jev):
    jev.fail(500)
    decide(install, "act")
    assert (len(jev.requests), install.rows("miss")) == (1, [("error",)])


@pytest.mark.parametrize("probabilities", [{"green": 1}, {"red": 1, "blue": 0}])
def test_a_pick_outside_the_options_is_never_acted_on(install, jev, probabilities):
    answer = {"type": "choice", "choice": "green", "confidence": 1, "probabilities": probabilities}
    jev.fail(200, {"model": "jev-1", "answers": {"pick": answer}})
    assert decide(install, "act") == "red"
    assert install.rows("miss", "pick") == [("outside_options", None)]


@pytest.mark.parametrize(
    "secret",
    [
        "sk-or-v1-abcdefgh",
        "0x" + "ab12" * 16,
        "password=hunter",
        'API_KEY: "two words"',
        "Bearer abc.123",
        "eyJhbGciOiJIUzI.eyJzdWIi.SflKxw",
    ],
)
def test_credentials_are_redacted(secret):
    assert redact(f"Call it with {secret} today", 200) == "Call it with [redacted] today"


def test_ordinary_titles_are_left_alone_and_logins_in_urls_are_not():
    title = "Basic arithmetic: sort the keys of 2 token lists (internationalisation)"
    assert redact(title + "\nsecond line", 200) == title
    assert redact("Read postgres://me:pw@db/x", 200) == "Read postgres://[redacted]@db/x"


def test_jev_is_told_only_a_title_labels_and_buckets(install, jev):
    route(install.layer("shadow"), SUBJECT, TIERS, RoutedTask("Use token=abc", 12_345_678, True, 4_321))
    assert jev.states == [
        {
            "title": "Use [redacted]",
            "labels": {"has_checks": True},
            "counts": {"bounty": "10-99", "brief_characters": "1000-9999"},
        }
    ]


@pytest.mark.parametrize(
    ("pick", "bounty", "checks", "tier", "did"),
    [
        ("large", 1, False, "large", "jev"),
        ("small", 1, False, "small", "jev"),
        ("small", 5_000_000, False, "medium", "rule"),
        ("small", 1, True, "medium", "rule"),
        ("medium", 50_000_000, True, "large", "rule"),
    ],
)
def test_a_tier_is_never_below_the_floor(install, jev, pick, bounty, checks, tier, did):
    jev.answer(pick)
    chosen = route(install.layer("act"), SUBJECT, TIERS, RoutedTask("A task", bounty, checks))
    assert (chosen.name, install.rows("pick", "did")) == (tier, [(pick, did)])


def test_a_single_tier_needs_no_question(install, jev):
    assert route(install.layer("act"), SUBJECT, TIERS[:1], RoutedTask("A task", 1, True)) == TIERS[0]
    assert jev.requests == []


def test_the_loop_and_the_folder_ledger_import_no_models():
    modules = ", ".join(f"decisions.advice.points.{name}" for name in ("ledger", "recovery", "routing"))
    program = f"import sys, {modules}; sys.exit('decisions.models' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
