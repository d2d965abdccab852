"""The types that cross between the checks and the work by value, and how each is taken apart and rebuilt.

The receiver rebuilds a value with its own copy of the type, so the sender has no say in how it behaves.
"""

import array
import collections
import dataclasses
import datetime
import decimal
import fractions
import inspect
import ipaddress
import pathlib
import re
import sys
import types
import uuid
import zoneinfo
from itertools import chain

PLAIN = frozenset({types.NoneType, bool, int, float, str})
CONSTANTS = (..., NotImplemented, dataclasses.MISSING, dataclasses._FIELD, inspect.Parameter.empty)


def _date(value):
    return value.year, value.month, value.day


def _time(value):
    return value.hour, value.minute, value.second, value.microsecond, value.tzinfo


def _text(value):
    return (str(value),)


def _items(value):
    return (tuple(value),)


def _views(kind: type) -> dict:
    """The types of a mapping's views, and how each is rebuilt from its items."""
    return {
        type(kind().keys()): lambda keys: kind.fromkeys(keys).keys(),
        type(kind().values()): lambda values: kind(enumerate(values)).values(),
        type(kind().items()): lambda items: kind(items).items(),
    }


_VIEWS = _views(dict) | _views(collections.OrderedDict)
_ADDRESSES = ipaddress.IPv4Address, ipaddress.IPv6Address, ipaddress.IPv4Network, ipaddress.IPv6Network
# For each immutable type, the arguments from which it is rebuilt.
IMMUTABLE = {
    int: lambda value: (int.__int__(value),),
    float: lambda value: (float.__float__(value),),
    str: lambda value: (str.__str__(value),),
    bytes: lambda value: (bytes.decode(value, "latin-1"), "latin-1"),
    complex: lambda value: (value.real, value.imag),
    tuple: lambda value: (tuple(tuple.__iter__(value)),),
    frozenset: lambda value: (tuple(frozenset.__iter__(value)),),
    range: lambda value: (value.start, value.stop, value.step),
    slice: lambda value: (value.start, value.stop, value.step),
    decimal.Decimal: lambda value: (decimal.Decimal.__str__(value),),
    fractions.Fraction: lambda value: (value.numerator, value.denominator),
    datetime.date: _date,
    datetime.time: _time,
    datetime.datetime: lambda value: (*_date(value), *_time(value), value.fold),
    datetime.timedelta: lambda value: (value.days, value.seconds, value.microseconds),
    datetime.timezone: lambda value: value.__getinitargs__(),
    zoneinfo.ZoneInfo: lambda value: (value.key,),
    re.Pattern: lambda value: (value.pattern, value.flags),
    types.MappingProxyType: lambda value: (dict(value),),
    collections.ChainMap: lambda value: tuple(value.maps),
    **dict.fromkeys(_VIEWS, _items),
    **dict.fromkeys((uuid.UUID, pathlib.PurePosixPath, pathlib.PosixPath, *_ADDRESSES), _text),
}
_BUILDERS = {re.Pattern: re.compile, **_VIEWS}


def build(base: type, kind: type, arguments: list):
    """An instance of `kind`, which is `base` or a subclass of it."""
    if base in _BUILDERS:
        return _BUILDERS[base](*arguments)
    options = {"fold": arguments.pop()} if base is datetime.datetime else {}
    if kind is base:
        return base(*arguments, **options)
    value = base.__new__(kind, *(() if base.__new__ is object.__new__ else arguments), **options)
    if base.__init__ is not object.__init__:
        base.__init__(value, *arguments)
    return value


class Container:
    """How a mutable type is read as a flat list, and filled from one in place."""

    def __init__(self, read, fill, arguments=lambda value: ()) -> None:
        self.read, self.fill, self.arguments = read, fill, arguments


def _sequence(base, extend, **options) -> Container:
    def fill(value, items):
        base.clear(value)
        extend(value, items)

    return Container(lambda value: list(base.__iter__(value)), fill, **options)


def _read_dict(value) -> list:
    return list(chain.from_iterable(dict.items(value)))


def _read_ordered(value) -> list:
    keys = collections.OrderedDict.__iter__(value)
    return [each for key in keys for each in (key, dict.__getitem__(value, key))]


def _fill_dict(value, items: list, base=dict) -> None:
    pairs = dict(zip(items[::2], items[1::2], strict=True))
    # A loop over the keys may be under way, and goes on undisturbed if only values have changed.
    if list(base.__iter__(value)) != list(pairs):
        base.clear(value)
    for key, item in pairs.items():
        base.__setitem__(value, key, item)


def _inside(container: Container, part) -> Container:
    return Container(
        lambda value: container.read(part(value)), lambda value, items: container.fill(part(value), items)
    )


_LIST, _DICT = _sequence(list, list.extend), Container(_read_dict, _fill_dict)
MUTABLE = {
    list: _LIST,
    dict: _DICT,
    set: _sequence(set, set.update),
    bytearray: _sequence(bytearray, bytearray.extend),
    array.array: _sequence(array.array, array.array.extend, arguments=lambda value: (value.typecode,)),
    collections.deque: _sequence(
        collections.deque, collections.deque.extend, arguments=lambda value: ((), value.maxlen)
    ),
    collections.Counter: _DICT,
    collections.defaultdict: Container(_read_dict, _fill_dict, lambda value: (value.default_factory,)),
    collections.OrderedDict: Container(
        _read_ordered, lambda value, items: _fill_dict(value, items, collections.OrderedDict)
    ),
    collections.UserList: _inside(_LIST, lambda value: value.data),
    collections.UserDict: _inside(_DICT, lambda value: value.data),
    types.SimpleNamespace: _inside(_DICT, lambda value: object.__getattribute__(value, "__dict__")),
}
TYPES = (*IMMUTABLE, *MUTABLE, bool, types.NoneType, object, datetime.tzinfo)
TYPE_NUMBERS = {kind: number for number, kind in enumerate(TYPES)}


def base_of(kind: type) -> type | None:
    """The type that an instance crosses as, or None if it crosses only as a handle."""
    return next((each for each in kind.__mro__ if each in IMMUTABLE or each in MUTABLE), None)


def standard_class(module: str, name: str, base: type) -> type | None:
    """The standard library's subclass of `base` by that name. Those that steer a test run are left out."""
    package = module.partition(".")[0]
    if package not in sys.stdlib_module_names or package in ("unittest", "doctest"):
        return None
    found = getattr(sys.modules.get(module), name, None)
    return found if isinstance(found, type) and issubclass(found, base) else None


def is_standard(kind: type, base: type) -> bool:
    return standard_class(str(kind.__module__), kind.__name__, base) is kind
