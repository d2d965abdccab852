"""Posters who follow their own addresses by webhook, and the check on what they were told."""

from collections import Counter

from tests.simulation.people import POSTERS
from tests.support.subscribers import Endpoint, subscribe_over_http

FOLLOWED = POSTERS[:2]
# A poster hears of each of these, whoever caused it.
TOLD = ("WorkerHired", "WorkSubmitted", "WorkGraded", "Ruled", "AppealRuled", "BountyPaid", "BountyRefunded")


class Subscribers(Endpoint):
    def __init__(self, mishaps):
        self.mishaps, self.taken = mishaps, []
        super().__init__()

    def subscribe(self, url, market):
        for poster in FOLLOWED:
            subscribe_over_http(url, market.keys[poster], self)

    def handle(self, exchange):
        if self.mishaps.strikes("subscriber refuses"):
            exchange.reply(503)
            return
        self.taken.append(exchange.json["data"])
        if not self.mishaps.strikes("subscriber's reply is lost"):
            super().handle(exchange)

    def notices(self):
        """By reader and id, so that one which came twice counts once."""
        return {
            (message["account"].lower(), notice["id"]): notice
            for message in list(self.taken)
            for notice in message.get("notices", ())
        }


def every_notice_arrives(world):
    """What a poster was told, less what was taken back, is what the chain says happened to its tasks."""
    events, notices = world.chain.events(world.chain.founded_at + 1), world.subscribers.notices()
    posters = {args["id"]: args["poster"] for name, args in events if name == "Posted"}
    happened = Counter(
        (posters[args["id"]], args["id"], name)
        for name, args in events
        if name in TOLD and posters.get(args["id"]) in FOLLOWED
    )
    told = Counter(
        (reader, notice["task"], notice["kind"])
        for (reader, key), notice in notices.items()
        if notice["kind"] in TOLD and (reader, f"{key}:taken-back") not in notices
    )
    yield from (f"{reader} was not told of {kind} on task {task}." for reader, task, kind in happened - told)
    yield from (
        f"{reader} was wrongly told of {kind} on task {task}." for reader, task, kind in told - happened
    )
