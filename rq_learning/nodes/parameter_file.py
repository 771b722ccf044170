"""Reading a ROS parameter file as people type it, and writing the commented default one."""

import dataclasses
import json
import textwrap
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from rq_learning.errors import InputError
from rq_learning.nodes.parameters import LAUNCH_ONLY, NODE_SETTINGS, owners
from rq_learning.settings import field_types, require_known

MAX_BYTES = 1 << 20
_MAX_DEPTH = 12
_WILDCARDS = ("**", "*")
_SECTION = "ros__parameters"
_ALL_NAMES = sorted({name for group in NODE_SETTINGS.values() for name in field_types(group)})


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML would silently keep only the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise InputError(f"line {key.start_mark.line + 1} repeats {key.value!r}")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_parameters(path: Path, namespace: str) -> dict[str, Any]:
    """Return the values that the file gives to the graph in `namespace`, by name."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        if len(data) > MAX_BYTES:
            raise InputError(f"a parameter file may have {MAX_BYTES >> 20} MiB at most")
        document = yaml.load(data, _Loader)
        if document is None:
            raise InputError("it is empty")
        return _values(document, namespace)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        raise InputError(
            f"{path}: line {mark.line + 1 if mark else '?'}: {error.problem}"
        ) from None
    except (InputError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None


def _values(document: Any, namespace: str) -> dict[str, Any]:
    # As in ROS, a section for one namespace overrides a general one.
    general: dict[str, Any] = {}
    specific: dict[str, Any] = {}
    elsewhere = []
    for path, key, value in _entries(document, []):
        node, scope = (path[-1].lower(), "/".join(path[:-1])) if path else ("**", "")
        name = _checked_name(node, key)
        values = general if scope in ("", "**") else specific
        if values is specific and not fnmatchcase(namespace.strip("/"), scope):
            elsewhere.append(scope)
        elif name in values and values[name] != value:
            raise InputError(f"{name} is set twice, to {values[name]!r} and to {value!r}")
        elif value not in (None, "", []):
            values[name] = value
    if elsewhere and not specific:
        raise InputError(f"it is for namespace /{elsewhere[0]}, but this run is in {namespace}")
    return general | specific


def _entries(tree: Any, path: list[str], depth: int = 0) -> Iterator[tuple[list[str], str, Any]]:
    """Yield the node's path, the key and the value of each parameter."""
    if not isinstance(tree, dict | None) or depth > _MAX_DEPTH:
        raise InputError(f"it must map node names to {_SECTION}, as config/tracking.yaml does")
    for key, value in (tree or {}).items():
        parts = [part for part in str(key).split("/") if part]
        empty_node = value is None and parts and parts[-1] in (*NODE_SETTINGS, *_WILDCARDS)
        if str(key).lower() == _SECTION:
            yield from _entries(value, path, depth + 1)
        elif isinstance(value, dict):
            yield from _entries(value, path + parts, depth + 1)
        elif not empty_node:
            yield path, str(key), value


def _checked_name(node: str, key: str) -> str:
    require_known(node, [*NODE_SETTINGS, *_WILDCARDS, _SECTION], "section")
    name = key.lower()
    if name == "use_sim_time":
        return name
    require_known(name, _ALL_NAMES, "parameter")
    if name in LAUNCH_ONLY:
        raise InputError(f"{name} is set on the command line, never by a file")
    if node in NODE_SETTINGS and node not in owners(name):
        raise InputError(f"{name} is a parameter of {' and '.join(owners(name))}, not of {node}")
    return name


def default_file() -> str:
    """Return the text of config/tracking.yaml."""
    lines = [
        "# Every parameter at its default. Copy it, keep what you change, and pass it with",
        "# params:=FILE or --params FILE. Written by `make config` from the nodes' declarations.",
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
            unset = field.default is None
            lines.append(f"    # {name}:" if unset else f"    {name}: {json.dumps(field.default)}")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(default_file(), end="")
