"""A pending change's review as JSON."""

from dataclasses import asdict
from typing import Any

from governance.chain.units import checksum
from governance.guardian.command_line import veto_command
from governance.guardian.desk import Entry


def as_json(entry: Entry) -> dict[str, Any]:
    """Chain times are in seconds. All of it is public."""
    change, review, trial, accepted = entry.change, entry.review, entry.simulation, entry.acceptance
    return {
        "change": change.number,
        "board": checksum(change.contracts.board.address),
        "title": review.title,
        "call": review.call.as_state(),
        "queuedAt": change.queued_at,
        "runsFrom": change.eta,
        "keeperRunsAt": entry.keeper_runs_at,
        "expiresAt": change.expires_at,
        "fields": [
            {"name": each.field.name, "before": each.before, "after": each.after, "changed": each.changed}
            for each in review.fields
        ],
        "claim": asdict(entry.claim),
        "floors": [{"met": each.met, "sentence": each.sentence} for each in review.floors],
        "flags": [asdict(flag) for flag in entry.flags],
        "simulation": trial
        and {"refusal": trial.refusal or None, "effects": trial.effects, "at": trial.at.isoformat()},
        "acceptance": accepted and {"by": checksum(accepted.by), "at": accepted.at.isoformat()},
        "shutBy": entry.shut_by and entry.shut_by.number,
        "releasedAt": entry.released_at,
        "veto": {
            "shuts": entry.veto_shuts,
            "alsoStops": [each.change.number for each in entry.veto_also_stops],
            "command": veto_command(change, entry.suggested_reason),
        },
    }
