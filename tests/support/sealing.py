"""Tasks with sealed tests or a sealed key."""

from decisions.documents import seals
from decisions.documents.brief import Brief
from governance.chain.signing import Signer

LEVELS = ("Right", "Nearly", "Wrong")
CODE = Brief("Double", "Write `double(n)`.\n\n```python checks\nassert double(2) == 4\n```", LEVELS, 0)
QUESTION = Brief("Name the animal", "Which animal has stripes? Answer in JSON.", LEVELS, 0)
TESTS = 'assert double("zebra") == "zebra" * 2\nassert double(len("okapi")) == 4 + 6 * (double(5) != 4)'
RIGHT, FITTED = (f"```python\ndef double(n):\n    return {value}\n```" for value in ("2 * n", "4"))


def upload_sealed(client, market, task, text, *, signer=None):
    brief_hash = market.task(task)["briefHash"]
    message = seals.upload_message(market.network.chain_id, market.board.address, brief_hash, text)
    signature = Signer(market.keys[signer or market.poster]).sign_message(message)
    body = {"task": str(task), "text": text, "signature": signature}
    return client.post("/sealed", body, content_type="application/json")


def post_sealed(client, market, sync, sealed, brief=CODE, **post):
    """A new task whose sealed text is uploaded. Returns its id."""
    task = market.post(brief.with_seal(sealed).encode(), **post)
    sync()
    assert upload_sealed(client, market, task, sealed.text).json() == {"sha256": seals.sha256(sealed.text)}
    return task
