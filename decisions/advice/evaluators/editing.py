"""Creating and changing evaluators. The editor, the REST API and MCP all write through `upsert_evaluator`."""

import re
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from decisions.advice.evaluators.rubric import Kind, Refused, Rubric, refuse_strays
from decisions.models.evaluators import Evaluator, Snapshot

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


def latest_snapshots() -> QuerySet[Snapshot]:
    return Snapshot.objects.filter(version=F("evaluator__version")).select_related("evaluator")


@transaction.atomic
def upsert_evaluator(fields: Mapping[str, Any]) -> Snapshot:
    """The snapshot of the evaluator called `name`, which is new if anything changed. Raises `Refused`.

    Whatever is left out keeps its value. The policy may come as `decision_policy` or as `config.decision`.
    """
    refuse_strays("", fields, ["name", "kind", "config", "decision_policy"])
    name, config = fields.get("name"), fields.get("config")
    if not isinstance(name, str) or not _NAME.fullmatch(name := name.strip().lower()):
        raise Refused("name", "The name must be 1 to 64 letters, digits, hyphens or underscores.")
    if not isinstance(config, Mapping | None):
        raise Refused("config", "The config must be an object.")
    evaluator = _locked(name, str(fields.get("kind") or "").strip().lower())
    current = evaluator.snapshot if evaluator.version else None
    before = (
        Rubric.stored(evaluator.kind, current.config) if current else Rubric.default(Kind(evaluator.kind))
    )
    after = _edited(before, config or {}, fields.get("decision_policy"))
    if current and after == before:
        return current
    evaluator.version += 1
    evaluator.save(update_fields=["version"])
    return evaluator.snapshots.create(version=evaluator.version, config=after.as_json())


def _locked(name: str, kind: str) -> Evaluator:
    evaluator, _ = Evaluator.objects.select_for_update().get_or_create(
        name=name, defaults={"kind": kind if kind in Kind.values else ""}
    )
    if not evaluator.kind:
        raise Refused("kind", f"The kind must be one of {', '.join(Kind.values)}.")
    if kind not in ("", evaluator.kind):
        raise Refused("kind", f"{name} is of the kind {evaluator.kind}. Use a new name for another kind.")
    return evaluator


def _edited(rubric: Rubric, config: Mapping[str, Any], policy: object) -> Rubric:
    rubric = rubric.changed(config)
    if policy is None:
        return rubric
    rubric = rubric.with_policy("decision_policy", policy)
    if rubric.changed(config) != rubric:
        raise Refused("decision_policy", "decision_policy and config.decision disagree. Give only one.")
    return rubric
