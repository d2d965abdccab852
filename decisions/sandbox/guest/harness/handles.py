"""Handles: local stand-ins for objects and classes that live in the other instance.

A handle's class mirrors the real one, with the same name and bases, so `isinstance` and `except` work. An
instance of a subclass of a value's type is a real value of that type, with its other methods forwarded.

In the checks' instance, a handle never gets to judge a value. It does not equal one, is not ordered with one,
and cannot turn its distance from one into a number.
"""

import abc
import collections.abc
import numbers
import types

from harness import values

# The link of this instance, which sets this when it opens.
link = None

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_OPERATORS = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor".split()  # noqa: SIM905
_ARITHMETIC = {f"__{side}{name}__" for name in _OPERATORS for side in ("", "r", "i")}
_DIFFERENCES = {f"__{side}{name}__" for name in ("add", "sub", "xor") for side in ("", "r", "i")}
_MEASURES = {f"__{name}__" for name in ("abs", "round", "float", "int", "index", "bool", "trunc")}
_PROTOCOLS = """
    len neg pos invert complex floor ceil bytes fspath call iter next reversed contains getitem setitem
    delitem missing enter exit aiter anext aenter aexit await get set delete set_name
"""
SPECIAL_METHODS = _ARITHMETIC | _MEASURES | {f"__{name}__" for name in _PROTOCOLS.split()}
_METHODS = types.FunctionType, types.MethodDescriptorType
_INTERFACES = ("Mapping", "MutableMapping", "Sequence", "MutableSequence", "Set", "MutableSet")
# `inspect` and `isinstance` take a handle of one of these for the real thing.
_IMITATED = {
    each.__name__: each for each in (types.FunctionType, types.GeneratorType, types.AsyncGeneratorType)
}
# The handles that the work made by adding a value to, or taking one from, an object of its own.
# Each is kept with the methods that it may then not answer.
_differences: dict[int, tuple[object, set[str]]] = {}


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def is_handle(value) -> bool:
    return isinstance(type(value), MirrorClass)


class MirrorClass(abc.ABCMeta):
    """The class of a class that lives in the other instance."""

    def __new__(cls, name, bases, namespace, **options):
        """A `class` statement with a mirror among its bases makes the new class beside the real base."""
        cell = namespace.pop("__classcell__", None)
        members = {key: each for key, each in namespace.items() if key != "__classdictcell__"}
        made = link.ask("subclass", name, bases, members, options)
        if cell is not None:
            cell.cell_contents = made
        return made

    def __init__(cls, *arguments, **options) -> None:
        pass

    def __call__(cls, /, *arguments, **options):
        return link.ask("call", cls, arguments, *options.items())

    def __getattribute__(cls, name):
        if (name[:1] != "_" or name in ("__doc__", "__annotations__")) and link.knows(cls):
            return link.ask("get", cls, name)
        return super().__getattribute__(name)

    def __getattr__(cls, name):
        if not link.knows(cls):
            raise AttributeError(name)
        return link.ask("get", cls, name)

    def __setattr__(cls, name, value) -> None:
        link.ask("set", cls, name, value) if link.knows(cls) else super().__setattr__(name, value)

    def __delattr__(cls, name) -> None:
        link.ask("delete", cls, name)

    def __bool__(cls) -> bool:
        return True

    def __iter__(cls):
        return link.ask("apply", "iter", cls)

    def __len__(cls) -> int:
        return link.ask("apply", "len", cls)

    def __getitem__(cls, key):
        return link.ask("apply", "getitem", cls, key)


class Handle:
    """What every handle does, whichever methods its class has."""

    __slots__ = ()

    def __getattribute__(self, name):
        if name in ("__doc__", "__module__", "__dict__") and link.knows(self):
            return link.ask("get", self, name)
        return object.__getattribute__(self, name)

    def __getattr__(self, name):
        if not link.knows(self):
            raise AttributeError(name)
        return link.ask("get", self, name)

    def __setattr__(self, name, value) -> None:
        if link.knows(self) and not (isinstance(self, BaseException) and is_special(name)):
            link.ask("set", self, name, value)
        else:
            object.__setattr__(self, name, value)

    def __delattr__(self, name) -> None:
        link.ask("delete", self, name)

    def __dir__(self):
        return link.ask("apply", "dir", self)

    def __repr__(self) -> str:
        return link.ask("apply", "repr", self)

    def __str__(self) -> str:
        return link.ask("apply", "str", self)

    def __format__(self, form: str) -> str:
        return link.ask("apply", "format", self, form)

    def __copy__(self):
        return link.ask("apply", "copy", self)

    def __deepcopy__(self, memo):
        return link.ask("apply", "deepcopy", self)

    def __hash__(self) -> int:
        base = values.base_of(type(self))
        return base.__hash__(self) if base in values.IMMUTABLE else link.ask("apply", "hash", self)


def _comparison(name: str):
    def compare(self, other):
        if link.trusting or is_handle(other):
            if name in ("eq", "ne") and not link.trusting and self is not other and _equals_anything(self):
                return name == "ne"
            if not link.trusting or is_handle(other) or not values.base_of(type(self)):
                return link.ask("compare", name, self, other)
        base = values.base_of(type(self))
        return getattr(base, f"__{name}__")(self, other) if base else NotImplemented

    return compare


def _equals_anything(handle) -> bool:
    try:
        return link.ask("compare", "eq", handle, object()) is True
    except Exception:
        return False


for _name in _COMPARISONS:
    setattr(Handle, f"__{_name}__", _comparison(_name))


class _Method:
    """One method of a mirror class. It names its own class, so that `super()` reaches the right one."""

    def __set_name__(self, owner, name: str) -> None:
        self._owner, self._name = owner, name

    def __get__(self, instance, owner=None):
        if instance is None:
            return link.ask("get", self._owner, self._name) if link.knows(self._owner) else self
        return types.MethodType(self, instance)

    def __call__(self, instance, /, *arguments, **options):
        name = self._name
        guarded = not link.trusting
        if guarded and id(instance) in _differences and name in _differences[id(instance)][1]:
            raise TypeError(f"{type(instance).__name__} is not a number")
        answer = link.ask("method", self._owner, name, instance, arguments, *options.items())
        if guarded and name in _ARITHMETIC and answer is not NotImplemented:
            return _guard_arithmetic(name, instance, arguments[0], answer)
        return answer


def _guard_arithmetic(name: str, instance, operand, answer):
    """`abs(answer - expected) < 1e-9` must not be the work's to decide."""
    starts_a_sum = name == "__radd__" and type(operand) is int and operand == 0
    if (is_handle(operand) or (starts_a_sum and is_handle(answer))) and id(instance) not in _differences:
        return answer
    if is_handle(answer) and not isinstance(answer, numbers.Number | collections.abc.Set):
        if name in _DIFFERENCES or id(instance) in _differences:
            is_sum = "add" in name and id(instance) not in _differences
            _differences[id(answer)] = answer, {"__abs__", "__round__"} if is_sum else _MEASURES
        return answer
    if name in _DIFFERENCES or isinstance(operand, numbers.Number):
        return NotImplemented
    return answer


def _call(self, /, *arguments, **options):
    return link.ask("call", self, arguments, *options.items())


def _bind(self, instance, owner=None):
    return self if instance is None else types.MethodType(self, instance)


def _await(self):
    return link.wait_for(self).__await__()


def describe_class(kind: type) -> tuple:
    """The arguments of `mirror`."""
    methods = tuple(
        name
        for name, member in vars(kind).items()
        if (name in SPECIAL_METHODS and member is not None)
        or (isinstance(member, _METHODS) and (name == "__init__" or not is_special(name)))
    )
    interfaces = tuple(name for name in _INTERFACES if issubclass(kind, getattr(collections.abc, name)))
    return kind.__name__, str(kind.__module__), kind.__bases__, methods, interfaces


def mirror(name: str, module: str, bases: tuple, methods: tuple, interfaces: tuple) -> MirrorClass:
    if not all(isinstance(each, MirrorClass) or link.is_named(each) for each in bases):
        raise TypeError("not a class that both instances have")
    base = next(filter(None, map(values.base_of, bases)), None)
    namespace = {method: _Method() for method in methods if _is_forwarded(method, base)}
    # Nor may a parent class answer in the value's place.
    parents = [vars(parent) for each in bases if isinstance(each, MirrorClass) for parent in each.__mro__]
    for method in (name for members in parents for name in members if isinstance(members[name], _Method)):
        if base and not _is_forwarded(method, base):
            namespace[method] = getattr(base, method)
    for method, local in (("__call__", _call), ("__await__", _await)):
        if isinstance(namespace.get(method), _Method):
            namespace[method] = local
    if module == "builtins" and name in _IMITATED:
        namespace["__class__"] = property(lambda self: _IMITATED[name])
        if name == "function":
            namespace["__get__"] = _bind
    # Mirrors come first and `Handle` next, so that a value's own type never hides either.
    mirrors = [each for each in bases if isinstance(each, MirrorClass)]
    others = [each for each in bases if not isinstance(each, MirrorClass) and each is not object]
    made = abc.ABCMeta.__new__(
        MirrorClass, name, (*mirrors, Handle, *others), namespace | {"__module__": module}
    )
    for interface in set(interfaces) & set(_INTERFACES):
        getattr(collections.abc, interface).register(made)
    return made


def _is_forwarded(method: str, base: type | None) -> bool:
    """A value answers whatever its base type can. A container's own way of changing is forwarded."""
    if is_special(method) and method not in SPECIAL_METHODS and method != "__init__":
        return False
    if base is None or link.trusting or not hasattr(base, method) or method == "__init__":
        return True
    if base is tuple:
        return method in _ARITHMETIC
    if base in values.IMMUTABLE:
        return False
    if issubclass(base, collections.abc.Mapping):
        return True
    return method not in ("__contains__", "count", "index", "issubset", "issuperset", "isdisjoint")
