"""The tools that edit, spend money or read private data."""

from dataclasses import asdict
from typing import Annotated, Any

from pydantic import Field, WithJsonSchema

from decisions.advice.datasets import agent, semantic, versions
from decisions.advice.datasets.agent import describe
from decisions.advice.datasets.questions import QUESTIONS_SCHEMA
from decisions.advice.evaluators import rubrics
from decisions.models.evaluators import Evaluator
from portal.operator.api.evaluators import EvaluatorSnapshot

Json = dict[str, Any]
_POLICY = "`backend` (jev or generative), `min_confidence` (0 to 1) and `model` (a pinned Jev release)."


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
    return dict(EvaluatorSnapshot(rubrics.upsert_evaluator(fields)).data)


def list_datasets() -> Json:
    """The newest version of each dataset, with its columns."""
    return {"datasets": [describe(version) for version in versions.newest_versions()]}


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
