"""What a call really does, in one line."""

from collections.abc import Container

from governance.constitution import catalogue
from governance.constitution.catalogue import Field
from governance.constitution.decoding import DecodedCall
from governance.constitution.differences import Difference
from governance.constitution.values import Unit

_NAMED_IN_FULL = 2


def title(call: DecodedCall, fields: tuple[Difference, ...], breached: Container[Field | None]) -> str:
    """For a call to a setter. It leads with what breaches a floor, then with who is paid."""
    after = {each.field.name: each.after for each in fields}
    changed = [each for each in fields if each.changed and each.field.is_setting]
    match call.setter:
        case catalogue.TRANSFER:
            return f"Send {after['amount']} from the treasury to {after['to']}"
        case catalogue.SET_PAUSED:
            return "Pause the task board" if call.values["paused"] else "Unpause the task board"
        case catalogue.SET_WORKER_ALLOWED if call.values["allowed"]:
            return f"Allow worker {after['account']} to take tasks"
        case catalogue.SET_WORKER_ALLOWED:
            return f"Stop worker {after['account']} from taking tasks"
    changed.sort(key=lambda each: (each.field not in breached, each.field.unit is not Unit.ADDRESS))
    phrases = [_phrase(each) for each in changed] or [f"call {call.name} and change nothing"]
    # "One more setting" would take as much room as the setting itself.
    if len(phrases) > _NAMED_IN_FULL + 1:
        phrases[_NAMED_IN_FULL:] = [f"set {len(phrases) - _NAMED_IN_FULL} more values"]
    line = " and ".join(filter(None, (", ".join(phrases[:-1]), phrases[-1])))
    return (
        f"Model {after['id']}: {line}" if call.setter is catalogue.SET_MODEL else line[0].upper() + line[1:]
    )


def _phrase(each: Difference) -> str:
    noun = each.field.noun
    if each.field.unit is Unit.YES_NO:
        return "let it be hired" if each.new else "stop hiring it"
    if each.old is None:
        return f"set the {noun} to {each.after}"
    if each.field.unit is Unit.ADDRESS:
        return f"change the {noun} to {each.after}"
    return f"{'raise' if each.new > each.old else 'lower'} the {noun} from {each.before} to {each.after}"
