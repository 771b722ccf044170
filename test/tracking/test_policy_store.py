import gymnasium as gym
import numpy as np
import pytest

import rq_learning
from rq_learning import InputError
from rq_learning.envs.arm_tracking import ArmTrackingEnv
from rq_learning.graph.parameters import GuardSettings, LearnerSettings
from rq_learning.tracking.policy_task import task_of
from rq_learning.tracking.task import TRACKING
from rq_learning.vision.features import KEEP

FEATURES = np.array([0.01, 0.0, 1.0, 1.0])


def learn(controller, steps):
    for _ in range(steps):
        controller.observe(FEATURES, controller.act(FEATURES), 0.0, FEATURES)


def session(path, steps, max_velocity=0.8, **settings):
    given = LearnerSettings(policy=str(path), **{"algorithm": "cq"} | settings)
    store = given.policy_store()
    controller = store.start(
        given.task(GuardSettings(max_velocity=max_velocity).scara_limits().axes, store.any_pace)
    )
    learn(controller, steps)
    if store.unsaved:
        store.save().result()
    store.keeper.release()
    return store


def test_limits_can_be_corrected_until_something_is_learned(tmp_path):
    session(tmp_path / "arm.npz", 0)
    session(tmp_path / "arm.npz", 3, max_velocity=0.5)
    with pytest.raises(InputError, match=r"top speeds \[0.5, 0.5\], not \[0.8, 0.8\].*a new file"):
        session(tmp_path / "arm.npz", 3)
    assert rq_learning.load(tmp_path / "arm.npz").num_timesteps == 3


def test_a_simulation_never_saves_over_a_real_arms_policy(tmp_path):
    session(tmp_path / "arm.npz", 2, simulated=True)
    session(tmp_path / "arm.npz", 3)
    assert session(tmp_path / "arm.npz", 4, simulated=True).save().result().exists()
    assert rq_learning.load(tmp_path / "arm.npz").num_timesteps == 5


def test_a_policy_learned_by_one_arms_kinematics_is_refused_for_anothers(tmp_path):
    env = ArmTrackingEnv(robot="panda")
    given = LearnerSettings(policy=str(tmp_path / "a.npz"), joints=env.task.joints, keep=KEEP)
    store = given.policy_store()
    store.start(env.task)
    with pytest.raises(InputError, match="another URDF"):
        store.start(ArmTrackingEnv(robot="iiwa").task)
    assert task_of(store.start(env.task)).screws == env.task.screws


def test_joints_have_screws_unless_one_that_is_not_driven_lies_among_them():
    robot = ArmTrackingEnv(robot="xarm6").robot
    assert len(LearnerSettings(joints=robot.joints[1:5]).screws(robot.urdf)) == 4
    assert LearnerSettings(joints=robot.joints[::2]).screws(robot.urdf) is None


def test_two_runs_cannot_save_to_one_file(tmp_path):
    first, second = session(tmp_path / "arm.npz", 1), session(tmp_path / "arm.npz", 0)
    first.claim()
    with pytest.raises(InputError, match="another run"):
        second.claim()


def test_a_frozen_run_needs_its_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        session(tmp_path / "arm.npz", 0, learning=False)


def test_each_run_keeps_the_file_as_it_found_it(tmp_path):
    found = []
    for _ in range(3):
        store = session(tmp_path / "arm.npz", 2)
        learn(store.model, 1)
        store.save().result()
        store.keeper.release()
        found.append((tmp_path / "arm.npz").read_bytes())
    kept = sorted(tmp_path.glob("arm-before-run-*.npz"))
    assert [path.read_bytes() for path in kept] == found[:2]


@pytest.mark.parametrize("other_run", ["goes on", "has saved and ended"])
def test_a_frozen_run_that_resumes_saves_beside_another_runs_file(tmp_path, other_run):
    other = session(tmp_path / "arm.npz", 2)
    other.claim()
    frozen = session(tmp_path / "arm.npz", 0, learning=False)
    if other_run != "goes on":
        learn(other.model, 1)
        other.save().result()
        other.keeper.release()
    theirs = (tmp_path / "arm.npz").read_bytes()
    learn(frozen.model, 5)
    assert rq_learning.load(frozen.save().result()).num_timesteps == 7
    assert (tmp_path / "arm.npz").read_bytes() == theirs


def test_a_read_only_file_stays_as_it_is(tmp_path):
    session(tmp_path / "arm.npz", 2)
    (tmp_path / "arm.npz").chmod(0o444)
    assert rq_learning.load(session(tmp_path / "arm.npz", 3).keeper.path).num_timesteps == 5
    assert rq_learning.load(tmp_path / "arm.npz").num_timesteps == 2


@pytest.mark.parametrize("learning", [True, False])
@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"joints": ("b", "a")}, r"joints \['a', 'b'\], not \['b', 'a'\]"),
        ({"joints": ("a", "c")}, r"joints \['a', 'b'\], not \['a', 'c'\]"),
        ({"period": 0.05}, "period 0.1, not 0.05"),
        ({"half_view": 0.2}, "half_view 0.1, not 0.2"),
    ],
)
def test_a_policy_for_another_setup_is_refused_before_the_start(tmp_path, change, named, learning):
    same = {"joints": ("a", "b"), "policy": str(tmp_path / "arm.npz"), "learning": learning}
    session(tmp_path / "arm.npz", 2, joints=("a", "b"))
    with pytest.raises(InputError, match=named):
        LearnerSettings(**same | change).policy_store()


def test_a_policy_from_the_env_runs_on_any_joints_at_the_envs_period(tmp_path):
    env = gym.make(TRACKING, max_velocity=0.8)
    rq_learning.ClusterQ(env, seed=0).learn(3).save(tmp_path / "arm.npz")
    with pytest.raises(InputError, match=r"period 0\.1, not 0\.05"):
        session(tmp_path / "arm.npz", 1, period=0.05)
    assert session(tmp_path / "arm.npz", 1, joints=("a", "b")).model.num_timesteps == 4


def test_a_file_that_does_not_name_its_setup_takes_the_next_runs(tmp_path):
    model = session(tmp_path / "arm.npz", 2).model
    model.notes, model.task_description = {"task": TRACKING, "real_arm": True}, None
    model.save(tmp_path / "arm.npz")
    session(tmp_path / "arm.npz", 1, joints=("b", "a"), period=0.05)
    model = rq_learning.load(tmp_path / "arm.npz")
    task = task_of(model)
    assert (task.joints, task.period, model.notes["real_arm"]) == (("b", "a"), 0.05, True)
