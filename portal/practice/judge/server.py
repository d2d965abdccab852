"""The practice judge's HTTP server. It answers System One requests on loopback, with what `facts` finds."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Annotated, Any, Self

import msgspec

from decisions.jev.basis_points import CERTAIN, from_bps
from decisions.jev.endpoints import PRACTICE_MODEL
from decisions.jev.request import MAX_LEVELS, MAX_OPTIONS
from decisions.questions.confidence import hire_confidence
from decisions.questions.question import NAME
from portal.practice.judge.facts import Leaning, find
from portal.presenters.practice_judge import parse_state

ROUTE = "/v1/systemone"
MAX_BODY = 4 * 1024 * 1024

# Above the highest bar that a task can be hired with.
SURE = 9_700
UNSURE = 5_100


def answer(name: str, question: Mapping[str, Any], state: Mapping[str, Any]) -> dict[str, Any]:
    if question["type"] == "noul":
        return {"type": "noul", "noul": 0.5}
    finding = find(state, question) if name == NAME else None
    if question["type"] == "choice":
        return _choice(list(question["criteria"]), finding)
    return _score(question["criteria"], finding)


def _shared(bps: int, options: list[str]) -> dict[str, int]:
    each, left_over = divmod(bps, len(options))
    return {option: each + (position < left_over) for position, option in enumerate(options)}


def _spread(options: list[str], finding: Leaning | None, rivals: list[str]) -> dict[str, int]:
    if finding is None:
        return _shared(CERTAIN, options)
    top = SURE if finding.sure else UNSURE
    rest = _shared(CERTAIN - top, [option for option in rivals if option != finding.option])
    return dict.fromkeys(options, 0) | rest | {finding.option: top}


def _choice(options: list[str], finding: Leaning | None) -> dict[str, Any]:
    spread = _spread(options, finding, rivals=options)
    return {
        "type": "choice",
        "choice": max(spread, key=spread.__getitem__),
        "confidence": from_bps(hire_confidence(spread)),
        "probabilities": {option: from_bps(bps) for option, bps in spread.items()},
    }


def _score(criteria: list[Any], finding: Leaning | None) -> dict[str, Any]:
    # A request does not say which levels are paid. With weight only at the two ends, it does not matter.
    levels = [str(level) for level in range(len(criteria))]
    spread = list(_spread(levels, finding, rivals=[levels[0], levels[-1]]).values())
    mode, middle = spread.index(max(spread)), (len(levels) - 1) / 2
    distance = sum(from_bps(bps) * abs(level - mode) for level, bps in enumerate(spread))
    even_distance = sum(abs(level - middle) for level in range(len(levels))) / len(levels)
    return {
        "type": "score",
        "score": from_bps(sum(level * bps for level, bps in enumerate(spread))),
        "confidence": round(max(0, 1 - distance / even_distance), 4),
        "legend": dict(zip(levels, criteria, strict=True)),
        "probabilities": dict(zip(levels, map(from_bps, spread), strict=True)),
    }


class _Choice(msgspec.Struct, tag="choice"):
    criteria: Annotated[dict[str, Any], msgspec.Meta(min_length=2, max_length=MAX_OPTIONS)]
    instructions: Any = ""


class _Score(msgspec.Struct, tag="score"):
    criteria: Annotated[list[Any], msgspec.Meta(min_length=2, max_length=MAX_LEVELS)]
    instructions: Any = ""


class _Noul(msgspec.Struct, tag="noul"):
    pass


class _Request(msgspec.Struct, forbid_unknown_fields=True):
    state: Any
    questions: Annotated[dict[str, _Choice | _Score | _Noul], msgspec.Meta(min_length=1)]
    model: str = ""


class PracticeJudge(ThreadingHTTPServer):
    """`with PracticeJudge() as judge:` serves `judge.url` from a thread.

    A change is held to the floors that the rules in its request state.
    """

    request_queue_size = 256

    def __init__(self, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}{ROUTE}"

    def __enter__(self) -> Self:
        Thread(target=self.serve_forever, args=[0.05], name="practice-judge", daemon=True).start()
        return self

    def __exit__(self, *details: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: PracticeJudge
    protocol_version = "HTTP/1.1"
    # Otherwise each reply's body waits 40 ms behind its headers.
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if self.path == "/health":
            self._reply(HTTPStatus.OK, {"model": PRACTICE_MODEL})
        else:
            self._refuse(HTTPStatus.NOT_FOUND, f"Send a POST to {ROUTE}.")

    def do_POST(self) -> None:
        length = self.headers.get("content-length", "")
        if not length.isdecimal():
            return self._refuse(HTTPStatus.LENGTH_REQUIRED, "The request has no Content-Length.")
        if int(length) > MAX_BODY:
            return self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"The limit is {MAX_BODY:,} bytes.")
        body = self.rfile.read(int(length))
        if self.path != ROUTE:
            return self._refuse(HTTPStatus.NOT_FOUND, f"Send a POST to {ROUTE}.")
        try:
            request = msgspec.json.decode(body, type=_Request)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            return self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        state = parse_state(request.state)
        answers = {
            name: answer(name, msgspec.to_builtins(question), state)
            for name, question in request.questions.items()
        }
        usage = {"input_tokens": 0, "output_tokens": 0}
        return self._reply(HTTPStatus.OK, {"model": PRACTICE_MODEL, "answers": answers, "usage": usage})

    def _refuse(self, status: HTTPStatus, detail: str) -> None:
        self._reply(status, {"detail": detail})

    def _reply(self, status: HTTPStatus, document: object) -> None:
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        if status != HTTPStatus.OK:
            # The request's body may be unread, and would be taken for the next request.
            self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Every ask is already on its decision's page."""
