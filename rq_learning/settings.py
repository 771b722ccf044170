"""Described, range-checked options: one definition serves Python, files and ROS parameters.

Pydantic would do, but Ubuntu 22.04 and 24.04 ship its version 1 and pip brings 2, which differ.
"""

import dataclasses
import difflib
import math
import numbers
import reprlib
import types
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar, get_args, get_origin

import numpy as np

from rq_learning.errors import InputError
from rq_learning.plain_yaml import read_yaml

SettingsT = TypeVar("SettingsT", bound="Settings")

_KIND_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_TRUTHS = {"true": True, "y": True, "false": False, "n": False}  # ROS reads y and n so


def setting(
    default: Any,
    description: str,
    low: float = -math.inf,
    high: float = math.inf,
    choices: tuple[str, ...] = (),
    length: int | None = None,
) -> Any:
    """Declare a field of a `Settings`. The range is inclusive and holds for each item of a list."""
    rules = {"low": low, "high": high, "choices": choices, "length": length}
    return dataclasses.field(default=default, metadata={"description": description, **rules})


@dataclasses.dataclass(frozen=True)
class Settings:
    """Base of every group of options. Values are converted to their annotated type and checked."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))

    @classmethod
    def from_mapping(cls: type[SettingsT], values: Mapping[str, Any]) -> SettingsT:
        """Build from names that a user typed; an unknown name is an error."""
        for name in values:
            require_known(name, field_types(cls), "option")
        return cls(**values)


def field_types(group: type) -> dict[str, Any]:
    """Return the annotated type of each field of a settings class."""
    return {field.name: field.type for field in dataclasses.fields(group)}


def checked_value(group: type, name: str, value: Any) -> Any:
    """Return one option as `group` would hold it; for None, its default."""
    (field,) = (each for each in dataclasses.fields(group) if each.name == name)
    return field.default if value is None else _checked(field, value)


def require_known(name: object, known: Collection[str], what: str) -> None:
    """Refuse a name that is not among `known`, with the likely spelling or else the choices."""
    if name not in known:
        close = difflib.get_close_matches(str(name).lower(), known, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
        raise InputError(f"unknown {what} {name!r}; {hint}")


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn texts such as `gamma=0.5` or `goal={0: 0, 1: 0}` into options. Values are YAML."""
    options = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        name = name.strip().lower()
        if not (equals and name and text.strip()):
            raise InputError(f"an option must read name=value, not {reprlib.repr(assignment)}")
        try:
            values = read_yaml(text)
        except InputError as error:
            raise InputError(f"the value of {name} cannot be read: {error}") from None
        if len(values) != 1:
            raise InputError(f"{name} needs one value, not {reprlib.repr(text)}")
        options[name] = values[0]
    return options


def _checked(field: "dataclasses.Field[Any]", value: Any) -> Any:
    try:
        value = _converted(value, field.type)
        return _within_rules(value, field.metadata)
    except InputError as error:
        given = " ".join(reprlib.repr(value).split())
        raise InputError(f"{field.name} must be {error}, not {given}") from None


def _converted(value: Any, kind: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is types.UnionType:
        return _converted_to_any(value, arguments)
    if origin is tuple:
        value = value.tolist() if isinstance(value, np.ndarray) else value
        if not isinstance(value, list | tuple | range):
            raise InputError("a list")
        return tuple(_converted(item, arguments[0]) for item in value)
    if origin is dict:
        if not isinstance(value, Mapping):
            raise InputError("a mapping")
        key_kind, item_kind = arguments
        return {_converted(k, key_kind): _converted(v, item_kind) for k, v in value.items()}
    return _converted_scalar(value, kind)


def _converted_to_any(value: Any, kinds: tuple[Any, ...]) -> Any:
    if value is None and type(None) in kinds:
        return None
    wanted = []
    for kind in kinds:
        if kind is not type(None):
            try:
                return _converted(value, kind)
            except InputError as error:
                wanted.append(str(error))
    raise InputError(" or ".join(wanted))


def _converted_scalar(value: Any, kind: type) -> Any:
    if kind in (bool, str):
        if isinstance(value, (bool, np.bool_) if kind is bool else str):
            return kind(value)
        if isinstance(value, str) and value.lower() in _TRUTHS:
            return _TRUTHS[value.lower()]
    elif isinstance(value, str):
        # Launch arguments are text, and JSON makes text of every key.
        try:
            return _converted_scalar(float(value), kind)
        except ValueError:
            pass
    elif isinstance(value, numbers.Real) and not isinstance(value, bool):
        if not (abs(value) < 2**1023 if isinstance(value, int) else math.isfinite(value)):
            raise InputError("finite")
        if kind is float or value == math.floor(value):
            return kind(value)
    raise InputError(_KIND_NAMES[kind])


def _within_rules(value: Any, rules: Mapping[str, Any]) -> Any:
    if isinstance(value, tuple):
        if rules["length"] not in (None, len(value)):
            raise InputError(f"a list of {rules['length']}")
        return tuple(_within_rules(item, {**rules, "length": None}) for item in value)
    if isinstance(value, str) and rules["choices"]:
        for choice in rules["choices"]:
            if choice.lower() == value.lower():
                return choice
        raise InputError(f"one of {', '.join(rules['choices'])}")
    if isinstance(value, int | float) and not rules["low"] <= value <= rules["high"]:
        raise InputError(f"between {rules['low']:.10g} and {rules['high']:.10g}")
    return value
