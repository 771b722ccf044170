"""Tell the Makefile, before pip starts, what this Python lacks for an install.

Prints one line, or nothing if all is there. It must run on a Python that is too old, too.
"""

import importlib.util
import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

OLDEST = (3, 10)
LAST_PYBULLET_WHEEL = (3, 11)


def has_module(name: str) -> bool:
    return importlib.util.find_spec(name) is not None


def has_compiler(variable: str) -> bool:
    """Look for the program that setuptools would run as `CC` or `CXX`."""
    command = shlex.split(os.environ.get(variable) or sysconfig.get_config_var(variable) or "")
    return bool(command) and shutil.which(command[0]) is not None


def compiles_pybullet() -> bool:
    return sys.version_info[:2] > LAST_PYBULLET_WHEEL and not has_module("pybullet")


def complaint() -> str:
    version = ".".join(map(str, sys.version_info[:2]))
    if sys.version_info < OLDEST:
        return f"Python {version} is too old: choose 3.10 or newer, as in PYTHON=python3.10"
    missing = []  # (what it is, its Ubuntu package)
    if sys.prefix == sys.base_prefix and not has_module("ensurepip"):
        missing.append(("the venv module", f"python{version}-venv"))
    if compiles_pybullet():
        if not (has_compiler("CC") and has_compiler("CXX")):
            missing.append(("a C++ compiler", "g++"))
        if not Path(sysconfig.get_path("include"), "Python.h").exists():
            missing.append(("Python's headers", f"python{version}-dev"))
    if not missing:
        return ""
    things = ", ".join(thing for thing, _ in missing)
    packages = " ".join(package for _, package in missing)
    return f"Missing for Python {version}: {things} (Ubuntu: sudo apt install {packages})"


if __name__ == "__main__":
    if sys.argv[1:] != ["--notice"]:
        print(complaint())
    elif compiles_pybullet():
        print("This Python has no PyBullet wheel: pip compiles one, once, in about 8 CPU minutes.")
