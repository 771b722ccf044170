"""The first install: what the manual, package.xml and make ask for."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parent.parent
ROSDEP_KEYS = [each.text for each in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")]
APT_NAMES = {"opencv-python-headless": "opencv", "pillow": "pil", "pyyaml": "yaml"}


def test_rosdep_and_the_printed_pip_command_bring_every_dependency_once():
    listed = re.search(r"^dependencies = \[(.*?)^]", read("pyproject.toml"), re.DOTALL | re.M)[1]
    command = re.search(r"pip install --user(.*?)\ncolcon", read("docs/install.md"), re.DOTALL)[1]
    assert '"numpy==$(' in command
    requirements = re.findall(r'"(([\w-]+)[^"]*)"', listed)
    assert requirements
    for requirement, name in requirements:
        from_apt = f"python3-{APT_NAMES.get(name, name)}" in ROSDEP_KEYS
        assert from_apt != (f'"{requirement}"' in command), requirement


def test_rosdep_never_runs_pip():
    """It would run `pip install -U` as root, which replaces the system's numpy."""
    assert [key for key in ROSDEP_KEYS if key.endswith("-pip")] == ["python3-pip"]


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def run_without(module, *arguments, cwd):
    program = f"import sys; sys.modules[{module!r}] = None; import rq_learning.cli.__main__ as cli"
    command = [sys.executable, "-c", f"{program}; cli.main()", *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=120)


def test_track_needs_rosbags_only_to_record(tmp_path):
    pytest.importorskip("rclpy")
    track = ["track", "--fast", "--steps", "5"]
    plain = run_without("rosbags", *track, cwd=tmp_path)
    assert plain.returncode == 0, plain.stderr
    recorded = run_without("rosbags", *track, "--record", "bag", cwd=tmp_path)
    (line,) = recorded.stderr.splitlines()
    assert recorded.returncode == 1
    assert "rosbags" in line
    assert "docs/install.md" in line
    assert not (tmp_path / "bag").exists()


def test_a_skipped_pip_command_is_pointed_to(tmp_path):
    assert "docs/install.md" in run_without("gymnasium", cwd=tmp_path).stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("version", "absent", "wanted"),
    [
        ((3, 12), "pybullet", None),
        ((3, 12), "pybullet CC", "apt install g++)"),
        ((3, 12), "pybullet CXX", "apt install g++)"),
        ((3, 12), "pybullet Python.h", "apt install python3.12-dev)"),
        ((3, 13), "pybullet ensurepip CC Python.h", "python3.13-venv g++ python3.13-dev)"),
        ((3, 12), "CC CXX Python.h", None),  # compiled already
        ((3, 10), "pybullet CC CXX Python.h", None),  # there is a wheel
        ((3, 10), "pybullet ensurepip", "apt install python3.10-venv)"),
        ((3, 9), "pybullet", "too old"),
    ],
)
def test_only_what_is_needed_and_missing_is_named(version, absent, wanted, tmp_path, monkeypatch):
    complaint = runpy.run_path(str(ROOT / "tools/prerequisites.py"))["complaint"]
    absent = absent.split()
    if "Python.h" not in absent:
        (tmp_path / "Python.h").touch()
    with monkeypatch.context() as patch:
        for variable in ("CC", "CXX"):
            patch.setenv(variable, "no-such-compiler" if variable in absent else "sh -pthread")
        patch.setattr("sysconfig.get_path", lambda name: str(tmp_path))
        patch.setattr("importlib.util.find_spec", lambda name: None if name in absent else name)
        patch.setattr(sys, "base_prefix", sys.prefix)
        patch.setattr(sys, "version_info", (*version, 0))
        line = complaint()
    assert wanted in line if wanted else line == ""


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("python", "wanted"),
    [("echo 'needs a, b (c)'", "needs a, b (c)"), ("exit 127", "Cannot run")],
)
def test_make_stops_with_one_line_before_it_installs(python, wanted, tmp_path):
    fake = tmp_path / "python"
    fake.write_text(f"#!/bin/sh\n{python}\n")
    fake.chmod(0o755)
    result = subprocess.run(
        ["make", "demo", f"PYTHON={fake}", f"VENV={tmp_path / 'venv'}"],
        cwd=ROOT,
        env={"PATH": os.environ["PATH"]},
        capture_output=True,
        text=True,
    )
    (line,) = (result.stdout + result.stderr).splitlines()
    assert result.returncode != 0
    assert wanted in line
    assert not (tmp_path / "venv").exists()
