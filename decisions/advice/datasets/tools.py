"""What the dataset agent may do. No tool changes a row."""

from dataclasses import asdict
from typing import Any

import msgspec

from decisions.advice.datasets.errors import DatasetError
from decisions.advice.datasets.exact import check_exact
from decisions.advice.datasets.inspection import inspect
from decisions.advice.datasets.semantic.checking import MAX_ROWS_A_CALL, Progress, check_semantic_quality
from decisions.advice.datasets.semantic.contract import QUESTIONS_SCHEMA
from decisions.chat.outcomes import Tool, ToolCall
from decisions.documents.brief import MAX_TEXT
from decisions.models import DatasetVersion

TOOLS = (
    Tool(
        "inspect_dataset",
        "Show the columns, five rows with long values clipped, and the semantic checks made so far.",
        {"type": "object", "properties": {"from_row": {"type": "integer"}}},
    ),
    Tool(
        "check_exact",
        "Find empty values, duplicate rows and values that are too long, in the given columns or in all.",
        {
            "type": "object",
            "properties": {
                "columns": {"type": "array", "items": {"type": "string"}},
                "max_length": {"type": "integer"},
            },
        },
    ),
    Tool(
        "check_semantic_quality",
        f"Judge task alignment, input evidence or answer support for the next {MAX_ROWS_A_CALL} rows. "
        "It costs money. To continue an unfinished check, repeat its questions exactly.",
        {"type": "object", "properties": {"questions": QUESTIONS_SCHEMA}, "required": ["questions"]},
    ),
)


class _Inspect(msgspec.Struct):
    from_row: int = 0


class _Exact(msgspec.Struct):
    columns: list[str] = []
    max_length: int = MAX_TEXT


def run_tool(version: DatasetVersion, call: ToolCall, progress: Progress | None = None) -> dict[str, Any]:
    """A mistake comes back as an `error`, for the model to put right."""
    if call.arguments is None:
        return {"error": "The arguments must be a JSON object."}
    given = {name: value for name, value in call.arguments.items() if value is not None}
    try:
        match call.name:
            case "inspect_dataset":
                return inspect(version, msgspec.convert(given, _Inspect, strict=False).from_row)
            case "check_exact":
                exact = msgspec.convert(given, _Exact, strict=False)
                return asdict(check_exact(version, exact.columns, exact.max_length))
            case "check_semantic_quality":
                return check_semantic_quality(version, given.get("questions"), progress=progress).as_json()
    except (DatasetError, msgspec.ValidationError) as error:
        return {"error": str(error)}
    return {"error": f"There is no such tool. The tools are {', '.join(tool.name for tool in TOOLS)}."}
