"""The MCP server, and the operator's tools, which edit, spend money or read private data."""

import inspect
from collections.abc import Callable
from dataclasses import asdict
from functools import wraps
from typing import Annotated, Any

from django.db import connection
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field, WithJsonSchema

from decisions.advice.datasets import agent, semantic, versions
from decisions.advice.datasets.agent import describe
from decisions.advice.datasets.questions import QUESTIONS_SCHEMA
from decisions.advice.errors import AdviceError
from decisions.advice.evaluators import rubrics
from decisions.models import DatasetVersion
from decisions.models.evaluators import Evaluator
from portal.mcp.reads import INSTRUCTIONS, READ_ONLY, Reads, read_locally
from portal.operator.api.evaluators import EvaluatorSnapshotSerializer
from portal.operator.tokens import token_for

Json = dict[str, Any]
_POLICY = "`backend` (jev or generative), `min_confidence` (0 to 1) and `model` (a pinned Jev release)."
Tool = Callable[..., dict[str, Any]]
NO_TOKEN = "This needs an API token in force. Make one with `token create NAME`, and set it as PORTAL_TOKEN."
_WRITES = ToolAnnotations(read_only_hint=False, destructive_hint=False)


def upsert_evaluator(
    name: str,
    kind: Annotated[str, Field(description=f"For a new one: {', '.join(Evaluator.Kind.values)}.")] = "",
    config: Annotated[
        Json | None, Field(description=f"`items`, `instructions`, `pass_mark`, and `decision` with {_POLICY}")
    ] = None,
    decision_policy: Annotated[Json | None, Field(description="The same as `config.decision`.")] = None,
) -> Json:
    """Make the evaluator of this name, or edit it. Whatever is left out keeps its value."""
    fields = {"name": name, "kind": kind, "config": config, "decision_policy": decision_policy}
    return dict(EvaluatorSnapshotSerializer(rubrics.upsert_evaluator(fields)).data)


def list_datasets() -> Json:
    """The newest version of each dataset, with its columns."""
    return {"datasets": [describe(version) for version in DatasetVersion.objects.newest_of_each()]}


def check_semantic_quality(
    dataset: str,
    questions: Annotated[list[Json], WithJsonSchema(QUESTIONS_SCHEMA)],
    decision_policy: Annotated[Json | None, Field(description=_POLICY)] = None,
) -> Json:
    """Judge task alignment, input evidence or answer support for a dataset's next 200 rows. It costs money.

    Repeat the same call until the result is `complete`. No saved row is checked or billed twice.
    """
    version = versions.find_version(dataset)
    return semantic.check_semantic_quality(version, questions, policy=decision_policy).as_json()


def message_dataset_agent(dataset: str, message: str) -> Json:
    """Ask a dataset's agent to inspect or check it. It costs money, and is the same chat as on its page."""
    return asdict(agent.message_dataset_agent(versions.find_version(dataset), message))


def make_server(token: str) -> MCPServer:
    """The token is checked at each call, so that revoking it stops a server that is running."""
    server = MCPServer("brainchain-portal", instructions=INSTRUCTIONS, log_level=None)

    def add(tool: Tool, annotations: ToolAnnotations, *, private: bool) -> None:
        @wraps(tool)
        def call(**arguments: Any) -> dict[str, Any]:
            try:
                if private and not token_for(token):
                    raise ToolError(NO_TOKEN)
                return tool(**arguments)
            except AdviceError as error:
                raise ToolError(str(error)) from None
            finally:
                # The SDK runs each call on a thread that it may then drop.
                connection.close()

        server.add_tool(call, description=inspect.getdoc(tool), annotations=annotations)

    for tool in Reads(read_locally).tools():
        add(tool, READ_ONLY, private=False)
    add(list_datasets, READ_ONLY, private=True)
    add(upsert_evaluator, _WRITES, private=True)
    add(check_semantic_quality, _WRITES, private=True)
    add(message_dataset_agent, _WRITES, private=True)
    return server
