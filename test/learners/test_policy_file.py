import errno
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from tasks import GOAL

import rq_learning
from rq_learning import InputError
from rq_learning.learners import policy_file
from rq_learning.tracking.task import TRACKING


@pytest.fixture(scope="module")
def model():
    return rq_learning.PlanningClusterQ(gym.make(TRACKING), goal=GOAL, seed=0).learn(50)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, model):
    made = tmp_path_factory.mktemp("policies")
    model.save(made / "whole.npz")
    return made


@given(arrays(st.sampled_from([float, int, bool]), array_shapes(min_side=0)), st.text())
def test_any_header_and_array_come_back(folder, array, text):
    policy_file.write_policy(folder / "any.npz", {"note": text}, {"values": array})
    header, found = policy_file.read_policy(folder / "any.npz")
    assert header["note"] == text
    np.testing.assert_array_equal(found["values"], array)


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255), st.booleans())
def test_a_damaged_file_is_refused_or_opens_whole(folder, model, where, flipped, cut):
    data = bytearray((folder / "whole.npz").read_bytes())
    position = int(where * len(data))
    data[position] ^= flipped
    (folder / "damaged.npz").write_bytes(data[:position] if cut else data)
    try:
        opened = rq_learning.load(folder / "damaged.npz")
    except InputError:
        return
    np.testing.assert_equal(opened.saved(), model.saved())  # the byte was one that zip ignores


def test_pickle_is_never_loaded(folder):
    entries = dict(np.load(folder / "whole.npz"), extra=np.array([{}], dtype=object))
    np.savez(folder / "pickled.npz", **entries)
    with pytest.raises(InputError, match="not a policy file"):
        rq_learning.load(folder / "pickled.npz")


def test_a_newer_format_asks_for_an_upgrade(folder):
    policy_file.write_policy(folder / "newer.npz", {"format_version": 99}, {})
    with pytest.raises(InputError, match="format 99"):
        rq_learning.load(folder / "newer.npz")


@pytest.mark.parametrize(
    ("on_file_too_big", "status"),
    [("SIG_IGN", errno.EFBIG), ("SIG_DFL", -25)],
    ids=["full", "killed"],
)
def test_a_save_that_is_cut_short_leaves_the_previous_file(
    tmp_path, model, on_file_too_big, status
):
    path = tmp_path / "arm.npz"
    model.save(path)
    previous = path.read_bytes()
    program = f"""
import resource, signal, sys, rq_learning
model = rq_learning.load({str(path)!r}).learn(5)
signal.signal(signal.SIGXFSZ, signal.{on_file_too_big})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
try:
    model.save({str(path)!r})
except OSError as error:
    sys.exit(error.errno)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == status
    assert path.read_bytes() == previous
