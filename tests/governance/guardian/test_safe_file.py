import json

from governance.chain.calls import Contract
from governance.guardian.veto import safe_file


def test_the_checksum_is_one_that_another_implementation_accepts(monkeypatch):
    """This very file passes `TxBuilder.parse` of @morpho-labs/gnosis-tx-builder 2.0.0."""
    monkeypatch.setattr("time.time", lambda: 1_800_000_000)
    call = Contract("GuardianGate", "0x" + "3e" * 20).call("veto", 7, "Fee too high ✋")
    batch = json.loads(safe_file(274_663, "0x" + "5a" * 20, call, "Veto change 7"))
    assert batch["meta"]["checksum"] == "0x3600343ce607cc343253898d7f372d9f49e738075a85a83aa5bd9b9179531558"
