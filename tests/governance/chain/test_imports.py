import subprocess
import sys

from portal.checkout import ROOT

# One thread has begun to import eth_account.messages, and has yet to begin its package, as the other does.
RACE = """
import importlib._bootstrap as machinery, threading, time
from concurrent.futures import ThreadPoolExecutor
from governance.chain.signing import Signer, recover_signer

find_and_load, begun = machinery._find_and_load_unlocked, threading.Event()

def slowly(name, importer):
    if name == "eth_account.messages" and not begun.is_set():
        begun.set()
        time.sleep(1)
    return find_and_load(name, importer)

machinery._find_and_load_unlocked = slowly
with ThreadPoolExecutor(2) as pool:
    first = pool.submit(recover_signer, "text", "0x00")
    begun.wait()
    second = pool.submit(Signer, bytes(31) + b"1")
    first.result(), second.result()
"""


def test_two_first_requests_can_import_the_libraries_at_once():
    done = subprocess.run([sys.executable, "-c", RACE], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
