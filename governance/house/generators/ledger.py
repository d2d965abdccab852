from random import Random

from governance.house.generators.generated import Generated, table_task

_CATEGORIES = ("hosting", "licences", "hardware", "travel", "training", "shipping", "repairs", "printing")
_SIGNS = {"charge": 1, "refund": -1, "void": 0}


def generate(rng: Random) -> Generated:
    totals = dict.fromkeys(sorted(rng.sample(_CATEGORIES, 5)), 0)
    entries = [(category, "charge") for category in totals] * 2
    entries += [(rng.choice(list(totals)), kind) for kind in _SIGNS for _ in range(3)]
    rng.shuffle(entries)
    rows = []
    for category, kind in entries:
        cents = rng.randrange(500, 90_000)
        totals[category] += _SIGNS[kind] * cents
        rows.append(f"{category},{kind},{cents // 100}.{cents % 100:02}")
    return table_task(
        "Total a ledger by category",
        "Work out what was spent in each category. A charge adds its amount, a refund takes its amount "
        "away, and a void entry does not count. Answer with a JSON object that maps each category to its "
        "total in cents, as a whole number.",
        "category,kind,amount",
        rows,
        totals,
    )
