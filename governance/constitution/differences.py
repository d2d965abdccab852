"""A call's fields before and after, and where two queued calls collide."""

from dataclasses import dataclass
from typing import Any

from governance.constitution.catalogue import Field
from governance.constitution.decoding import DecodedCall
from governance.constitution.live import Live, current_values


@dataclass(frozen=True)
class Difference:
    field: Field
    # None when it is not known, and for a field that is not a setting.
    old: Any
    new: Any

    @property
    def label(self) -> str:
        return self.field.label

    @property
    def before(self) -> str | None:
        return None if self.old is None else self.field.unit.show(self.old)

    @property
    def after(self) -> str:
        return self.field.unit.show(self.new)

    @property
    def changed(self) -> bool:
        """True unless the field is known to stay as it is, so that nothing is folded away on a guess."""
        return bool(self.old != self.new)


def differences(call: DecodedCall, live: Live | None) -> tuple[Difference, ...]:
    if call.setter is None:
        return ()
    current = current_values(call.setter, live)
    return tuple(
        Difference(field, current.get(field.name), call.values[field.name]) for field in call.setter.fields
    )


def undone(earlier: DecodedCall, later: DecodedCall, live: Live | None = None) -> tuple[Difference, ...]:
    """What `earlier` changes and `later` then overwrites, from the one's value to the other's.

    A setter writes all its fields, so a call that was drafted from today's values quietly puts back
    whatever is changed before it runs. Without `live`, every field on which they differ counts.
    """
    if earlier.setter is None or (earlier.target, earlier.setter) != (later.target, later.setter):
        return ()
    differing = [each for each in differences(earlier, live) if each.new != later.values[each.field.name]]
    if not all(each.field.is_setting for each in differing):
        return ()
    return tuple(
        Difference(each.field, each.new, later.values[each.field.name]) for each in differing if each.changed
    )
