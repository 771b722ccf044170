"""A policy remembers the simulated arm that it was learned on."""

import pytest
from click.testing import CliRunner

from rq_learning import InputError, load
from rq_learning.cli.__main__ import main
from rq_learning.graph.parameters import GuardSettings, LearnerSettings, SimulatorSettings
from rq_learning.graph.plan import plan_graph
from rq_learning.tracking.simulated_arm import SimulatedArm


def saved_by_a_run(path, **run):
    learner = plan_graph(policy=str(path), **run).settings(LearnerSettings)
    store = learner.policy_store()
    store.start(learner.task(GuardSettings().scara_limits().axes, store.any_pace))
    store.save().result()
    store.keeper.release()
    return str(path)


@pytest.mark.parametrize("arm", [{"robot": "pan-tilt"}, {"fixed_camera": True}])
def test_another_arm_of_two_joints_and_the_scaras_env_refuse_it(tmp_path, arm):
    policy, (named,) = saved_by_a_run(tmp_path / "a.npz", **arm), arm
    with pytest.raises(InputError, match=f"with .*{named}.*, not robot scara;"):
        plan_graph(policy=policy)
    for command in ("evaluate", "train"):
        result = CliRunner().invoke(main, [command, "--policy", policy])
        assert result.exit_code == 1
        assert "--frozen" in result.output


def test_a_new_seed_leaves_the_camera_where_the_policy_knew_it(tmp_path):
    policy = saved_by_a_run(tmp_path / "a.npz", robot="pan-tilt", seed=4)

    def mount_seed(**run):
        return plan_graph(robot="pan-tilt", seed=5, **run).settings(SimulatorSettings).mount_seed

    assert mount_seed(policy=policy) == 4
    assert mount_seed() == 5
    assert mount_seed(policy=policy, mount_seed=6) == 6


def test_a_real_arm_takes_it_over(tmp_path):
    policy = saved_by_a_run(tmp_path / "a.npz", robot="pan-tilt")
    assert SimulatedArm.noted(load(policy).notes).name == "robot pan-tilt"
    saved_by_a_run(policy, sim=False)
    assert SimulatedArm.noted(load(policy).notes) is None
