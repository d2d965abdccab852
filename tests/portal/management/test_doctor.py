import json
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command

from governance.models import Audit
from portal.runtime.doctor.findings import Level
from portal.runtime.doctor.network import release
from tests.support.dishonest import Site
from tests.support.guarding import PASSWORD, keystore, seat
from tests.support.proxy import Hangup


@pytest.fixture
def doctor(sync, settings, capsys):
    """Gives the exit code, and each problem's text by its name."""

    def run():
        code = 0
        try:
            call_command("doctor", "--json")
        except CommandError as error:
            code = error.returncode
        findings = json.loads(capsys.readouterr().out)["findings"]
        assert all(each["fix"] for each in findings if each["level"] != "ok")
        return code, {f["name"]: f"{f['sentence']} {f['fix']}" for f in findings if f["level"] == "problem"}

    with Site() as site:
        site.put("/health", b"{}")
        settings.PORTAL_URL, settings.SECRET_KEY, run.site = site.url, "k" * 50, site
        yield run


def test_a_sound_install_has_no_problem_and_the_judge_is_really_asked(doctor, jev):
    assert doctor() == (0, {})
    assert len(jev.requests) == 1


def test_a_network_on_the_first_release_is_told_how_to_get_the_new_rules(market):
    assert release(market.network).level is Level.OK
    found = release(
        replace(market.network, practice=False, sets=(replace(market.contracts, release="3.6.0"),))
    )
    assert (found.level, "deploy --succeeds" in found.fix) == (Level.WARNING, True)


def test_each_broken_setting_is_named_with_its_fix_and_no_secret(doctor, jev, settings):
    not_redis = doctor.site.url.replace("http://", "redis://:hunter2@")
    settings.CACHE_URL = settings.CELERY_BROKER_URL = not_redis
    settings.ALERT_URLS, settings.SECOND_GRADER = ["nothing://hunter2"], "act"
    settings.WATCHER_KEYSTORE, settings.JEV_URL = "missing.json", ""
    Audit.note(differences=["Task 1, status: the mirror has 2, and the contract 3."])
    code, problems = doctor()
    assert (code, set(problems)) == (1, {"cache", "broker", "alerts", "chat models", "watcher key", "audit"})
    assert "hunter2" not in str(problems)


def test_a_refused_jev_key_and_an_unseated_brain_are_problems(doctor, jev, market):
    jev.fail(401)
    market.send(market.log.call("setBrain", market.poster), market.admin)
    problems = doctor()[1]
    assert set(problems) == {"judge", "brain key"}
    assert "JEV_API_KEY" in problems["judge"]
    assert "setBrain" in problems["brain key"]


def test_a_watcher_key_is_sound_once_it_holds_the_seat_itself(doctor, market, settings, tmp_path):
    key = market.new_account()
    settings.WATCHER_KEYSTORE = str(keystore(market, key, tmp_path / "watcher.json"))
    settings.WATCHER_KEYSTORE_PASSWORD = PASSWORD
    assert "cannot veto" in doctor()[1]["watcher key"]
    seat(market, key)
    assert "watcher key" not in doctor()[1]


def test_a_watcher_is_told_of_a_wrong_address_a_wrong_chain_and_a_dead_node(doctor, market, proxy):
    def hang_up(params, forward):
        raise Hangup

    market.configure(
        operated=False, practice=False, accounts={}, brain=doctor.site.url, trusted_origins=(doctor.site.url,)
    )
    assert doctor() == (0, {})
    replace(market.network, usdg=market.poster).save(market.network_file)
    assert "USDG" in doctor()[1]["contracts"]
    proxy.on("eth_chainId", lambda params, forward: "0x1")
    assert "serves chain 1" in doctor()[1]["node"]
    proxy.on("eth_chainId", hang_up)
    assert "RPC_URL" in doctor()[1]["node"]


@pytest.mark.whole
@pytest.mark.embedded
@pytest.mark.parametrize("name", ["JEV_REQUESTS_PER_MINUTE", "QUEUE_BRAIN_THREADS"])
def test_a_setting_that_cannot_be_read_is_named_with_no_traceback(make_product, name):
    refusal = make_product(env={name: "many"}).run("doctor")
    assert (refusal.returncode, refusal.stderr.count("\n"), name in refusal.stderr) == (2, 1, True)
