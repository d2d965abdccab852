"""Verifying our own brain's decisions as an outsider would."""

from unittest.mock import patch

from governance.archive.records import visible_record
from governance.audit.checks import verify
from governance.audit.facts import RecordCopy
from governance.audit.from_node import ChainReader
from governance.chain.network import current_network


def watchers_verdict(market, decision):
    """What someone finds who has only the chain and the record as it is served to the public."""
    served = visible_record(decision.payload_hash)
    copy = RecordCopy(served.body, market.now() if served.withheld else None)
    reader = ChainReader(current_network(), market.node)
    with patch("governance.audit.from_node.fetch_record", return_value=copy):
        (facts,) = reader.facts([reader.decisions[decision.id]])
    found = verify(facts)
    return str(found.verdict), *(check.name for check in found.checks if check.status == "fail")
