"""A scripted System One server on loopback.

    jev.answer({"adopt": 0.9, "keep": 0.1})     every question that has these options, from now on
    jev.answer([0.1, 0.2, 0.7])                 every score of three levels, lowest first
    jev.answer("pay")                           90% on this option wherever it is offered
    jev.answer(0.8, name="grounded")            a noul, here only the question of this name
    jev.answer(lambda state, question: ...)     any of the above, or None to pass; `state` is parsed
    jev.fail(529, times=2)                      the next two requests
    jev.delay = 0.3
    jev.requests, jev.states, jev.headers       what arrived

The latest rule that suits a question answers it. With none, the first option, best level or yes gets 90%.
"""

import json
import threading
from collections import deque
from unittest.mock import patch

from tests.support.loopback import Loopback

MODEL = "jev-1.14.0"


def options_of(question):
    criteria = question["criteria"]
    return list(criteria) if question["type"] == "choice" else [str(level) for level in range(len(criteria))]


def wire_answer(question, script=None):
    """The answer as Jev would send it, or None if the script does not suit the question."""
    if question["type"] == "noul":
        script = 0.9 if script is None else script
        return {"type": "noul", "noul": script} if isinstance(script, int | float) else None
    options = options_of(question)
    if script is None:
        script = options[0 if question["type"] == "choice" else -1]
    if isinstance(script, str) and script in options:
        script = {
            option: 0.9 if option == script else round(0.1 / (len(options) - 1), 4) for option in options
        }
    if isinstance(script, list | tuple) and len(script) == len(options):
        script = dict(zip(options, script, strict=True))
    if not isinstance(script, dict) or not script.keys() <= set(options):
        return None
    probabilities = {option: script.get(option, 0) for option in options}
    top, n = max(options, key=probabilities.get), len(options)
    if question["type"] == "choice":
        confidence = (probabilities[top] - 1 / n) / (1 - 1 / n)
        fields = {"choice": top}
    else:
        spread = sum(p * abs(int(level) - int(top)) for level, p in probabilities.items())
        confidence = 1 - spread / (sum(abs(level - (n - 1) / 2) for level in range(n)) / n)
        fields = {
            "score": round(sum(int(level) * p for level, p in probabilities.items()), 2),
            "legend": dict(zip(options, question["criteria"], strict=True)),
        }
    confidence = round(max(0, confidence), 2)
    return {"type": question["type"], "confidence": confidence, "probabilities": probabilities, **fields}


class ScriptedSystemOne(Loopback):
    def __init__(self):
        self.requests, self.headers = [], []
        self.model = MODEL
        self.usage = {"input_tokens": 100, "output_tokens": 10}
        self.delay = 0
        self._rules, self._replies = [], deque()
        self._lock = threading.Lock()
        super().__init__()
        self.url = f"{self.origin}/v1/systemone"

    @property
    def states(self):
        return [json.loads(request["state"]) for request in self.requests]

    def answer(self, script, name=None):
        self._rules.append((name, script))

    def fail(self, status, body=None, headers=None, times=1):
        """Send this instead of an answer. With status 200, the body is the whole reply."""
        self._replies.extend(
            [(status, {"detail": "scripted"} if body is None else body, headers or {})] * times
        )

    def recover(self):
        """Forget the failures still to come, and end the pause that follows a refused key."""
        from decisions.jev import endpoints, pacing

        self._replies.clear()
        if endpoint := endpoints.configured_endpoint():
            with patch.object(pacing, "PAUSE_SECONDS", 0):
                pacing.pause(endpoint, "")

    def handle(self, exchange):
        is_question = exchange.command == "POST"
        exchange.reply(*self.respond(exchange.json, exchange.lower_headers) if is_question else (404, {}))

    def respond(self, request, headers):
        with self._lock:
            self.requests.append(request)
            self.headers.append(headers)
            number, scripted = len(self.requests), self._replies.popleft() if self._replies else None
        self.closed.wait(self.delay)
        if scripted:
            return scripted
        answers = {name: self._answer(request, name) for name in request["questions"]}
        reply = {"model": self.model, "answers": answers, "usage": self.usage}
        return 200, reply, {"x-typesafe-request-id": f"req-{number}"}

    def _answer(self, request, name):
        question = request["questions"][name]
        for only, rule in reversed(self._rules):
            if only in (None, name):
                script = rule(json.loads(request["state"]), question) if callable(rule) else rule
                if script is not None and (answer := wire_answer(question, script)):
                    return answer
        return wire_answer(question)
