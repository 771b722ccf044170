import numpy as np
import pytest

import rq_learning
from rq_learning import InputError
from rq_learning.nodes.parameters import LearnerSettings
from rq_learning.nodes.policy_store import PolicyStore
from rq_learning.scara.limits import LimitSettings

FEATURES = np.array([0.01, 0.0, 1.0, 1.0])


def session(path, steps, max_velocity=0.8, **settings):
    store = PolicyStore(LearnerSettings(policy=str(path), **settings))
    controller = store.start(LimitSettings(max_velocity=max_velocity).limits([None, None]))
    for _ in range(steps):
        controller.observe(FEATURES, controller.act(FEATURES), 0.0, FEATURES)
    if store.unsaved:
        store.save().result()
    return store


def test_limits_can_be_corrected_until_something_is_learned(tmp_path):
    session(tmp_path / "arm.npz", 0)
    session(tmp_path / "arm.npz", 3, max_velocity=0.5)
    with pytest.raises(InputError, match="name a new file"):
        session(tmp_path / "arm.npz", 3)
    assert rq_learning.load(tmp_path / "arm.npz").num_timesteps == 3


def test_a_simulation_never_saves_over_a_real_arms_policy(tmp_path):
    session(tmp_path / "arm.npz", 2, simulated=True)
    session(tmp_path / "arm.npz", 3)
    assert session(tmp_path / "arm.npz", 4, simulated=True).save().result().exists()
    assert rq_learning.load(tmp_path / "arm.npz").num_timesteps == 5


def test_two_runs_cannot_save_to_one_file(tmp_path):
    first, second = session(tmp_path / "arm.npz", 1), session(tmp_path / "arm.npz", 0)
    first.claim()
    with pytest.raises(InputError, match="another run"):
        second.claim()


def test_a_frozen_run_needs_its_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        session(tmp_path / "arm.npz", 0, learning=False)
