"""The practice network as another program meets it."""

import json
import re
import subprocess
import sys

import httpx
import pytest
from eth_account import Account
from web3 import Web3

from portal.practice import accounts
from tests.support.outsider import DAY, Outsider
from tests.support.product import stopped_product, wait_for

pytestmark = pytest.mark.whole

HIRED, GRADED, PAID, REFUNDED, RULED = 2, 4, 6, 7, 8
# Right only when the brief is about doubling.
PROGRAM = "print('```python\\ndef f(n):\\n    return 2 * n\\n```')"


def skip_ahead(product, seconds):
    with httpx.Client(base_url=product.url, timeout=120, trust_env=False, follow_redirects=True) as browser:
        page = browser.get("/practice/skip/", params={"by": seconds}).text
        form = dict(re.findall(r'name="(csrfmiddlewaretoken|until)" value="(\w+)"', page))
        assert "has done what fell due" in browser.post("/practice/skip/go/", data=form).text


@pytest.fixture(scope="module")
def product(tmp_path_factory):
    """With the sample history, after a first start that was killed while making it."""
    with stopped_product(tmp_path_factory.mktemp("product"), empty=False) as product:
        product.launch()
        wait_for((product.data / "sample-history").exists, 120)
        node = Web3(Web3.HTTPProvider(json.loads((product.data / "network.json").read_text())["rpc"]))
        wait_for(lambda: node.eth.block_number > 90, 120)
        product.kill()
        yield product.start()


@pytest.fixture
def work(product, tmp_path):
    keystore = tmp_path / "worker.json"
    keystore.write_text(json.dumps(Account.encrypt(accounts.WORKER.key, "word", kdf="pbkdf2", iterations=2)))
    options = ["--keystore", keystore, "--portal", product.url, "--state", tmp_path / "state"]
    command = [*product.command, "work", *options, "--", sys.executable, "-c", PROGRAM]
    with subprocess.Popen(command, env=product.env | {"KEYSTORE_PASSWORD": "word"}) as process:
        yield
        process.terminate()


def test_with_no_key_good_work_is_paid_and_rejected_work_is_disputed_ruled_and_appealed(product, work):
    outsider = Outsider(product)
    good, bad = outsider.post("f(21) == 42"), outsider.post("f(3) == 9")
    for task, accepted in ((good, 1), (bad, 0)):
        outsider.await_status(task, GRADED)
        assert outsider.word(4, "TaskBoard", "get(uint256)", task) == accepted
        assert outsider.word(7, "TaskBoard", "get(uint256)", task) == int(accounts.WORKER.address, 16)

    outsider.send("worker", "TaskBoard", "dispute(uint256)", bad)
    outsider.await_status(bad, RULED)
    outsider.send("worker", "USDG", "approve(address,uint256)", outsider.at["TaskBoard"], 10**6)
    outsider.send("worker", "TaskBoard", "appeal(uint256)", bad)

    before = outsider.balance("worker")
    skip_ahead(product, 7 * 3_600)
    outsider.await_status(bad, REFUNDED)
    outsider.await_status(good, PAID)
    assert outsider.balance("worker") - before >= 3_900_000
    assert "Traceback" not in product.log


def test_a_worker_that_joins_gets_the_next_house_task(product):
    outsider = Outsider(product)
    newcomer, stake = outsider.network["accounts"]["proposer"], 500 * 10**18
    outsider.send(newcomer, "BRAIN", "approve(address,uint256)", outsider.at["WorkerStaking"], stake)
    outsider.send(newcomer, "WorkerStaking", "stake(uint128,uint128)", stake, 10**5)
    allow = outsider.message("TaskBoard", "setWorkerAllowed(address,bool)", [newcomer, True])
    uri = 'data:application/json,{"name":"Newcomer","about":"Writes Python."}'
    outsider.send(newcomer, "BRAIN", "approve(address,uint256)", outsider.at["ProposalBonds"], stake)
    outsider.send(newcomer, "ProposalBonds", "propose(address,bytes,string)", allow["to"], allow["data"], uri)

    skip_ahead(product, 3 * 3_600)
    latest = outsider.word(0, "TaskBoard", "count()")
    outsider.await_status(latest, HIRED)
    assert outsider.word(7, "TaskBoard", "get(uint256)", latest) == int(newcomer, 16)
    assert outsider.word(0, "TaskBoard", "get(uint256)", latest) == int(outsider.at["DecisionExecutor"], 16)


def test_a_week_later_the_careless_sample_worker_delivers_its_next_house_task(product):
    outsider = Outsider(product)
    first = outsider.word(0, "TaskBoard", "count()") + 1
    skip_ahead(product, 4 * DAY)
    tasks = range(first, outsider.word(0, "TaskBoard", "count()") + 1)
    delivered_by = [outsider.word(14, "TaskBoard", "get(uint256)", task) for task in tasks]
    assert int(accounts.SAMPLE_WORKERS[2].address, 16) in delivered_by


def test_every_decision_of_the_sample_history_and_since_verifies(product):
    finished = product.run("verify", "--all")
    assert finished.returncode == 0, finished.stdout + finished.stderr
