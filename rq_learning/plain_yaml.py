"""YAML with the values that a person means, and of bounded size.

YAML's own rules read 010 as 8 and 1:30 as 90, keep only the last of two sections with one name, and
let a few nested anchors stand for gigabytes. So PyYAML parses, and the values are built here.
"""

import re
from typing import Any

import yaml

from rq_learning.errors import InputError

MAX_DEPTH = 20
MAX_VALUES = 100_000
_CHARACTERS_A_VALUE = 100  # a long text counts as several
_PLAIN, _TEXT = "plain", "tag:yaml.org,2002:str"
_WORDS = {
    **dict.fromkeys(("true", "yes", "on"), True),
    **dict.fromkeys(("false", "no", "off"), False),
    **dict.fromkeys(("null", "~")),
}
_WHOLE = re.compile(r"[-+]?[0-9]{1,40}")
_HEXADECIMAL = re.compile(r"[-+]?0x[0-9a-f]{1,40}")
_REAL = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|nan)")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"


def read_yaml(text: str | bytes) -> list[Any]:
    """Return each document. A blank is `{}`, as an empty section is; only `null` is None."""
    try:
        builder = _Builder()
        return [builder.value(node, 0) for node in yaml.compose_all(text, _Parser)]
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except yaml.MarkedYAMLError as error:
        raise _at(error.context_mark or error.problem_mark, f": {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"it is not UTF-8 text, at position {error.position}") from None


class _Parser(yaml.BaseLoader):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """Tell an unquoted scalar from a quoted one, which is always text."""
        return _PLAIN if kind is not yaml.ScalarNode or implicit[0] else _TEXT


class _Builder:
    def __init__(self) -> None:
        self._values = 0

    def value(self, node: yaml.Node, depth: int) -> Any:
        self._values += 1 + len(node.value) // _CHARACTERS_A_VALUE
        if self._values > MAX_VALUES:
            raise InputError(f"it holds more than {MAX_VALUES:,} values, its anchors written out")
        if depth > MAX_DEPTH:
            raise InputError(_TOO_DEEP)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, depth + 1) for item in node.value]
        return node.value if node.tag == _TEXT else _scalar(node)

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[Any, Any]:
        own: dict[Any, Any] = {}
        inherited: dict[Any, Any] = {}
        for key_node, value_node in node.value:
            key, value = self.value(key_node, depth), self.value(value_node, depth)
            if isinstance(key, dict | list):
                raise _at(key_node.start_mark, " has no name before its colon")
            if key == "<<":
                for base in value if isinstance(value, list) else [value]:
                    if not isinstance(base, dict):
                        raise _at(key_node.start_mark, ": << takes the anchor of a section")
                    inherited = base | inherited
            elif key in own and not isinstance(value, dict):
                raise _at(key_node.start_mark, f" repeats {key!r}")
            else:
                _join(own, key, value, key_node.start_mark)
        return inherited | own


def _join(section: dict[Any, Any], key: Any, value: Any, mark: Any) -> None:
    """Add to a section. Two of one name become one, as in ROS, unless they disagree."""
    known = section.setdefault(key, value)
    if known is not value and isinstance(known, dict) and isinstance(value, dict):
        for name, item in value.items():
            _join(known, name, item, mark)
    elif known is not value and known != value:
        raise _at(mark, f" repeats {key!r} with another value")


def _scalar(node: yaml.Node) -> Any:
    word = node.value.lower()
    if not word:
        return {}
    if _WHOLE.fullmatch(word):
        return int(word)
    if _HEXADECIMAL.fullmatch(word):
        return int(word, 16)
    if _REAL.fullmatch(word):
        return float(word)
    if _NOT_FINITE.fullmatch(word):
        return float(word.replace(".", ""))
    if _DATE.fullmatch(word):
        raise _at(node.start_mark, f": {word} reads as a date; if it is a name, put it in quotes")
    return _WORDS.get(word, node.value)


def _at(mark: Any, problem: str) -> InputError:
    return InputError(f"line {mark.line + 1 if mark else '?'}{problem}")
