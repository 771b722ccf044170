"""Reading a ROS parameter file as people and ROS write it, and writing the default one."""

import dataclasses
import difflib
import json
import logging
import re
import reprlib
import textwrap
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from rq_learning.errors import InputError
from rq_learning.graph.parameters import LAUNCH_ONLY, NODE_SETTINGS, owners
from rq_learning.paths import user_path
from rq_learning.plain_yaml import read_yaml
from rq_learning.settings import require_known

MAX_BYTES = 1 << 20
_WILDCARDS = ("**", "*")
_SECTION = "ros__parameters"
_DEFAULTS = {
    field.name: field.default
    for group in NODE_SETTINGS.values()
    for field in dataclasses.fields(group)
} | {"use_sim_time": False}
_ROS_OWN = ("qos_overrides", "start_type_description_service")
# `ros2 param dump` writes all that a node has, these included. Nobody types them.
_SIGNS_OF_A_DUMP = {"simulated", "lock_step"}
_BY_RIG = ("keep", "half_view", "mount_seed", "camera_latency", "kinematics")
_SIMULATION = re.compile(r"sim(_[0-9]+)?")
_LIKENESS = 0.75  # from which a name counts as a misspelling of ours


class _Section(NamedTuple):
    """The parameters under one node's name, which may hold wildcards."""

    scope: tuple[str, ...]
    node: str
    values: dict[str, Any]

    @property
    def is_ours(self) -> bool:
        return self.node in (*NODE_SETTINGS, *_WILDCARDS)

    @property
    def is_general(self) -> bool:
        return self.scope in ((), ("**",))

    def reaches(self, namespace: list[str], simulated: bool) -> bool:
        """Match as ROS does: `*` is one part of a name, and `**` any number."""
        scope = list(self.scope)
        if self.is_general:
            return True
        if simulated and scope[:-1] == namespace and _SIMULATION.fullmatch(scope[-1]):
            return True
        matched = {0}  # how many parts of the namespace the scope so far can stand for
        for part in scope + ["**"] * (self.node == "**"):
            if part == "**" and matched:
                matched = set(range(min(matched), len(namespace) + 1))
            else:
                left = matched - {len(namespace)}
                matched = {count + 1 for count in left if fnmatchcase(namespace[count], part)}
        return len(namespace) in matched


def read_parameters(path: Path, namespace: str, simulated: bool = False) -> dict[str, Any]:
    """Return the values that the file gives to the graph in `namespace`, by name."""
    with user_path(path).open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        if len(data) > MAX_BYTES:
            raise InputError(f"a parameter file may have {MAX_BYTES >> 20} MiB at most")
        sections = [each for document in read_yaml(data) for each in _sections(document, [])]
        return _merged(_for_run(_ours(sections), namespace, simulated))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _sections(tree: Any, path: list[str]) -> Iterator[_Section]:
    if not isinstance(tree, dict):
        raise InputError(f"it must map node names to {_SECTION}, as config/tracking.yaml does")
    scope, node = tuple(path[:-1]), path[-1].lower() if path else "**"
    loose = {}  # written without the line ros__parameters
    for key, value in tree.items():
        name = str(key).lower()
        if name == _SECTION:
            if not isinstance(value, dict | None):
                raise InputError(f"{_SECTION} must hold lines of name: value")
            yield _Section(scope, node, _by_name(value or {}))
        elif not isinstance(value, dict | None) or (
            not value and (name in _DEFAULTS or node in NODE_SETTINGS)
        ):
            loose[key] = value
        else:
            if _resembles(name, [_SECTION]):
                require_known(name, [_SECTION], "section")
            yield from _sections(value or {}, path + [part for part in str(key).split("/") if part])
    if loose or (path and not tree):
        yield _Section(scope, node, _by_name(loose))


def _by_name(values: dict[Any, Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for key, value in values.items():
        if named.setdefault(str(key).lower(), value) is not value:
            raise InputError(f"{key} is set twice")
    return named


def _ours(sections: list[_Section]) -> list[_Section]:
    """Return our nodes' sections, checked. The file may serve other nodes too."""
    if not sections:
        raise InputError("it is empty")
    others = [section for section in sections if not section.is_ours]
    for section in others:
        names = section.values.keys() & _DEFAULTS.keys()
        if len(others) == len(sections) or (names and _resembles(section.node, NODE_SETTINGS)):
            require_known(section.node, [*NODE_SETTINGS, *_WILDCARDS], "section")
        if names == section.values.keys() and names - {"joints", "use_sim_time"}:
            logging.warning("No node of ours is named %s, so its section is unused", section.node)
    shared = any(section.values for section in others)
    return [
        section._replace(values=_checked_values(section, shared))
        for section in sections
        if section.is_ours
    ]


def _checked_values(section: _Section, shared: bool) -> dict[str, Any]:
    values = {}
    for name, value in section.values.items():
        if name.partition(".")[0] in _ROS_OWN:
            continue
        if name in LAUNCH_ONLY:
            if section.values.keys() >= _SIGNS_OF_A_DUMP:
                continue
            raise InputError(f"{name} is set on the command line, never by a file")
        may_be_anothers = shared and section.node in _WILDCARDS and name not in _DEFAULTS
        if may_be_anothers and not _resembles(name, _DEFAULTS):
            continue
        require_known(name, sorted(_DEFAULTS), "parameter")
        if section.node in NODE_SETTINGS and section.node not in (owners(name) or NODE_SETTINGS):
            raise InputError(
                f"{name} is a parameter of {' and '.join(owners(name))}, not of {section.node}"
            )
        unset = value in (None, "", [])
        if value == {} or (unset and _DEFAULTS[name] is not None):
            raise InputError(f"{name} has no value; give it one, or remove its line")
        values[name] = None if unset else value
    return values


def _for_run(sections: list[_Section], namespace: str, simulated: bool) -> list[_Section]:
    parts = [part for part in namespace.split("/") if part]
    used = [section for section in sections if section.reaches(parts, simulated)]
    if all(section.is_general for section in used):
        served = {section.node for section in used}
        for section in sections:
            if section.node not in served:
                problem = (
                    f"its {section.node} section is for namespace /{'/'.join(section.scope)}, "
                    f"but this run is in {namespace}"
                )
                # A forgotten namespace must not start a real arm without its limits.
                if not (parts or simulated):
                    raise InputError(problem)
                logging.warning("The parameter file is not used in full: %s", problem)
                break
    return used


def _merged(sections: list[_Section]) -> dict[str, Any]:
    """A namespace's section overrides a general one, and a node's section a wildcard's."""
    by_rank: dict[tuple[bool, bool], dict[str, Any]] = {}
    for section in sections:
        for name, value in section.values.items():
            # What several nodes have must be the same in all, so none of them may override it.
            overrides = section.node in NODE_SETTINGS and len(owners(name)) == 1
            known = by_rank.setdefault((not section.is_general, overrides), {})
            if known.setdefault(name, value) is not value and known[name] != value:
                first, second = reprlib.repr(known[name]), reprlib.repr(value)
                raise InputError(f"{name} is set twice, to {first} and to {second}")
    merged = {name: value for rank in sorted(by_rank) for name, value in by_rank[rank].items()}
    return {name: value for name, value in merged.items() if value is not None}


def _resembles(name: str, known: Iterable[str]) -> bool:
    return bool(difflib.get_close_matches(name, known, cutoff=_LIKENESS))


def default_file() -> str:
    """Return the text of config/tracking.yaml."""
    lines = [
        "# Every parameter at its default. Copy it, keep what you change, and pass it with",
        "# params:=FILE or --params FILE. Written by `make config` from the nodes' declarations.",
        "# A line that is commented out is unset, or has another default for some arms.",
    ]
    sections: dict[str, dict[str, dataclasses.Field[Any]]] = {"/**": {}}
    for node, group in NODE_SETTINGS.items():
        for field in dataclasses.fields(group):
            if field.name not in LAUNCH_ONLY:
                section = "/**" if len(owners(field.name)) > 1 else f"/**/{node}"
                sections.setdefault(section, {})[field.name] = field
    for section, fields in sections.items():
        lines += ["", f"{section}:", f"  {_SECTION}:"]
        for name, field in fields.items():
            rules = field.metadata
            allowed = ", ".join(rules["choices"]) or f"{rules['low']} to {rules['high']}"
            comment = rules["description"] + ("" if "inf" in allowed else f" ({allowed})")
            lines += textwrap.wrap(
                comment, 100, initial_indent="    # ", subsequent_indent="    # "
            )
            line = f"{name}:" if field.default is None else f"{name}: {json.dumps(field.default)}"
            lines.append(
                f"    # {line}" if field.default is None or name in _BY_RIG else f"    {line}"
            )
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(default_file(), end="")
