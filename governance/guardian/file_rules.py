"""Notices when the network file's floors change. No timelock or veto stands in the way of that."""

import time

from django.db import transaction

from governance.alerts import Severity, raise_alert
from governance.archive.constitutions import file_history
from governance.chain.network import Network
from governance.constitution.presets import rules_in_file
from governance.constitution.rules import read_back
from governance.constitution.versions import RuleChanges
from governance.models import Cursor, FileRules
from governance.models.fields import LAST_TIME


def note_file_rules(network: Network, cursor: Cursor) -> bool:
    """Store the file's rules if they are new. True if that raised an alert."""
    if all(contracts.features.amendments for contracts in network.sets):
        return False
    book, history = rules_in_file(network), file_history(network)
    last = history[-1] if history else None
    if last and last.since == LAST_TIME and cursor.current_at >= last.noted_at:
        # Only a mirror that has been level since knows a chain time that is surely after the edit.
        FileRules.objects.filter(since=LAST_TIME).update(since=cursor.now)
    if last and last.id and last.rules == book.texts:
        return False
    with transaction.atomic():
        FileRules.objects.bulk_create(each for each in history if each.id is None)
        if last is None:
            FileRules.objects.create(rules=book.texts, since=0)
        if last is None or last.rules == book.texts:
            return False
        noted = FileRules.objects.create(rules=book.texts, noted_at=int(time.time()))
        lines = [
            *RuleChanges(read_back(tuple(last.rules)), book).summary,
            "Nobody judged this, and no timelock applies. If it was not meant, put the file back.",
            "A change that was adopted before is not vetoed for the new floors.",
        ]
        title = "The network file has changed the constitution"
        return raise_alert(f"floors:{noted.id}", Severity.CRITICAL, title, "\n".join(lines), "/constitution/")
