"""The mirror of the chain, and the tables that no rebuild touches.

The mirror is `Event` and what is derived from it: tasks, workers, proposals, changes, decisions, settings and
totals. Every other table holds what the chain cannot give back, and has no foreign key into the mirror.
"""

from governance.models.advice import AdviceJob as AdviceJob
from governance.models.alerts import Alert as Alert
from governance.models.alerts import AlertDelivery as AlertDelivery
from governance.models.alerts import Fault as Fault
from governance.models.archive import AnswerKey as AnswerKey
from governance.models.archive import Constitution as Constitution
from governance.models.archive import Examination as Examination
from governance.models.archive import FileRules as FileRules
from governance.models.archive import Record as Record
from governance.models.archive import Result as Result
from governance.models.archive import SealedUpload as SealedUpload
from governance.models.archive import SignedStatement as SignedStatement
from governance.models.archive import StoredBrief as StoredBrief
from governance.models.asks import Ask as Ask
from governance.models.asks import Attempt as Attempt
from governance.models.asks import GraderAttempt as GraderAttempt
from governance.models.asks import Motion as Motion
from governance.models.audits import Audit as Audit
from governance.models.audits import Checklist as Checklist
from governance.models.audits import Download as Download
from governance.models.audits import VerdictCount as VerdictCount
from governance.models.changes import Change as Change
from governance.models.decisions import Decision as Decision
from governance.models.events import Checkpoint as Checkpoint
from governance.models.events import Cursor as Cursor
from governance.models.events import Event as Event
from governance.models.events import Outage as Outage
from governance.models.feed import FeedEntry as FeedEntry
from governance.models.feed import FeedProgress as FeedProgress
from governance.models.guardian import Acceptance as Acceptance
from governance.models.guardian import Simulation as Simulation
from governance.models.guardian import Snapshot as Snapshot
from governance.models.guardian import SnapshotChange as SnapshotChange
from governance.models.guardian import WatcherTransaction as WatcherTransaction
from governance.models.guardian import WatchStart as WatchStart
from governance.models.holdings import Claim as Claim
from governance.models.holdings import ConstitutionText as ConstitutionText
from governance.models.house import HouseCall as HouseCall
from governance.models.house import HouseFlag as HouseFlag
from governance.models.jobs import Job as Job
from governance.models.jobs import Lock as Lock
from governance.models.notifications import Follow as Follow
from governance.models.notifications import Invitation as Invitation
from governance.models.notifications import Notice as Notice
from governance.models.notifications import Subscription as Subscription
from governance.models.objections import Objection as Objection
from governance.models.proposals import Proposal as Proposal
from governance.models.provenance import BrainKey as BrainKey
from governance.models.provenance import UnknownDecision as UnknownDecision
from governance.models.safes import Safe as Safe
from governance.models.safes import SafeSignature as SafeSignature
from governance.models.safes import SafeTransaction as SafeTransaction
from governance.models.sets import ContractSet as ContractSet
from governance.models.sets import Numbered
from governance.models.settings import Settings as Settings
from governance.models.settings import Total as Total
from governance.models.tasks import Task as Task
from governance.models.transactions import Broadcast as Broadcast
from governance.models.transactions import Transaction as Transaction
from governance.models.treasury import TreasuryCursor as TreasuryCursor
from governance.models.treasury import TreasuryDay as TreasuryDay
from governance.models.treasury import TreasuryEntry as TreasuryEntry
from governance.models.workers import RefundCount as RefundCount
from governance.models.workers import TrackRecord as TrackRecord
from governance.models.workers import Worker as Worker

KINDS: dict[str, type[Numbered]] = {model.KIND: model for model in (Task, Decision, Proposal, Change)}
"""The numbered models, by the word that starts their `about`, as in `task:<id>`."""


def row_about(about: str) -> Numbered | None:
    """The mirrored task, decision, proposal or change that an event's or a job's `about` names, if any."""
    kind, _, key = about.partition(":")
    return KINDS[kind]._default_manager.filter(id=int(key)).first() if kind in KINDS else None
