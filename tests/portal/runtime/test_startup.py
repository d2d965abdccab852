import json
import os
import secrets
import subprocess
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured

from governance.models import Ask, Decision
from governance.problems.watching import ProblemAnnouncer
from portal.checkout import ROOT
from portal.practice import accounts
from portal.runtime.startup import Process, require_fit_to_start, startup_problems
from tests.support.deciding import alert_titles
from tests.support.keystores import PASSWORD, keystore
from tests.support.product import TEST_ONLY


@pytest.fixture
def real(market, settings, jev, tmp_path):
    """The market as a network that is not for practice, with all that every process needs."""
    market.configure(practice=False, accounts={})
    market.brain = market.new_account()
    settings.BRAIN_KEYSTORE = str(keystore(tmp_path / "brain.json", market.keys[market.brain]))
    settings.BRAIN_KEYSTORE_PASSWORD = settings.HOUSE_KEYSTORES_PASSWORD = PASSWORD
    settings.WATCHER_KEYSTORE_PASSWORD, settings.ALERTS_DECLINED = PASSWORD, True
    return market


def refused(market):
    """What each process that may not start is refused for."""
    found = {each.name: [r.about for r in startup_problems(market.network, [each])] for each in Process}
    return {name: reasons for name, reasons in found.items() if reasons}


@pytest.mark.parametrize(
    ("setting", "value", "expected"),
    [
        ("DEBUG", False, {}),
        ("DEBUG", True, {"WEB": ["debug"]}),
        ("SECRET_KEY", "", {"WEB": ["secret key"]}),
        ("JEV_URL", "", {"BRAIN": ["judge"]}),
        ("JEV_MODEL", "practice-judge-1", {"BRAIN": ["judge"]}),
        ("BRAIN_KEYSTORE", "", {"BRAIN": ["brain key"]}),
        ("BRAIN_KEYSTORE_PASSWORD", "", {"BRAIN": ["brain key"]}),
        ("ALERTS_DECLINED", False, {"FOLLOW": ["alerts"]}),
        ("WATCHER_KEYSTORE", "missing.json", {"FOLLOW": ["watcher key"]}),
    ],
)
def test_each_process_is_refused_only_for_what_it_needs(real, settings, setting, value, expected):
    setattr(settings, setting, value)
    assert refused(real) == expected


def test_a_watching_install_needs_no_judge_and_no_key(market):
    market.configure(practice=False, accounts={}, operated=False)
    assert refused(market) == {}


@pytest.mark.parametrize("setting", ["BRAIN_KEYSTORE", "HOUSE_KEYSTORES", "WATCHER_KEYSTORE"])
def test_a_development_key_is_refused_in_every_seat(real, settings, tmp_path, setting):
    file = str(keystore(tmp_path / "known.json", accounts.SAMPLE_POSTERS[-1].key))
    setattr(settings, setting, [file] if setting == "HOUSE_KEYSTORES" else file)
    with pytest.raises(ImproperlyConfigured, match="is a development key"):
        require_fit_to_start(*Process)


def test_practice_counts_only_on_the_local_chain(market, settings):
    everyone = {each.name: ["network"] for each in Process}
    assert refused(market) == {}
    settings.RPC_URL = "https://node.invalid"
    assert refused(market) == everyone
    settings.RPC_URL = ""
    market.configure(chain_id=1)
    assert refused(market) == everyone
    market.configure(chain_id=31337, practice=False, operated=False)
    assert refused(market) == everyone


def test_a_public_brain_never_writes_loopback_links_on_chain(real):
    real.configure(brain="https://portal.invalid")
    assert refused(real) == {"BRAIN": ["address"]}


def test_the_practice_judge_is_refused_through_jev_url(real, settings, practice_judge):
    settings.JEV_URL = practice_judge.url
    assert refused(real) == {"BRAIN": ["judge"]}


def test_a_reply_in_the_practice_judges_name_decides_nothing(real, brain, jev):
    real.send(real.log.call("setBrain", real.brain), real.admin)
    real.propose(real.board.call("setFee", 100, real.admin))
    honest, jev.model = jev.model, "practice-judge-1"
    brain()
    assert (Decision.objects.count(), Ask.objects.get().record_id) == (0, None)
    ProblemAnnouncer().step()
    assert "Decisions are waiting for the judge" in alert_titles()
    jev.model = honest
    brain(impatient=True)
    assert Decision.objects.count() == 1


def run(*command, **variables):
    env = {name: value for name, value in os.environ.items() if name not in TEST_ONLY} | variables
    return subprocess.run(
        [sys.executable, *command], cwd=ROOT, env=env, capture_output=True, text=True, timeout=120
    )


@pytest.mark.whole
@pytest.mark.embedded
@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("manage.py up --port 0", "No judge is set"),
        ("manage.py follow", "development key"),
        ("manage.py doctor", "development key"),
        ("-m gunicorn portal.wsgi --no-control-socket --bind 127.0.0.1:0", "There is no secret key"),
        ("-m celery --app portal worker --queues brain", "The brain has no key"),
    ],
)
def test_every_way_to_start_refuses(real, tmp_path, command, reason):
    ended = run(
        *command.split(),
        PORTAL_NETWORK=str(real.network_file),
        PORTAL_DATA=str(tmp_path / "data"),
        PORTAL_URL=real.network.rpc,
        WATCHER_KEYSTORE=str(keystore(tmp_path / "known.json", accounts.WATCHER.key)),
        WATCHER_KEYSTORE_PASSWORD=PASSWORD,
    )
    printed = ended.stdout + ended.stderr
    assert (ended.returncode > 0, reason in printed, PASSWORD in printed) == (True, True, False), printed


@pytest.mark.whole
@pytest.mark.embedded
def test_djangos_deployment_check_is_clean(real):
    checked = run(
        *("manage.py", "check", "--deploy", "--fail-level", "WARNING"),
        PORTAL_NETWORK=str(real.network_file),
        PORTAL_URL="https://portal.invalid",
        SECRET_KEY=secrets.token_urlsafe(48),
    )
    assert checked.returncode == 0, checked.stderr


def test_no_configured_secret_is_logged():
    planted = {
        name: f"planted-{number}-secret"
        for number, name in enumerate(
            (
                "TYPESAFE_API_KEY",
                "OPENROUTER_API_KEY",
                "BRAIN_KEYSTORE_PASSWORD",
                "SECRET_KEY",
                "PORTAL_TOKEN",
            )
        )
    }
    planted |= {"JEV_URL": "https://jev.invalid/planted-secret", "ALERT_URLS": "tgram://planted-bot-token/1"}
    script = (
        "import logging.config, sys; from portal import settings;"
        "logging.config.dictConfig(settings.LOGGING); logging.error('It said %s', sys.argv[1])"
    )
    logged = run("-c", script, json.dumps(planted), **planted).stderr
    assert ("planted" in logged, logged.count("[hidden]")) == (False, len(planted))
