"""House tasks with fresh inputs and computed answer keys."""

from collections.abc import Callable
from random import Random, SystemRandom

from governance.house.generators import check_code, due_dates, graphs, ledger, windows
from governance.house.generators.generated import Generated as Generated

KINDS: dict[str, Callable[[Random], Generated]] = {
    "ledger": ledger.generate,
    "build-order": graphs.build_order,
    "latencies": graphs.latencies,
    "windows": windows.generate,
    "due-dates": due_dates.generate,
    "check-code": check_code.generate,
}


def generate(kind: str | None = None, rng: Random | None = None) -> Generated:
    """A task of that kind, or of any. Whoever knows a seed knows the key, so seed only samples and tests."""
    rng = rng or SystemRandom()
    return KINDS[kind or rng.choice(list(KINDS))](rng)
