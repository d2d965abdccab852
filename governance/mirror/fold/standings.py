"""What each worker's row repeats from its track record and the settings, so that an index can rank it."""

from decisions.questions.hire import is_proven
from governance.mirror.fold.state import State
from governance.models import Settings, TrackRecord, Worker
from governance.models.workers import Standing, worker_key


def _standing(worker: Worker, minimum_stake: int, proven: bool) -> Standing:
    if worker.house:
        return Standing.HOUSE if worker.allowed else Standing.SWITCHED_OFF
    if not worker.allowed:
        return Standing.NOT_ALLOWED
    if worker.staked < minimum_stake:
        return Standing.STAKE_TOO_LOW
    return Standing.PROVEN if proven else Standing.NEW


def _minimum_stake(state: State, set_number: int) -> int:
    """The board hires nobody with no stake, whatever the setting."""
    minimum: int = state.settings(set_number).get("minStake", 0)
    return max(minimum, 1)


def update(state: State) -> None:
    for number in range(1, len(state.network.sets) + 1):
        for model in state.changed[TrackRecord]:
            state.find(Worker, worker_key(number, model))
        if number in state.changed[Settings]:
            state.load_workers_across(number, _minimum_stake(state, number))
    for worker in state.rows[Worker].values():
        record = state.rows[TrackRecord].get(worker.model, worker)
        counts = record.accepted, record.refunded
        standing = _standing(worker, _minimum_stake(state, worker.set_number), is_proven(*counts)).value
        if (standing, *counts) != (worker.standing, worker.accepted, worker.refunded):
            worker.standing, worker.accepted, worker.refunded = standing, *counts
            state.changed[Worker].add(worker.id)
