"""A System One server that never answers alike twice, so that a question asked again would show."""

import json
import re
import time
from datetime import UTC, datetime

from decisions.questions.question import NAME
from tests.support.system_one import ScriptedSystemOne, options_of

SECRET = "zebra"
"""Work that holds this word is refused at every stage, so it must never become public."""
ORDINARY = "giraffe"
"""In all other work."""


def topic_of(request):
    """What a binding request is about, whoever is on offer and whatever the settings are by then."""
    state, question = json.loads(request["state"]), request["questions"][NAME]
    if "task" in state:
        return question["type"], state["task"]["brief"], state.get("result")
    return "change", *re.findall(r"Proposal \d+", request["state"])[:1]


class Judge(ScriptedSystemOne):
    def __init__(self, random, mishaps):
        super().__init__()
        self.random, self.mishaps = random, mishaps
        self.asked = []
        self.on_request = lambda: None
        self.answer(self._draw, name=NAME)

    def respond(self, request, headers):
        if list(request["questions"]) != [NAME]:
            return super().respond(request, headers)
        self.asked.append((datetime.now(UTC), topic_of(request)))
        strikes = self.mishaps.strikes
        self.on_request()
        if strikes("Jev absent"):
            raise ConnectionAbortedError
        if strikes("Jev overloaded"):
            return 529, {"detail": "Overloaded"}, {}
        if strikes("Jev slow"):
            time.sleep(self.random.uniform(1, 6))
        status, reply, headers = super().respond(request, headers)
        if strikes("Jev invalid"):
            nonsense = reply | {"answers": {NAME: {"type": "choice", "choice": "neither"}}}
            # The last one repeats the request, and with it any withheld work.
            reply = self.random.choice([nonsense, reply | {"answers": {}}, "<html>" + request["state"]])
        return status, reply, headers

    def _draw(self, state, question):
        options = options_of(question)
        if SECRET in state.get("result", ""):
            top, share = "refund" if "refund" in options else options[0], self.random.uniform(0.9, 0.99)
        else:
            hopeful = [options[-1]] if question["type"] == "score" else {"adopt", "allow"} & set(options)
            top = self.random.choice([*options, *sorted(hopeful) * 6])
            unsure = self.random.random() < 0.12
            share = 1 / len(options) + 0.02 if unsure else self.random.uniform(0.86, 0.99)
        rest = round((1 - share) / (len(options) - 1), 4)
        return dict.fromkeys(options, rest) | {top: round(1 - rest * (len(options) - 1), 4)}
