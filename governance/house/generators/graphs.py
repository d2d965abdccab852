from graphlib import TopologicalSorter
from itertools import product
from random import Random

from governance.house.generators.generated import Generated, table_task

_SERVICES = (
    *("audit", "auth", "billing", "cache", "catalog", "export", "gateway", "images", "ledger", "mail"),
    *("metrics", "orders", "pricing", "queue", "reports", "search", "stock", "storage", "tax", "uploads"),
)


def build_order(rng: Random) -> Generated:
    names = rng.sample(_SERVICES, 14)
    needs = {name: rng.sample(names[:n], min(n, rng.randint(0, 3))) for n, name in enumerate(names)}
    sorter = TopologicalSorter(needs)
    sorter.prepare()
    order: list[str] = []
    ready: set[str] = set()
    while ready := ready | set(sorter.get_ready()):
        order.append(min(ready))
        ready.remove(order[-1])
        sorter.done(order[-1])
    return table_task(
        "Put packages in build order",
        "These packages are built one at a time, each only after all that it needs. At every step, build the "
        "alphabetically first package that can be built. Answer with a JSON array of all the packages, in "
        "the order in which they are built.",
        "package,needs",
        [f"{name},{' '.join(needs[name])}" for name in rng.sample(names, len(names))],
        order,
    )


def latencies(rng: Random) -> Generated:
    names = rng.sample(_SERVICES, 9)
    links = {
        (other, name): rng.randint(5, 400)
        for n, name in enumerate(names)
        for other in rng.sample(names[:n], min(n, 2))
    }
    far = sum(links.values())
    best = {(a, b): links.get((a, b), links.get((b, a), far)) for a, b in product(names, repeat=2)}
    for via, a, b in product(names, repeat=3):
        best[a, b] = min(best[a, b], best[a, via] + best[via, b])
    start = rng.choice(names)
    return table_task(
        "Find the lowest latency to each service",
        "Each link joins two services, and takes the same time in both directions. A path takes the sum of "
        f"its links. Start from `{start}`. Answer with a JSON object that maps every other service to the "
        "milliseconds that its quickest path takes.",
        "from,to,milliseconds",
        [f"{a},{b},{links[a, b]}" for a, b in rng.sample(list(links), len(links))],
        {name: best[start, name] for name in sorted(names) if name != start},
    )
