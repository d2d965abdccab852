"""The routes that a worker needs from a portal, on loopback."""

from decisions.keccak import keccak_hex
from governance.chain.signing import recover_signer
from tests.support.loopback import Loopback


class ResultsPortal(Loopback):
    """`uploads` holds each (task, text) that came rightly signed, and is answered with `status`."""

    def __init__(self, market):
        self.market, self.uploads, self.status = market, [], 200
        self.briefs = {}
        super().__init__()
        self.url = self.origin

    def handle(self, exchange):
        if exchange.path.startswith("/briefs/"):
            brief = self.briefs.get(exchange.path.removeprefix("/briefs/").removesuffix(".json"))
            return exchange.reply(200, brief) if brief else exchange.reply(404, {"error": "No such brief."})
        return exchange.reply(
            *(self._take(exchange.json) if exchange.command == "POST" else self._describe())
        )

    def _describe(self):
        network = self.market.network
        return 200, {
            "chainId": network.chain_id,
            "rpc": network.rpc,
            "network": network.as_file(),
            "operated": True,
        }

    def _take(self, body):
        text_hash = keccak_hex(body["text"].encode())
        messages = [
            f"BrainChain result v2\nchain {each.chain_id}\nboard {each.board.address}\n"
            f"task {body['task']}\nhash {text_hash}"
            for each in self.market.network.sets
        ]
        if self.market.worker not in [recover_signer(message, body["signature"]) for message in messages]:
            return 403, {"error": "Not the hired worker."}
        status = self.status
        self.uploads.append((int(body["task"]), body["text"]))
        taken = {"uri": f"{self.url}/records/{text_hash}.txt", "hash": text_hash}
        return status, taken if status == 200 else {"error": "Not now."}
