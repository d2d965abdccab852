"""A scripted OpenAI-compatible server on loopback."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field

from tests.support.loopback import Loopback

SERVED_MODEL = "scripted-chat-1"


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    # Sends blanks until the server closes, as a provider does to keep a slow request alive.
    drips: bool = False


def says(text, *, cost=0.001, finish="stop", model=SERVED_MODEL, tool_calls=None, **fields):
    """A completion. `text` that is no string is sent as JSON, and `cost=None` leaves the cost out."""
    body = text if text is None or isinstance(text, str) else json.dumps(text)
    usage = {"prompt_tokens": 100, "completion_tokens": 10} | ({} if cost is None else {"cost": cost})
    message = {"role": "assistant", "content": body, "tool_calls": tool_calls, **fields}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return Response({"id": "chat-1", "model": model, "choices": [choice], "usage": usage})


def calls(name, arguments, **options):
    """A completion that calls one tool."""
    function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
    call = {"id": f"call-{name}", "type": "function", "function": function}
    return says(None, finish="tool_calls", tool_calls=[call], **options)


def fails(status, message="no", headers=None):
    return Response({"error": {"message": message, "code": status}}, status, headers or {"retry-after": "0"})


def deepseek(*replies):
    """Gives these replies in order, but refuses what DeepSeek's thinking mode does."""
    waiting = deque(replies)

    def reply(request):
        if request.get("response_format", {}).get("type") == "json_schema":
            return fails(400, "This response_format type is unavailable now")
        if any(one["role"] == "assistant" and "reasoning_content" not in one for one in request["messages"]):
            return fails(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
        return waiting.popleft()

    return reply


def hangs():
    return Response("", drips=True)


def asked(request):
    """The `state` and `questions` that a request put to the generative judge."""
    return json.loads(request["messages"][-1]["content"])


def resolves(choice, reason="Because of the evidence.", **options):
    """The generative judge's reply to a cascade: one option for all, or a dict or function by name."""

    def reply(request):
        pick = choice.get if isinstance(choice, dict) else choice if callable(choice) else lambda _: choice
        answers = {name: {"reason": reason, "choice": pick(name)} for name in asked(request)["questions"]}
        return says(answers, **options)

    return reply


class ScriptedChat(Loopback):
    """Replies come from `script`, in order, and then from `always`.

    A reply is a `Response`, anything that `says` takes, or a function from the request's body to either.
    """

    def __init__(self):
        self.requests = []
        self.headers = []
        self.always = fails(400, "no reply was scripted")
        self._replies = deque()
        self._lock = threading.Lock()
        super().__init__()
        self.url = f"{self.origin}/v1"

    def script(self, *replies):
        self._replies.extend(replies)

    def handle(self, exchange):
        is_routed = exchange.path == "/v1/chat/completions"
        reply = self.respond(exchange.json, exchange.lower_headers) if is_routed else fails(404)
        if not reply.drips:
            exchange.reply(reply.status, reply.body, reply.headers)
            return
        exchange.begin(reply.status, {"content-type": "application/json"})
        while not self.closed.wait(0.02):
            exchange.wfile.write(b" ")

    def respond(self, request, headers):
        with self._lock:
            self.requests.append(request)
            self.headers.append(headers)
            reply = self._replies.popleft() if self._replies else self.always
        if callable(reply):
            reply = reply(request)
        return reply if isinstance(reply, Response) else says(reply)
