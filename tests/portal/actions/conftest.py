import html
import re

import pytest

from governance.chain.signing import RawCall, Signer
from tests.support.wallet import sign_typed_data


class ActionPage:
    """An action's page, driven as its script drives it."""

    def __init__(self, client, market, sync, url, sender, typed):
        self.client, self.market, self.sync, self.sender = client, market, sync, sender
        sync()
        first = client.get(url)
        assert first.status_code == 200
        self.url = url.partition("?")[0]
        self.fields = {**first.context["form"].data, "sender": sender or "", **typed}
        self.response = client.post(self.url, self.fields)
        self.context, self.form = self.response.context, self.response.context["form"]
        self.text = " ".join(html.unescape(re.sub("<[^>]*>", "", self.response.text)).split())
        self.blocker = self.context.get("blocker") or ""
        self.prepared = self.context.get("prepared")
        self.warnings = " ".join(self.prepared.plan.warnings) if self.prepared else ""
        self.sent = []

    def press(self):
        reviewed = re.search('data-reviewed="([^"]*)"', self.response.text)
        assert reviewed, f"there is no button: {self.blocker or self.form.errors}"
        return self.client.post(self.url, {**self.fields, "reviewed": reviewed[1]}).json()

    def progress(self, step, transaction_hash=""):
        return self.client.get(
            "/actions/progress/", {"watch": step["watch"], "hash": transaction_hash}
        ).json()

    def send(self, step):
        transaction = step["transaction"]
        call = RawCall(transaction["to"], bytes.fromhex(transaction["data"][2:]))
        self.sent.append(step["label"])
        self.market.send(call, transaction["from"].lower())
        self.sync()

    def sign(self):
        """Every step. Returns the page that it ends on."""
        for _ in range(6):
            step = self.press()
            assert "refusal" not in step, step
            if "url" in step:
                return step["url"]
            if "message" in step:
                key, text = self.market.keys[self.sender], step["message"]
                is_typed = step["method"] == "eth_signTypedData_v4"
                self.fields["signature"] = (
                    sign_typed_data(key, text) if is_typed else Signer(key).sign_message(text)
                )
                continue
            assert self.progress(step) == {"done": False}
            self.send(step)
            if url := self.progress(step).get("url"):
                return url
        raise AssertionError("the action never ended")


@pytest.fixture
def act(client, market, sync, jev):
    return lambda url, sender=None, **typed: ActionPage(client, market, sync, url, sender, typed)
