"""A history with every stage and most ways to end, in which all outside text comes from one function."""

import json

from decisions.keccak import keccak_hex
from governance.chain.identifiers import YES, word
from governance.chain.signing import RawCall
from governance.chain.units import checksum
from governance.models import Change, Job, Motion, Record
from tests.support.market import BRIEF, GRADE, USDG, data_uri

SECRET = "work-that-is-withheld"


def hold(record):
    """Keep another brain's record, as a watching portal does. Returns keywords for `market.record`."""
    body = record if isinstance(record, bytes) else json.dumps(record).encode()
    Record.objects.get_or_create(payload_hash=keccak_hex(body), body=body)
    return {"payload_hash": keccak_hex(body)}


def panel_grade(words=str):
    """The record of a grade of outside work, with everything that a live brain adds."""

    def member(model, paid):
        return {"model": words(model), "probabilities": {"0": round(1 - paid, 4), "1": paid}, "paid": paid}

    state = {"task": {"brief": words("Translate it")}, "result": words("Bonjour"), words("data"): words("42")}
    question = {
        "type": "score",
        "instructions": words("How well?"),
        "criteria": [words("Bad"), words("Good")],
    }
    return {
        **member("jev-1.14.0", 0.95),
        "kind": "grade",
        "answer": "reject",
        "confidence": 0.15,
        "passFrom": 1,
        "request": {"state": json.dumps(state), "questions": {"decision": question}},
        "second": member("second-model", 0.85),
        "shadow": member("shadow-model", 0.1),
        "panel": {
            "rule": "median",
            "judges": [member("third-model", 0.6)],
            "degraded": {"bar": 0.9, "missing": [words("absent-model")]},
        },
        "excluded": {"items": words("Busy")},
        "receipt": {"quote": words("an enclave's quote")},
    }


def _tasks(market, brain, jev, words):
    levels = [words("Right and clear"), words("Right"), words("Wrong")]
    brief = {
        "title": words("Name a prime"),
        "brief": words("Name a prime between 10 and 20."),
        "levels": levels,
    }
    jev.answer(checksum(market.worker))
    paid = market.post_house_task(brief | {"passIndex": 1})
    brain()
    market.submit(paid, words("13 is prime."))
    brain()
    market.finalize(paid)

    fought = market.delivered(words(SECRET), model=market.worker, brief=brief | {"passIndex": 1})
    jev.answer([0.38, 0.22, 0.4])
    jev.fail(529)
    brain()
    brain(impatient=True)
    jev.answer("refund")
    market.dispute(fought)
    brain()
    market.appeal(fought)
    jev.answer({"pay": 0.55, "refund": 0.45})
    brain()


def _calls(market, brain, jev, words):
    fields = {"title": "Cut the fee", "rationale": "Posters pay less.", "current": "3%", "proposed": "1%"}
    claim = {name: words(text) for name, text in fields.items()}
    market.propose(market.board.call("setFee", 900, market.admin), claim)
    market.propose(market.board.call("setFee", 500, market.admin), claim)
    market.propose(market.executor.call("transfer", market.poster, 5 * USDG), claim)
    brain()
    market.veto(Change.objects.latest("id").number, words("No purpose is stated."))
    appeals = market.board.call("setAppealConfig", (7_200, 2_000))
    motion = Motion.objects.create(
        contract_set_id=1, target=appeals.to, data=appeals.data, uri=data_uri(claim)
    )
    Job.objects.schedule({motion.about: 0})
    brain()
    jev.answer("keep")
    market.propose(RawCall(market.board.address, b"\x12\x34\x56\x78"), claim)
    brain()


def make_eventful(market, brain, jev, words=str):
    market.stake()
    market.apply_to_work(text={"name": words("Primer"), "about": words("Finds primes.")})
    brain()
    market.execute(1)
    other_worker = market.enrol(market.new_account())
    _tasks(market, brain, jev, words)
    _calls(market, brain, jev, words)
    market.record(GRADE, word(77), word(0), 1_500, **hold(panel_grade(words)))
    market.record(GRADE, word(78), YES, uri=f"https://brain.example/{words('record')}")
    market.hire(market.post(BRIEF | {"title": words("Still under way")}), other_worker)
    brain()
