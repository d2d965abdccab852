"""Another brain, worked by hand, and the loopback server that publishes its records.

other.grade(task)                                   honest
other.grade(task, result="other text")              shows the judge something else
other.grade(task, edit={"confidence": 0.99})        writes something else into the record
other.site.pages[path] = (body, headers)            serves something else
"""

import json
import threading

from decisions.canonical import canonical, input_hash
from decisions.documents.brief import Brief
from decisions.documents.proposal import ProposalText
from decisions.jev.basis_points import to_bps
from decisions.keccak import keccak_hex
from decisions.questions.change import change_question
from decisions.questions.hire import hire_question
from decisions.questions.work import grade_question
from decisions.records.publishing import HEADER, withheld_view
from governance.audit.downloads import Downloader
from governance.chain.identifiers import NO, YES
from governance.constitution.decoding import decode_call
from governance.constitution.text import parse
from tests.support import market as markets
from tests.support.amending import FIRST
from tests.support.loopback import Loopback
from tests.support.records import HOUSE_OFFERS, record_of

BRIEF = Brief.parse(json.dumps(markets.BRIEF).encode())

FIRST_VERSION = {"version": 1, "rules": parse(FIRST).texts}


def download_all(network):
    """Try each download that is due, and wait for it."""
    responded = threading.Event()
    downloader = Downloader(network, responded.set)
    while downloader.step():
        assert responded.wait(60)
        responded.clear()


class Site(Loopback):
    """Serves `pages`, with any of `statuses`, and holds every reply back while `open` is not set."""

    def __init__(self):
        self.pages, self.statuses, self.requests, self.open = {}, {}, [], threading.Event()
        self.open.set()
        super().__init__()
        self.url = self.origin

    def handle(self, exchange):
        self.requests.append(exchange.path)
        self.open.wait()
        status = self.statuses.get(exchange.path, 200 if exchange.path in self.pages else 503)
        exchange.reply(status, *self.pages.get(exchange.path, ()))

    def close(self):
        self.open.set()
        super().close()

    def put(self, path, body, headers=None):
        self.pages[path] = (body, headers or {})
        return self.url + path


class OtherBrain:
    def __init__(self, market, site):
        self.market, self.site = market, site

    def publish(self, question, subject, edit=None, script=None):
        """The keywords with which the market records it. `self.body` and `self.path` are the record's."""
        fields = json.loads(record_of(question, script, subject).payload) | (edit or {})
        self.body = canonical(fields)
        self.path = f"/records/{keccak_hex(self.body)}.json"
        return {
            "confidence": to_bps(fields["confidence"]),
            "input_hash": input_hash(fields["request"]),
            "payload_hash": keccak_hex(self.body),
            "uri": self.site.put(self.path, self.body),
        }

    def withhold(self):
        self.site.put(self.path, withheld_view(self.body), {HEADER: "result"})

    def hire(self, task, offers=HOUSE_OFFERS, edit=None):
        bounty, block = self.market.task(task)["bounty"], self.market.head()
        question = hire_question(BRIEF, bounty, offers, house_task=False, as_of_block=block)
        return self.market.hire(task, offers[0].name, **self.publish(question, task, edit))

    def delivered(self, text="13", **submit):
        task = self.market.post()
        self.hire(task)
        self.market.submit(task, text, **submit)
        return task

    def grade(self, task, yes=True, *, result="13", brief=BRIEF, edit=None):
        recorded = self.publish(grade_question(brief, result), task, edit, None if yes else "0")
        return self.market.grade(task, yes, **recorded)

    def serve(self, record, subject, *, withheld=False):
        """Records a grade that was written elsewhere, under the subject given. Returns its number."""
        self.body = canonical(record)
        self.path = f"/records/{keccak_hex(self.body)}.json"
        uri = self.site.put(self.path, self.body)
        if withheld:
            self.withhold()
        return self.market.record(
            markets.GRADE,
            subject,
            YES if record["answer"] == "accept" else NO,
            to_bps(record["confidence"]),
            input_hash=input_hash(record["request"]),
            payload_hash=keccak_hex(self.body),
            uri=f"{uri}#evidence={record['evidence']}" if "evidence" in record else uri,
        )

    def keep(self, call, state):
        """Refuses `call`, which the judge is shown as `state`. Returns the decision's number."""
        question = change_question(state, {}, ProposalText("A change", "It helps."), FIRST_VERSION)
        subject = self.market.contracts.change_subject(call.to, call.data)
        return self.market.decide_change(call, False, **self.publish(question, subject, script="keep"))

    def change(self, call, *, shown=None, constitution=FIRST_VERSION):
        """Adopts and queues `call`. Returns the decision's number."""
        contracts, shown = self.market.contracts, shown or call
        state = decode_call(contracts, shown.to, shown.data).as_state()
        question = change_question(state, {}, ProposalText("A change", "It helps."), constitution)
        recorded = self.publish(question, contracts.change_subject(call.to, call.data))
        decision = self.market.decide_change(call, **recorded)
        self.market.queue(call, decision)
        return decision

    def lie_in_four_ways(self):
        """The check that must catch each lie, by its decision's number."""
        lies = {self.grade(self.delivered()): "record hash"}
        self.site.put(self.path, self.body.replace(b"prime", b"PRIME"))
        lies[self.grade(self.delivered(), edit={"confidence": 0.99})] = "confidence recomputed"
        lies[self.grade(self.delivered("14"), result="13")] = "result"
        fee = self.market.board.call
        lies[
            self.change(fee("setFee", 500, self.market.admin), shown=fee("setFee", 100, self.market.admin))
        ] = "change"
        return lies
