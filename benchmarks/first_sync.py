"""A first sync through a stand-in public node, beside Envio and Ponder. `mirror/README.md` has the method."""

import time
from collections import Counter
from collections.abc import Iterator

from benchmarks.measurement import Measurement
from benchmarks.mirror import job, race, race_in_isolation
from benchmarks.mirror.histories import FAST_CHAIN
from governance.chain.rpc import Node
from governance.mirror.reading import LogReader
from tests.support.public_node import UNPACED, Limits, PublicNode

LIMITS = Limits(latency=0.05)
SECONDS_ALLOWED = 300


def measure() -> Iterator[Measurement]:
    return race_in_isolation(__name__, [FAST_CHAIN])


def measurements() -> Iterator[Measurement]:
    with race.serving(FAST_CHAIN) as chain, PublicNode(chain.network.rpc, UNPACED) as node:
        chain.network = node.serving(chain.network)
        reader, head = LogReader(chain.network, Node(node.url)), node.chain.head
        ranges = reader.ranges(reader.first_block, head)
        events = [event for logs in ranges for _, event in reader.decode(logs)]
        yield Measurement(f"events in {head - reader.first_block:,} blocks", len(events))
        blocks = len({event.block for event in events})
        yield Measurement("blocks with events", blocks)
        # The others cannot tell how many blocks to ask for, and are given the most that the node takes.
        work = job.describe(chain.network, events[-1].block, LIMITS.blocks_with_a_list, connections=1)

        node.limits, runs, seconds = LIMITS, {}, {}
        for name, (prepare, _) in race.ENTRANTS.items():
            # Each starts with the node's whole allowance.
            time.sleep(LIMITS.seconds)
            node.calls.clear()
            node.refusals = 0
            try:
                runs[name] = race.run(prepare, chain, work, events[-1], SECONDS_ALLOWED)
            except TimeoutError:
                if name == race.OURS:
                    raise
                seconds[name] = SECONDS_ALLOWED
                yield Measurement(f"{name}, stopped unfinished after (s)", seconds[name])
            else:
                race.require_agreement(name, runs[name], runs[race.OURS])
                seconds[name] = runs[name].from_launch
                yield Measurement(f"{name}, from launch (s)", seconds[name])
            calls = Counter(method for method, _ in node.calls)
            yield Measurement(f"{name}, calls served", calls.total())
            yield Measurement(
                f"{name}, of which for headers", calls["eth_getBlockByNumber"] + calls["eth_getBlockByHash"]
            )
            yield Measurement(f"{name}, of which for logs", calls["eth_getLogs"])
            yield Measurement(f"{name}, requests refused", node.refusals)

    ours = seconds.pop(race.OURS)
    yield Measurement("ours over the faster (times)", min(seconds.values()) / ours, at_least=2)
    # However well a peer were paced, it would fetch a header for each of those blocks.
    least = (blocks - LIMITS.calls) * LIMITS.seconds / LIMITS.calls
    yield Measurement("the least that the node allows for a header a block (s)", least)
    yield Measurement("ours over that (times)", least / ours, at_least=2)
