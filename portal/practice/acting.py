"""Acting as the practice network's accounts, which its node holds unlocked."""

from decisions.documents.proposal import ApplicationText, ProposalText
from governance.chain.blocks import Receipt
from governance.chain.calls import Call, Contract
from governance.chain.logs import decode_event
from governance.chain.network import Network
from governance.chain.rpc import node_for
from portal.practice import accounts


class Hands:
    """Each method waits until its transactions are mined, and raises `Revert` if one is refused."""

    def __init__(self, network: Network) -> None:
        self.network, self.contracts, self.node = network, network.active, node_for(network)

    def send(self, call: Call, sender: str) -> Receipt:
        return self.node.transact_unlocked(call, sender)

    def pay_for(self, call: Call, sender: str, token: Contract, amount: int) -> Receipt:
        self.send(token.call("approve", call.to, amount), sender)
        return self.send(call, sender)

    def number_made(self, receipt: Receipt, contract: Contract) -> int:
        """The id of the task or proposal that the transaction made."""
        log = next(log for log in receipt.logs if log.address.lower() == contract.address)
        return int(decode_event(contract.name, log.topics, log.data)[1]["id"])

    def propose(self, call: Call, text: ProposalText | ApplicationText, proposer: str) -> int:
        bonds = self.contracts.bonds
        proposal, bond = (
            bonds.call("propose", call.to, call.data, text.to_uri()),
            self.node.read(bonds.call("bond")),
        )
        return self.number_made(self.pay_for(proposal, proposer, self.contracts.brain_token, bond), bonds)

    def clear_veto(self, call: Call) -> None:
        clear = self.contracts.executor.call("clearVeto", call.to, call.function.selector)
        self.send(clear, accounts.ADMIN.address)
