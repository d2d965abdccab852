from decisions.backoff import backoff
from governance.chain.units import HOUR

LONGEST_WAIT = 6 * HOUR


def wait_after(tries: int) -> int:
    """Seconds until the next try at something that has failed this many times."""
    return backoff(tries, first=1, longest=LONGEST_WAIT)
