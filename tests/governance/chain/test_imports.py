import subprocess
import sys

import pytest

from portal.checkout import ROOT

# One thread is partway through eth_account when the other asks for eth_account.messages.
RACE = """
import importlib._bootstrap as machinery, threading, time
from concurrent.futures import ThreadPoolExecutor
from governance.chain.signing import Signer, recover_signer

find_and_load, begun = machinery._find_and_load_unlocked, threading.Event()

def slowly(name, importer):
    if name == "eth_account.account" and not begun.is_set():
        begun.set()
        time.sleep(1)
    return find_and_load(name, importer)

machinery._find_and_load_unlocked = slowly
with ThreadPoolExecutor(2) as pool:
    first = pool.submit(Signer, bytes(31) + b"1")
    assert begun.wait(60)
    second = pool.submit(recover_signer, "text", "0x00")
    first.result(), second.result()
"""


@pytest.mark.slow
def test_two_first_requests_can_import_the_libraries_at_once():
    done = subprocess.run([sys.executable, "-c", RACE], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
