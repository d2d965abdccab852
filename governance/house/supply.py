"""Where a house task's brief and answer key come from."""

from decisions.advice.datasets.house import take_house_row
from decisions.keccak import keccak_hex
from governance.archive.sealed import HOUSE, store_sealed
from governance.house.generators import GeneratedTask, generate
from governance.models import AnswerKey


def _from_a_dataset() -> GeneratedTask | None:
    row = take_house_row()
    # An operator's key may be one wording among many, so Jev compares with it, and code does not.
    return GeneratedTask(row.brief, row.answer_key, exact=False) if row else None


def draw_brief(*, datasets: bool = True) -> bytes:
    """A brief that no task has had, ready to post. Its answer key and sealed tests are stored by then.

    It is not one transaction, since passing over a million used rows would keep the mirror from writing.
    """
    while True:
        drawn = (_from_a_dataset() if datasets else None) or generate()
        raw = drawn.brief.encode()
        key = {"reference": drawn.reference.encode(), "exact": drawn.exact}
        if AnswerKey.objects.get_or_create(brief_hash=keccak_hex(raw), defaults=key)[1]:
            if drawn.sealed:
                store_sealed(HOUSE, keccak_hex(raw), drawn.brief, drawn.sealed)
            return raw
