import subprocess
import sys

from portal.checkout import ROOT

PROGRAM = """
import django, json
django.setup()
import eth_account
try:
    json.loads("[" * 200_000)
except RecursionError:
    print("refused")
"""


def test_deeply_nested_json_does_not_kill_a_process_that_has_loaded_its_signing_library():
    run = subprocess.run([sys.executable, "-c", PROGRAM], cwd=ROOT, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "refused\n")
