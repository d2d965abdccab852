"""What is said of a task's sealed tests or answer key."""

from dataclasses import dataclass
from typing import Literal

from decisions.documents.brief import Brief
from decisions.documents.evidence import FailedTest
from governance.archive.results import stored_evidence
from governance.archive.sealed import published_tests, sealed_texts, visible_failed_tests
from governance.chain.network import current_network
from governance.models import Cursor, Task
from governance.models.tasks import UNGRADED, Status


@dataclass(frozen=True)
class SealPresenter:
    """A task's seal, as one reader may see it."""

    kind: Literal["tests", "key"]
    sha256: str
    held: bool
    """Whether this portal has the poster's text."""
    awaited: bool
    """Whether the hire waits for that text."""
    note: str
    dispute_terms: str
    text: str | None
    """The published text, which hashes to `sha256`."""
    tests: str | None
    failed_tests: tuple[FailedTest, ...]


def sealed_dispute_terms(task: Task) -> str:
    """What a worker should know before disputing a refusal by a sealed test or key alone."""
    is_safe = task.sealed_refusal if task.graded_at else task.contracts.features.confident_slashing
    risk = (
        "Such a dispute never slashes the worker's stake."
        if is_safe
        else "On this task, a worker who loses that dispute is slashed as in any other."
    )
    return (
        "A refusal by a sealed test or key alone can be disputed. The judge then sees what was sealed, and "
        f"rules on whether the brief asked for it. {risk}"
    )


def awaits_upload(task: Task, brief: Brief | None) -> bool:
    if task.status != Status.OPEN or not (brief and brief.seal and current_network().operated):
        return False
    return not sealed_texts(task, brief)


def _may_be_disputed(task: Task) -> bool:
    """Whether a refusal by what is sealed may yet come, or stands and can still be disputed."""
    if task.status != Status.GRADED:
        return task.status in (Status.OPEN, *UNGRADED)
    found = stored_evidence(task)
    return bool(found and found.refused_by_sealed_alone)


def _note(task: Task, *, is_key: bool, held: bool, published: bool) -> str:
    if not current_network().operated:
        return "This portal only watches the network, so what was sealed is not held here."
    if not held and task.status == Status.OPEN:
        return "The poster has yet to upload what the brief seals."
    if not held:
        return "This portal does not hold what the brief seals, so no work is tested against it."
    if is_key:
        return "The work must match the poster's answer key, which stays secret."
    if published:
        return "The task is settled, so its sealed tests are public."
    if task.is_settled:
        return "The tests are published once no open task needs them secret, and within 30 days."
    return "The work must also pass tests that its worker cannot see. They are published at settlement."


def present_seal(task: Task, brief: Brief | None, viewer: str | None, cursor: Cursor) -> SealPresenter | None:
    if not (brief and brief.seal):
        return None
    held, text = bool(sealed_texts(task, brief)), published_tests(task, brief, cursor)
    return SealPresenter(
        kind="key" if brief.key_seal else "tests",
        sha256=brief.seal.sha256,
        held=held,
        awaited=awaits_upload(task, brief),
        note=_note(task, is_key=bool(brief.key_seal), held=held, published=text is not None),
        dispute_terms=sealed_dispute_terms(task) if held and _may_be_disputed(task) else "",
        text=text,
        tests=brief.tests_seal.open(text) if text and brief.tests_seal else None,
        failed_tests=visible_failed_tests(task, viewer, cursor),
    )
