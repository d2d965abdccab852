"""Wallets for browser tests.

sign_in(page, "guardian")                             # the practice wallet, on any open page
wallet = Wallet(page, market.node, {account: key})    # an EIP-6963 extension; make it before `goto`
wallet.connect()
sign(page)                                            # press an action's button, and wait for its end
"""

import json

from eth_account import Account

from governance.chain.sending import Transactor
from governance.chain.signing import RawCall, Signer

_ANNOUNCE = """(() => {
  const info = %s, listeners = new Set();
  const provider = {
    async request({ method, params }) {
      const { result, error } = await window[info.uuid](method, params ?? []);
      if (error) throw Object.assign(new Error(error.message), { code: error.code });
      return result;
    },
    on: (name, listener) => name === "accountsChanged" && listeners.add(listener),
    removeListener: (name, listener) => listeners.delete(listener),
  };
  window[`${info.uuid}_tell`] = (accounts) => listeners.forEach((listener) => listener(accounts));
  const detail = { info, provider };
  const announce = () => dispatchEvent(new CustomEvent("eip6963:announceProvider", { detail }));
  addEventListener("eip6963:requestProvider", announce);
  announce();
})()"""
_ICON = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'><circle cx='50%' cy='50%' r='45%'/></svg>"


class WalletError(Exception):
    def __init__(self, code):
        self.code = code


def _choose(page, button):
    if not page.locator("#wallet").is_visible():
        page.click("#wallet-button")
    with page.expect_navigation():
        button.click()


def sign_typed_data(key, text):
    return "0x" + bytes(Account.sign_typed_data(key, full_message=json.loads(text)).signature).hex()


def sign_in(page, role):
    _choose(page, page.locator(f"#wallet [data-role={role}]"))


def sign(page):
    with page.expect_navigation():
        page.click("#sign")


class Wallet:
    """It holds its own keys, and signs for whichever chain it is on, as a careless wallet would."""

    def __init__(self, page, node, keys, *, name="Test Wallet", chain=None, unknown_chain_code=4902):
        self.page, self.node, self.keys, self.name = page, node, keys, name
        self.account = next(iter(keys))
        self.chain = chain or int(node.request("eth_chainId"), 16)
        self.known_chains, self.unknown_chain_code = {self.chain}, unknown_chain_code
        self.declines = set()
        """The methods that its user says no to."""
        self.loses_reply = lambda transaction: False
        """Whether it sends this transaction and then answers with an error."""
        self.requests, self.sent = [], []
        self.binding = "wallet_" + name.replace(" ", "")
        info = {"uuid": self.binding, "name": name, "rdns": f"test.{self.binding}", "icon": _ICON}
        page.expose_function(self.binding, self._answer)
        page.add_init_script(_ANNOUNCE % json.dumps(info))

    def connect(self):
        _choose(self.page, self.page.get_by_role("button", name=self.name))

    def switch_to(self, account):
        self.account = account
        self.page.evaluate("([name, account]) => window[name]([account])", [f"{self.binding}_tell", account])

    def sign_message(self, text):
        return Signer(self.keys[self.account]).sign_message(text)

    def send(self, call, gas):
        signed = Transactor(self.node, Signer(self.keys[self.account]), self.chain).sign(
            call,
            nonce=self.node.nonce(self.account, "pending"),
            gas=gas,
            gas_price=self.node.gas_price(),
        )
        self.node.request("eth_sendRawTransaction", f"0x{signed.raw.hex()}")
        return signed.hash

    def _answer(self, method, params):
        self.requests.append((method, params))
        try:
            return {"result": self._result(method, *params)}
        except WalletError as error:
            return {"error": {"code": error.code, "message": f"{method} failed"}}

    def _result(self, method, first=None, *rest):
        if method in self.declines:
            raise WalletError(4001)
        match method:
            case "eth_accounts" | "eth_requestAccounts":
                return [self.account]
            case "eth_chainId":
                return hex(self.chain)
            case "wallet_addEthereumChain":
                return self.known_chains.add(int(first["chainId"], 16))
            case "wallet_switchEthereumChain":
                if int(first["chainId"], 16) not in self.known_chains:
                    raise WalletError(self.unknown_chain_code)
                self.chain = int(first["chainId"], 16)
                return None
            case "personal_sign":
                return self.sign_message(bytes.fromhex(first[2:]).decode())
            case "eth_signTypedData_v4":
                return sign_typed_data(self.keys[first.lower()], rest[0])
            case "eth_sendTransaction":
                self.sent.append(first)
                sent = self.send(
                    RawCall(first["to"], bytes.fromhex(first["data"][2:])), int(first["gas"], 16)
                )
                if self.loses_reply(first):
                    raise WalletError(-32603)
                return sent
        raise WalletError(4200)


class SafeWallet(Wallet):
    """A real Safe. A transaction waits in `proposed`, and the hash that it is given never gets a receipt."""

    def __init__(self, page, safe):
        self.safe, self.proposed = safe, []
        super().__init__(page, safe.market.node, {safe.address: None}, name="Safe")

    def sign_message(self, text):
        return self.safe.sign_message(text)

    def send(self, call, gas):
        self.proposed.append(call)
        return "0x" + "5a" * 32
