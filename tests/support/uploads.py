"""Delivering through the portal's own `POST /results`."""

from decisions.documents.result import result_hash, upload_message
from governance.chain.identifiers import worker_address
from governance.chain.signing import Signer


def hired(market, worker=None, **post):
    """A new task, for which a staked worker is hired."""
    worker = market.enrol(worker or market.worker)
    task = market.post(**post)
    market.hire(task, worker)
    return task


def upload(client, market, task, text, *, signer=None, text_hash=None, contracts=None, signature=None):
    board = (contracts or market.contracts).board.address
    message = upload_message(market.network.chain_id, board, task, text_hash or result_hash(text))
    signature = signature or Signer(market.keys[signer or market.worker]).sign_message(message)
    body = {"task": str(task), "text": text, "signature": signature}
    return client.post("/results", body, content_type="application/json")


def upload_over_http(portal, market, number, task, text):
    """As the worker that `task` shows as hired. `portal` is an httpx client."""
    message = upload_message(market.network.chain_id, market.board.address, number, result_hash(text))
    signature = Signer(market.keys[worker_address(task["model"])]).sign_message(message)
    return portal.post("/results", json={"task": str(number), "text": text, "signature": signature})


def deliver(client, market, task, text):
    """Upload and submit as the market's worker. Returns the result's URI."""
    uri = upload(client, market, task, text).json()["uri"]
    market.submit(task, text, uri=uri)
    return uri


def proven(market, worker=None):
    """Enrol the worker, and give it three paid tasks."""
    worker = market.enrol(worker or market.worker)
    tasks = [market.delivered(model=worker) for _ in range(3)]
    for task in tasks:
        market.grade(task)
    for task in tasks:
        market.finalize(task)
    return worker
