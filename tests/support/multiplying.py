"""Makes a long history out of a short real one, by playing it over and over through the mirror's own fold.

Each copy has its own ids, blocks, times, transactions, subjects and records, and its own people.
"""

import math
import re
from collections import Counter
from dataclasses import replace
from functools import partial

from django.db import transaction

from decisions.batches import chunks
from decisions.keccak import keccak_hex
from governance.archive.results import work_hash
from governance.chain.logs import Log, decode_event
from governance.chain.units import checksum
from governance.mirror import bulk, writing
from governance.mirror.fold import DecodedEvent
from governance.models import (
    Ask,
    Attempt,
    Change,
    Checklist,
    Cursor,
    Decision,
    Event,
    Proposal,
    Record,
    Result,
    Task,
)
from governance.models.events import block_of, position
from portal.search.indexing import update_index

COPIES_A_WRITE = 50
_COUNTED = {"Posted": "taskId", "Recorded": "decisionId", "Proposed": "proposalId", "Queued": "changeId"}
_OWN_ID = {"TaskBoard": "taskId", "DecisionLog": "decisionId", "ProposalBonds": "proposalId"}


def _word(number):
    return f"{number:064x}"


def _filled(parts, new):
    return "".join([new.get(part, part) for part in parts])


class Pattern:
    """The mirrored history after the block `start`. What follows the block `end` is in the last copy only."""

    def __init__(self, network, people, start, end=None):
        self.network, self.contracts, self.people, self.start = network, network.active, people, start
        self.end = Cursor.load().block if end is None else end
        self.events = list(Event.objects.filter(id__gte=position(start + 1)).order_by("id"))
        repeated = [event for event in self.events if event.block <= self.end]
        self.strides = Counter(_COUNTED[event.name] for event in repeated if event.name in _COUNTED)
        self.seconds = repeated[-1].timestamp - repeated[0].timestamp + 1
        self.tasks, self.calls = list(Task.objects.all()), [*Proposal.objects.all(), *Change.objects.all()]
        self.decisions = list(Decision.objects.order_by("id"))
        self.asks = {ask.record_id: ask for ask in Ask.objects.prefetch_related("attempts")}
        self.checklists, self.results = Checklist.objects.in_bulk(), list(Result.objects.order_by("id"))
        self.times = {
            each.args[name] for each in self.events for name in ("deadline", "eta") if name in each.args
        }

        bodies = dict(Record.objects.values_list("payload_hash", "body"))
        known = [*self._names(0, 0), *(key[2:] for key in bodies), *(key.encode().hex() for key in bodies)]
        # Split once, so that making a copy is only a join.
        split = re.compile(f"({'|'.join(known)})").split
        self.bodies = {key: split(bytes(body).decode()) for key, body in bodies.items()}
        self.parts = [(split(event.topics), split(event.data.hex())) for event in self.events]

    def fill(self, copies):
        """Replace the history with that many copies. The last one has the real people."""
        cursor = Cursor.load()
        writing.rewind(self.network, cursor, self.start, "")
        for model in (Ask, Record, Checklist, Result):
            model.objects.all().delete()
        # Nothing is due in the past, so only the last copy wakes jobs.
        past = replace(self.network, operated=False)
        for batch in [*chunks(range(copies - 1), COPIES_A_WRITE), [copies - 1]]:
            logs, rows, verdicts = [], {Record: [], Ask: [], Attempt: [], Checklist: [], Result: []}, {}
            for copy in batch:
                age = copies - 1 - copy
                new, end = self._names(copy, age), self.end if age else math.inf
                for decision in self.decisions:
                    if block_of(decision.first_event) <= end:
                        self._archive(decision, copy, age, new, rows, verdicts)
                rows[Result] += self._results(copy, age, new)
                logs += self._logs(copy, new, end)
            with transaction.atomic():
                writing.append(self.network if copies - 1 in batch else past, cursor, logs)
                for model, instances in rows.items():
                    bulk.insert(model, instances)
                for verdict, keys in verdicts.items():
                    for chunk in chunks(keys):
                        Decision.objects.filter(id__in=chunk).update(verdict=verdict)
        update_index()
        Cursor.objects.update(head=cursor.block, head_time=logs[-1][1].timestamp)

    def _names(self, copy, age):
        """What stands in this copy for each address, subject and time, in hex with no 0x."""
        new = {_word(time): _word(time + copy * self.seconds) for time in self.times}
        for address in self.people:
            other = keccak_hex(f"{address}{age}".encode())[:42] if age else address
            new |= {address[2:]: other[2:], checksum(address)[2:]: checksum(other)[2:]}
        for task in self.tasks:
            subject = self.contracts.task_subject(task.number + copy * self.strides["taskId"])
            new[task.subject[2:]] = subject[2:]
        for call in self.calls:
            data = call.data.hex()
            for address in self.people:
                data = data.replace(address[2:], new[address[2:]])
            new[call.subject[2:]] = self.contracts.change_subject(call.target, bytes.fromhex(data))[2:]
        for task in self.tasks:
            model = task.model and task.model[:26] + new.get(task.model[26:], task.model[26:])
            twin = Task(subject=f"0x{new[task.subject[2:]]}", model=model)
            twin.brief_hash, twin.result_hash = task.brief_hash, task.result_hash
            new[work_hash(task)[2:]] = work_hash(twin)[2:]
        return new

    def _archive(self, decision, copy, age, new, rows, verdicts):
        """Copy what is kept about the decision off chain, and add its record's hash to `new`."""
        key, old = decision.id + copy * self.strides["decisionId"], decision.payload_hash
        verdicts.setdefault(decision.verdict, []).append(key)
        if checklist := self.checklists.get(decision.id):
            rows[Checklist].append(Checklist(key, checklist.packed, checklist.checked_at))
        if not (ask := self.asks.get(old)):
            return
        body = _filled(self.bodies[old], new).encode()
        if age:
            # Two copies could otherwise have the very same record.
            body = b'{"copy":%d,%s' % (copy, body[1:])
        digest = keccak_hex(body)
        new |= {old[2:]: digest[2:], old.encode().hex(): digest.encode().hex()}
        rows[Record].append(Record(digest, body))
        twin = _twin(ask, id=key, record_id=digest, reserves_task=None, motion_id=None)
        renamed = partial(_renamed, new)
        twin.subject, twin.judged, twin.answer = map(renamed, (ask.subject, ask.judged, ask.answer))
        if copy and twin.subject == ask.subject:
            twin.round = key % 2**30
        rows[Ask].append(twin)
        for place, attempt in enumerate(ask.attempts.all()):
            rows[Attempt].append(_twin(attempt, id=key * 8 + place, ask_id=key))

    def _results(self, copy, age, new):
        for result in self.results:
            if not age or result.task_number <= self.strides["taskId"]:
                number = result.task_number + copy * self.strides["taskId"]
                key = result.id + copy * self.results[-1].id
                yield _twin(result, id=key, task_number=number, model=_renamed(new, result.model))

    def _logs(self, copy, new, end):
        for event, (topic_parts, data_parts) in zip(self.events, self.parts, strict=True):
            if event.block > end:
                return
            topics, data = _filled(topic_parts, new).split(), f"0x{_filled(data_parts, new)}"
            # Indexed arguments come first, and every id is one.
            for place, name in enumerate(list(event.args)[: len(topics) - 1], 1):
                if stride := self.strides[_OWN_ID.get(event.contract) if name == "id" else name]:
                    topics[place] = f"0x{_word(event.args[name] + copy * stride)}"
            at, time = event.id + position(copy * (self.end - self.start)), event.timestamp
            log = Log("", topics, data, "", "", f"{event.transaction_hash[:-8]}{copy:08x}", "")
            name, args = decode_event(event.contract, topics, data)
            yield (
                log,
                DecodedEvent(at, event.set_number, event.contract, name, args, time + copy * self.seconds),
            )


def _renamed(new, word):
    """A hash, or a model's id that ends in an address."""
    return f"0x{new[word[2:]]}" if word[2:] in new else word[:26] + new.get(word[26:], word[26:])


def _twin(row, **changes):
    twin = object.__new__(type(row))
    vars(twin).update(vars(row), **changes)
    return twin
