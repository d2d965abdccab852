from governance.chain.units import HOUR

LONGEST_WAIT = 6 * HOUR


def wait_after(tries: int) -> int:
    """Seconds until the next try at something that has failed this many times."""
    return min(1 << min(tries, 20), LONGEST_WAIT)
