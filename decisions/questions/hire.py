"""Who should be hired? The caller chooses who is offered, and in which order."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from decisions.documents.brief import Brief
from decisions.documents.proposal import ApplicationText
from decisions.jev.request import Choice, Request
from decisions.questions import wording
from decisions.questions.figures import checksum, usdg
from decisions.questions.question import NAME, Question, Topic

PROVEN_FROM = 3


def is_proven(accepted: int, refunded: int) -> bool:
    return accepted >= PROVEN_FROM and accepted > refunded


@dataclass(frozen=True)
class Offer:
    # A house model's name, or a worker's address.
    name: str
    price: int
    accepted: int = 0
    refunded: int = 0
    disputes_lost: int = 0
    application: ApplicationText | None = None

    @property
    def is_worker(self) -> bool:
        return self.name not in wording.HOUSE_MODELS

    @property
    def option(self) -> str:
        return option_of(self.name)

    @property
    def line(self) -> str:
        if self.is_worker:
            label = f"Worker {self.option[:6]}…{self.option[-4:]}"
        else:
            label = "{} ({})".format(*wording.HOUSE_MODELS[self.name])
        return (
            f"{label}: {usdg(self.price)} USDG per task, "
            f"{self.accepted} accepted, {self.refunded} refunded, {self.disputes_lost} disputes lost"
        )


def option_of(name: str) -> str:
    """A model's name or a worker's address as a request and a record write it."""
    return checksum(name) if name.startswith("0x") else name


def hire_question(
    brief: Brief,
    bounty: int,
    offers: Sequence[Offer],
    *,
    house_task: bool,
    as_of_block: int,
    as_of_hash: str = "",
    excluded: Mapping[str, str] | None = None,
    rule: int | None = None,
    stand_ins: Sequence[str] = (),
) -> Question:
    """`excluded` gives the reason for each model or worker left out for a cause that the chain does not show.

    `rule` numbers the rule that chose the offers, and `stand_ins` are offered only to make two options.
    Raises ValueError for fewer than two offers.
    """
    workers = [offer for offer in offers if offer.is_worker]
    applications = {
        worker.option: asdict(worker.application)
        for worker in workers
        if worker.application and worker.application != ApplicationText()
    }
    state: dict[str, object] = {"task": {"bounty": usdg(bounty), "brief": brief.full_text}}
    new_workers = house_task and not all(is_proven(worker.accepted, worker.refunded) for worker in workers)
    criteria = {offer.option: offer.line for offer in offers}
    fields = {
        # Canonical JSON sorts the options, yet Jev leans towards the first.
        "optionOrder": list(criteria),
        "asOfBlock": as_of_block,
        # An answer stands through a reorg, after which that number may be another block's.
        **({"asOfHash": as_of_hash} if as_of_hash else {}),
        "excluded": {option_of(name): reason for name, reason in (excluded or {}).items()},
        **({"offerRule": rule} if rule else {}),
        **({"standIns": list(map(option_of, stand_ins))} if stand_ins else {}),
    }
    plain = Question(
        Topic.HIRE,
        Request.about(state, {NAME: Choice(wording.hire(new_workers=new_workers), criteria)}),
        fields,
    )
    if not applications:
        return plain
    choice = Choice(wording.hire(new_workers=new_workers, applications=True), criteria)
    return replace(
        plain,
        request=Request.about(state | {"applications": applications}, {NAME: choice}),
        without_text=plain,
    )
