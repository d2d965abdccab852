"""Shorthand for tests of the brain."""

import json
from datetime import timedelta

from django.db.models import F

from governance.chain.identifiers import worker_id
from governance.chain.network import current_network
from governance.chain.units import HOUR
from governance.mirror.fold import fold
from governance.mirror.stored import StoredState
from governance.models import Alert, Broadcast, Record, Transaction


def an_hour_later(market, brain):
    """Nothing is paid or burned within an hour of its decision."""
    market.skip(HOUR + 5)
    brain()


def record_of(decision):
    return json.loads(bytes(Record.objects.get(payload_hash=decision.payload_hash).body))


def question_of(request):
    return request["questions"]["decision"]


def options_of(request):
    return [option.lower() for option in question_of(request)["criteria"]]


def alert_titles():
    return list(Alert.objects.order_by("id").values_list("title", flat=True))


def age_transactions(seconds=3_600):
    """As if that much time had passed on the plain clock."""
    Transaction.objects.update(changed_at=F("changed_at") - timedelta(seconds=seconds))
    Broadcast.objects.update(sent_at=F("sent_at") - timedelta(seconds=seconds))


def workers(market, sync, *records, **stake):
    """Allowed workers, each given an (accepted, refunded) record in the mirror, as if of house tasks."""
    addresses = [market.enrol(market.new_account(), **stake) for _ in records]
    sync()
    for address, (accepted, refunded) in zip(addresses, records, strict=True):
        give_record(address, accepted, refunded)
    return addresses


def give_record(address, accepted, refunded):
    state = StoredState(current_network())
    record = state.track_record(worker_id(address))
    record.accepted = record.house_accepted = accepted
    record.refunded = record.failed = record.house_failed = refunded
    fold(state, [])
    state.save()
