"""Turns objects into JSON messages and back, keeping their identity across the two instances.

A container is copied, and both copies share a number, so a change made to one reaches the other. An object
that is no value gets a number too, and the other instance gets a handle to it. The checks count up from 1
and the work down from -1. A message is `[body, new objects, contents of containers, numbers now unused]`.
"""

import contextlib
import enum
import itertools
import operator
import sys
import types

from harness import handles, values
from harness.values import IMMUTABLE, MUTABLE, PLAIN

# These lead to everything else in an instance, and cross as None.
_PRIVATE = types.FrameType, types.TracebackType
# A container is compared with its copy whenever a call mentions it. These many of the latest, if they are
# small, are compared at every call, since either side may have kept one.
_WATCHED, _WATCHED_ITEMS = 64, 1_000
_SWEEP_AT = 20_000


class Wire:
    def __init__(self, trusting: bool) -> None:
        self.trusting = trusting
        self._step = -1 if trusting else 1
        self._counter = itertools.count(self._step, self._step)
        self._objects: dict[int, object] = {}
        self._numbers: dict[int, int] = {}
        # For each container: its base type, and its items as the other instance last had them.
        self._copies: dict[int, tuple[type, list | None]] = {}
        self._watched: dict[int, None] = {}
        self._weight, self._sweep_at = 0, _SWEEP_AT
        self._unpacking = 0

    def knows(self, value) -> bool:
        return id(value) in self._numbers

    def is_exported(self, value) -> bool:
        """Whether it is an object of this instance's, of which the other has a handle."""
        return self._numbers.get(id(value), 0) * self._step > 0 and type(value) not in MUTABLE

    def is_named(self, kind) -> bool:
        """Whether each instance has its own copy of this class."""
        return kind in values.TYPE_NUMBERS or values.is_standard(kind, BaseException)

    def pack(self, body: tuple, mentioned: tuple = ()) -> list:
        """Changes to the containers in `mentioned` are sent along."""
        self._new, self._pending, self._seen = [], [], set()
        packed, contents, unused = self._encode_all(body), [], []
        try:
            self._encode_all(mentioned)
            self._read_pending(contents)
            # Containers are half filled while a message is unpacked, which may call back for a hash.
            if self._watched and not self._unpacking:
                self._read_watched(contents, unused)
            if self._weight > self._sweep_at and not self._unpacking:
                self._sweep(unused)
        finally:
            new, self._new = self._new, []
        return [packed, new, contents, unused]

    def _encode_all(self, items) -> list:
        if PLAIN.issuperset(map(type, items)):
            return items
        return [item if type(item) in PLAIN else self._encode(item) for item in items]

    def _encode(self, value):
        kind = type(value)
        if kind is tuple:
            return ["tuple", self._encode_all(value)]
        if (number := self._numbers.get(id(value))) is None:
            if kind in IMMUTABLE:
                return ["value", values.TYPE_NUMBERS[kind], self._encode_all(IMMUTABLE[kind](value))]
            if kind not in MUTABLE and (named := self._encode_by_name(value, kind)):
                return named
            number = self._introduce(value, kind)
        elif isinstance(value, tuple):
            self._encode_all(tuple(tuple.__iter__(value)))
        if number in self._copies and number not in self._seen:
            self._seen.add(number)
            self._pending.append(number)
        return ["object", number]

    def _encode_by_name(self, value, kind: type) -> list | None:
        if issubclass(kind, type):
            if value in values.TYPE_NUMBERS:
                return ["type", values.TYPE_NUMBERS[value]]
            if values.is_standard(value, BaseException):
                return ["exception", value.__module__, value.__name__]
        if issubclass(kind, enum.Enum) and values.is_standard(kind, enum.Enum):
            return ["member", kind.__module__, kind.__name__, self._encode_all((value.value,))]
        if kind in _PRIVATE:
            return ["none"]
        if not self.trusting and issubclass(kind, types.ModuleType):
            return ["module", value.__name__]
        return next((["constant", n] for n, each in enumerate(values.CONSTANTS) if each is value), None)

    def _introduce(self, value, kind: type) -> int:
        base = None
        if issubclass(kind, type):
            form, parts = "class", handles.describe_class(value)
        elif issubclass(kind, BaseException):
            form, parts = "error", (kind, *self._describe_error(value))
        elif kind is types.CoroutineType:
            form, parts = "coroutine", ()
        elif base := kind if kind in MUTABLE else values.base_of(kind):
            arguments = MUTABLE[base].arguments(value) if base in MUTABLE else IMMUTABLE[base](value)
            form, parts = "value", (kind, *arguments)
        else:
            form, parts = "handle", (kind,)
        encoded, number = self._encode_all(parts), next(self._counter)
        self._new.append([number, form, encoded])
        self._remember(number, value, base)
        return number

    def _describe_error(self, error: BaseException) -> tuple:
        arguments, fields = error.args, ()
        if self.is_named(type(error)):
            arguments = error.__reduce__()[1]
            fields = tuple(vars(error).items())
        if isinstance(error, BaseExceptionGroup):
            # As a tuple, since a list would still be empty when the group is rebuilt.
            arguments = error.message, error.exceptions
        cause = error.__cause__
        return arguments, fields, None if cause is error or (cause and cause.__cause__) else cause

    def _remember(self, number: int, value, base: type | None) -> None:
        self._objects[number], self._numbers[id(value)] = value, number
        self._weight += 10
        if base in MUTABLE:
            self._copies[number] = base, None

    def _note_contents(self, number: int, base: type, items: list) -> None:
        self._copies[number] = base, items
        self._weight += len(items)
        self._watched.pop(number, None)
        if len(items) <= _WATCHED_ITEMS:
            self._watched[number] = None
            if len(self._watched) > _WATCHED:
                del self._watched[next(iter(self._watched))]

    def _read(self, number: int, contents: list, deep: bool) -> None:
        base, before = self._copies[number]
        items = MUTABLE[base].read(self._objects[number])
        if before is None or len(items) != len(before) or not all(map(operator.is_, items, before)):
            self._note_contents(number, base, items)
            contents.append([number, self._encode_all(items)])
        elif deep:
            self._encode_all(items)

    def _read_pending(self, contents: list) -> None:
        while self._pending:
            self._read(self._pending.pop(), contents, deep=True)

    def _read_watched(self, contents: list, unused: list) -> None:
        for number in [number for number in self._watched if number not in self._seen]:
            self._read(number, contents, deep=False)
            if not self._pending and self._is_unused(number):
                self._forget(number)
                unused.append(number)
        self._read_pending(contents)

    def _sweep(self, unused: list) -> None:
        for number in list(self._objects):
            if number not in self._seen and self._is_unused(number):
                self._forget(number)
                unused.append(number)
        self._weight = 10 * len(self._objects) + sum(len(items or ()) for _, items in self._copies.values())
        self._sweep_at = max(_SWEEP_AT, 2 * self._weight)

    def _is_unused(self, number: int) -> bool:
        """Whether only the table holds it here, and it is not the original of a handle over there."""
        is_copy = number * self._step < 0 or type(self._objects[number]) in MUTABLE
        return is_copy and sys.getrefcount(self._objects[number]) == 2

    def _forget(self, number: int) -> None:
        self._numbers.pop(id(self._objects.pop(number)), None)
        self._copies.pop(number, None)
        self._watched.pop(number, None)

    def unpack(self, message: list) -> list:
        body, new, contents, unused = message
        if not (new or contents or unused):
            return self._decode_all(body)
        self._unpacking += 1
        try:
            for number, form, parts in new:
                if number * self._step >= 0 or number in self._objects:
                    raise ValueError("not a new number of the sender's")
                self._remember(number, *self._make(number, form, self._decode_all(parts)))
            for number, items in reversed(contents):
                base, value = self._copies[number][0], self._objects[number]
                MUTABLE[base].fill(value, self._decode_all(items))
                self._note_contents(number, base, MUTABLE[base].read(value))
            decoded = self._decode_all(body)
            for number in unused:
                self._forget(number)
            return decoded
        finally:
            self._unpacking -= 1

    def _decode_all(self, items: list) -> list:
        if type(items) is not list:
            raise TypeError("not a list")
        if PLAIN.issuperset(map(type, items)):
            return items
        return [item if type(item) in PLAIN else self._decode(item) for item in items]

    def _decode(self, item):
        match item:
            case ["object", number]:
                return self._objects[number]
            case ["tuple", items]:
                return tuple(self._decode_all(items))
            case ["value", number, arguments] if (base := values.TYPES[number]) in IMMUTABLE:
                return values.build(base, base, self._decode_all(arguments))
            case ["type", number]:
                return values.TYPES[number]
            case ["constant", number]:
                return values.CONSTANTS[number]
            case ["exception", module, name] if kind := values.standard_class(module, name, BaseException):
                return kind
            case ["member", module, name, value]:
                return values.standard_class(module, name, enum.Enum)(*self._decode_all(value)[:1])
            case ["module", name] if self.trusting:
                return sys.modules.get(name)
            case ["none"]:
                return None
        raise ValueError("not a value")

    def _make(self, number: int, form: str, parts: list) -> tuple[object, type | None]:
        if form == "class":
            return handles.mirror(*parts), None
        if form == "coroutine":
            return self.wait_for_number(number), None
        kind, *arguments = parts
        if not (isinstance(kind, handles.MirrorClass) or self.is_named(kind)):
            raise TypeError("not a class of the sender's")
        if form == "error":
            return self._make_error(kind, *arguments), None
        if base := values.base_of(kind):
            return values.build(base, kind, arguments), base
        return next(filter(self.is_named, kind.__mro__)).__new__(kind), None

    def _make_error(self, kind: type, arguments: tuple, fields: tuple, cause) -> BaseException:
        base = next(each for each in kind.__mro__ if values.is_standard(each, BaseException))
        error = base.__new__(kind, *arguments)
        with contextlib.suppress(Exception):
            base.__init__(error, *arguments)
        for name, value in fields:
            if not name.startswith("_") and not hasattr(base, name):
                setattr(error, name, value)
        if cause is not None:
            error.__cause__ = cause
        return error
