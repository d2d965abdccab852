import json
import logging

import pytest

from portal.logs import JsonFormatter, PlainFormatter

RPC = "https://me:hunter2@node.example/v2/0123456789abcdef?token=fedcba9876"


def record(message, *arguments, error=None, **extra):
    details = (type(error), error, None) if error else None
    fields = {"name": "x", "levelname": "INFO", "msg": message, "args": arguments, "exc_info": details}
    return logging.makeLogRecord(fields | extra)


@pytest.mark.parametrize("formatter", [PlainFormatter, JsonFormatter])
def test_no_part_of_a_secret_url_is_logged(formatter):
    error = OSError("Max retries exceeded with url: /v2/0123456789abcdef?token=fedcba9876")
    line = formatter([RPC, ""]).format(record("Asked %s", RPC, error=error, url=RPC))
    assert "node.example" in line
    assert "Max retries" in line
    assert not any(secret in line for secret in ("hunter2", "0123456789abcdef", "fedcba9876"))


def test_a_json_line_carries_extra_fields():
    line = json.loads(JsonFormatter().format(record("Hired\n%s", "gpt", task=7)))
    assert (line["message"], line["level"], line["task"]) == ("Hired\ngpt", "INFO", 7)


def test_outside_text_cannot_forge_a_line_or_drive_the_terminal():
    first, second = PlainFormatter().format(record("Title: %s", "\x1b[2J\nERROR forged")).split("\n")
    assert first.endswith("Title: <U+001B>[2J")
    assert second == "    ERROR forged"


def test_request_lines_of_httpx_are_off():
    assert not logging.getLogger("httpx").isEnabledFor(logging.INFO)


def test_a_key_that_a_provider_quotes_apart_from_its_url_is_not_logged():
    line = PlainFormatter([RPC]).format(
        record("Project 0123456789abcdef and token fedcba9876 are over quota")
    )
    assert line.endswith("Project [hidden] and token [hidden] are over quota")
