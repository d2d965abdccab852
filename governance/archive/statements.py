"""The two sides' statements in a dispute or an appeal: taking them, the time to answer, and who may see them.

Whoever opens one signs its statement before the transaction, so the brain knows at once whether to wait. It
counts only once that transaction is on chain.
"""

from dataclasses import dataclass
from http import HTTPStatus

from decisions.documents.statements import APPEAL, DISPUTE, Side, Statement, answer_to, statement_message
from governance.archive.results import work_hash
from governance.archive.uploads import UploadRefused, check_signature_form
from governance.archive.visibility import may_see
from governance.chain.identifiers import worker_address
from governance.chain.rpc import current_node
from governance.chain.signing import contract_signed, recover_signer
from governance.chain.units import HOUR
from governance.models import Cursor, Job, Outage, SignedStatement, Task
from governance.models.tasks import Status

LONGEST_ANSWER_TIME = 6 * HOUR
_CONTEST: dict[int, str] = {Status.DISPUTED: DISPUTE, Status.APPEALED: APPEAL}


@dataclass(frozen=True)
class Hearing:
    """A statement that has yet to be answered. Until `ends_at`, its ruling waits."""

    contest: str
    respondent: str
    ends_at: int


def account_of(task: Task, side: Side) -> str:
    return task.poster if side == "poster" else task.deliverer


def answer_time(task: Task, opener: str) -> int:
    """The seconds that the other side has to answer. It is 0 if that is the house, which never does."""
    is_person = worker_address(task.model) if opener == task.poster else not task.house
    if not is_person or task.poster == task.deliverer:
        return 0
    return min(LONGEST_ANSWER_TIME, task.rule_window // 3)


def _turns(task: Task) -> list[tuple[str, Side]]:
    """The kind and the side of each statement that the task's history has room for, in order."""
    contests = [
        (DISPUTE, task.disputed_at, not task.disputed_by_model),
        (APPEAL, task.appealed_at, task.appellant == task.poster),
    ]
    turns: list[tuple[str, Side]] = []
    for contest, opened_at, by_poster in contests:
        if opened_at is not None:
            turns.append((contest, "poster" if by_poster else "model"))
            turns.append((answer_to(contest), "model" if by_poster else "poster"))
    return turns


def statements_of(task: Task) -> list[Statement]:
    """All that count, in order, for a judge's eyes."""
    turns = _turns(task)
    rows = SignedStatement.objects.filter(work=work_hash(task)) if turns else ()
    stored = {(row.kind, row.author): row for row in rows}
    return [
        Statement(kind, side, row.text, row.signature, row.by_contract)
        for kind, side in turns
        if (row := stored.get((kind, account_of(task, side))))
    ]


def may_read(task: Task, statement: Statement, viewer: str | None, cursor: Cursor) -> bool:
    return viewer == account_of(task, statement.by) or may_see(task, viewer, cursor)


def open_hearing(task: Task, now: int) -> Hearing | None:
    """The answer that the task's ruling is waiting for, if it is."""
    contest = _CONTEST.get(task.status)
    said = statements_of(task) if contest else ()
    if not said or said[-1].kind != contest:
        return None
    allowed = answer_time(task, account_of(task, said[-1].by))
    opened_at = task.appealed_at or task.disputed_at or 0
    ends_at = opened_at + allowed
    # Nobody can answer while the portal is down, so that time is given back, if the ruling can spare it.
    for outage in Outage.objects.filter(ended_at__gt=opened_at).order_by("ended_at"):
        if outage.started_at < ends_at:
            ends_at += outage.ended_at - max(outage.started_at, opened_at)
    ends_at = min(ends_at, (task.step_ends_at or 0) - allowed // 2)
    respondent = account_of(task, _turns(task)[-1][1])
    return Hearing(said[-1].kind, respondent, ends_at) if allowed and now <= ends_at else None


def message_for(task: Task, kind: str, text: str) -> str:
    contracts = task.contracts
    return statement_message(
        contracts.chain_id, contracts.board.address, task.number, task.result_hash, kind, text
    )


def receive_statement(task: Task, kind: str, author: str, text: str, signature: str) -> None:
    """Keep a statement, in place of its author's earlier one. The caller has checked that it is in turn.

    Raises `UploadRefused` and `NodeError`.
    """
    check_signature_form(signature)
    if author not in (task.poster, task.deliverer):
        raise UploadRefused(HTTPStatus.FORBIDDEN, "Only the poster or the worker can make a statement.")
    message = message_for(task, kind, text)
    by_contract = recover_signer(message, signature) != author
    if by_contract and not contract_signed(current_node(), author, message, signature):
        raise UploadRefused(HTTPStatus.FORBIDDEN, "The signature is not yours, for this task and text.")
    fields = {"text": text, "signature": signature, "by_contract": by_contract}
    SignedStatement.objects.update_or_create(work=work_hash(task), kind=kind, author=author, defaults=fields)
    if task.status in _CONTEST:
        Job.objects.filter(about=task.about).wake()
