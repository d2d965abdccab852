"""How each event changes a house model or a staked worker, and the standing that follows."""

from collections.abc import Callable

from decisions.questions.hire import is_proven
from governance.chain.abi import BOARD, REGISTRY, STAKING
from governance.chain.identifiers import worker_id
from governance.chain.logs import Args
from governance.chain.units import share
from governance.mirror.fold import settings
from governance.mirror.fold.state import DecodedEvent, Handler, State
from governance.models import Settings, TrackRecord, Worker
from governance.models.workers import Standing, worker_key


def _edit(state: State, event: DecodedEvent, model: str, *, house: bool) -> Worker:
    state.track_record(model)
    return state.edit(
        Worker,
        worker_key(event.set_number, model),
        set_number=event.set_number,
        record_id=model,
        house=house,
        account=event.args["account"],
        first_event=event.position,
    )


def _model_set(state: State, event: DecodedEvent) -> None:
    model = _edit(state, event, event.args["id"], house=True)
    model.account, model.price, model.allowed = (
        event.args["account"],
        event.args["price"],
        event.args["active"],
    )


def _on_worker(change: Callable[[Worker, Args], None]) -> Handler:
    def about(event: DecodedEvent) -> str:
        return f"worker:{worker_key(event.set_number, worker_id(event.args['account']))}"

    def apply(state: State, event: DecodedEvent) -> None:
        change(_edit(state, event, worker_id(event.args["account"]), house=False), event.args)

    return Handler(about, apply)


def _staked(worker: Worker, args: Args) -> None:
    worker.staked += args["amount"]
    worker.price = args["price"]


def _price_set(worker: Worker, args: Args) -> None:
    worker.price = args["price"]


def _unstake_requested(worker: Worker, args: Args) -> None:
    worker.staked = max(worker.staked - args["amount"], 0)
    worker.unstaking += args["amount"]
    worker.unlocks_at = args["unlocksAt"]


def _withdrawn(worker: Worker, args: Args) -> None:
    worker.unstaking = 0


def _held(worker: Worker, args: Args) -> None:
    worker.held = args["tasks"]


def _allowed(worker: Worker, args: Args) -> None:
    worker.allowed = args["allowed"]


def _slashed(state: State, event: DecodedEvent) -> None:
    """The event gives one sum, taken from the stake and from what was set aside at the same rate."""
    worker = _edit(state, event, worker_id(event.args["account"]), house=False)
    amount, rate = event.args["amount"], state.settings(event.set_number).get("slashBps", 0)
    from_unstaking = share(worker.unstaking, rate)
    worker.unstaking -= from_unstaking
    worker.staked = max(worker.staked - (amount - from_unstaking), 0)
    worker.slashed += amount


HANDLERS = {
    # A task takes its deliverer from the house model as it then was, so these are replayed with the settings.
    (REGISTRY, "ModelSet"): Handler(settings.about, _model_set),
    (STAKING, "Staked"): _on_worker(_staked),
    (STAKING, "PriceSet"): _on_worker(_price_set),
    (STAKING, "UnstakeRequested"): _on_worker(_unstake_requested),
    (STAKING, "Withdrawn"): _on_worker(_withdrawn),
    (STAKING, "Held"): _on_worker(_held),
    (STAKING, "Slashed"): _on_worker(_held)._replace(apply=_slashed),
    (BOARD, "WorkerAllowedSet"): _on_worker(_allowed),
}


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


def update_standings(state: State) -> None:
    """A worker's row repeats its standing and its track record's counts, so that an index can rank it."""
    for number in range(1, len(state.network.sets) + 1):
        for model in state.changed[TrackRecord]:
            state.find(Worker, worker_key(number, model))
        if number in state.changed[Settings]:
            state.load_workers_across(number, _minimum_stake(state, number))
    for worker in state.rows[Worker].values():
        record = state.find(TrackRecord, worker.model) or TrackRecord()
        counts, results = (record.accepted, record.refunded), record.results
        # All that is known of another network's brain is the protocol's own rule.
        proven = results.is_proven if state.network.operated else is_proven(*counts)
        standing = _standing(worker, _minimum_stake(state, worker.set_number), proven).value
        ranked = standing, *counts, results.score
        if ranked != (worker.standing, worker.accepted, worker.refunded, worker.score):
            worker.standing, worker.accepted, worker.refunded, worker.score = ranked
            state.changed[Worker].add(worker.id)
