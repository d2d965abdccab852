import argparse
from contextlib import suppress

from portal.practice.judge.server import PracticeJudge

parser = argparse.ArgumentParser(
    prog="python -m portal.practice.judge", description="Run the practice judge."
)
parser.add_argument("--port", type=int, default=0, help="a free one by default")
port = parser.parse_args().port
try:
    judge = PracticeJudge(port)
except (OSError, OverflowError) as error:
    parser.error(f"cannot listen on port {port}: {error}")
print(f"The practice judge is at {judge.url}", flush=True)
with suppress(KeyboardInterrupt):
    judge.serve_forever()
