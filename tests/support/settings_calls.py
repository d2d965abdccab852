"""Calls that change settings, on mainnet's addresses, and the default settings that they start from."""

from governance.chain.identifiers import house_model_id
from governance.chain.network import load_network
from governance.constitution.catalogue import SETTERS
from governance.constitution.decoding import encode_call
from governance.constitution.review import current_values

CONTRACTS = load_network("mainnet").active
# Two of the checksummed addresses that EIP-55 gives as examples.
ROUTER = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed"
STRANGER = "0xfB6916095ca1df60bB79Ce92cE3Ea74c37c5d359"
LIVE = {
    "config": {
        "hireThresholdBps": 1500,
        "gradeThresholdBps": 7000,
        "ruleThresholdBps": 7000,
        "minDuration": 1800,
        "maxDuration": 259_200,
        "gradeWindow": 21_600,
        "disputeWindow": 21_600,
        "ruleWindow": 21_600,
        "minBounty": 1_000_000,
    },
    "appealConfig": {"window": 86_400, "bondBps": 2500},
    "feeBps": 300,
    "feeRouter": ROUTER.lower(),
    "paused": False,
    "changeThresholdBps": 6000,
    "timelock": 172_800,
    "houseTasksPerDay": 5,
    "maxHouseBounty": 2_000_000,
    "houseSpendPerDay": 10_000_000,
    "worker": {"allowed": False},
    "model": {"account": ROUTER.lower(), "price": 400_000, "active": True},
    "treasury": 60_000_000,
}
_SUBJECTS = {"id": house_model_id("claude"), "account": STRANGER.lower(), "to": STRANGER.lower(), "amount": 1}


def setting(function, contracts=CONTRACTS, **changes):
    """The call that makes these changes and leaves its other fields as `LIVE` has them."""
    setter = SETTERS[function]
    return encode_call(contracts, setter, _SUBJECTS | current_values(setter, LIVE) | changes)
