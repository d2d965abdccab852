"""The System One route, on loopback."""

import json
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Annotated, Any, Self

import msgspec

from decisions.jev.endpoints import PRACTICE_MODEL
from decisions.jev.request import MAX_LEVELS, MAX_OPTIONS
from governance.constitution.floors import PRESETS, Floors
from portal.practice.judge.answers import answer
from portal.presenters.practice_judge import parse_state

ROUTE = "/v1/systemone"
MAX_BODY = 4 * 1024 * 1024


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

    A change is held to the floors whose rules its request carries, or to `floors` if those are no preset's.
    """

    request_queue_size = 256

    def __init__(self, port: int = 0, floors: Floors = PRESETS["ours-test"]) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.floors = floors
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
            name: answer(name, msgspec.to_builtins(question), state, self.server.floors)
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
